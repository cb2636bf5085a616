"""The moments at which something is to be looked at again."""

import itertools
from collections.abc import Hashable
from datetime import datetime
from heapq import heapify, heappop, heappush
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)


class Timers(Generic[K]):
    """At most one timer for each key."""

    def __init__(self) -> None:
        self._current: dict[K, tuple[datetime, int, K]] = {}
        self._heap: list[tuple[datetime, int, K]] = []  # also holds replaced timers
        self._order = itertools.count()

    def set(self, key: K, at: datetime) -> None:
        timer = self._current[key] = (at, next(self._order), key)
        heappush(self._heap, timer)
        if len(self._heap) > 2 * len(self._current) + 64:
            self._heap = list(self._current.values())
            heapify(self._heap)

    def get(self, key: K) -> datetime | None:
        return self._current[key][0] if key in self._current else None

    def cancel(self, key: K) -> None:
        self._current.pop(key, None)

    def next_at(self) -> datetime | None:
        while self._heap and self._current.get(self._heap[0][2]) is not self._heap[0]:
            heappop(self._heap)
        return self._heap[0][0] if self._heap else None

    def pop_due(self, now: datetime) -> K | None:
        if not (at := self.next_at()) or at > now:
            return None
        *_, key = heappop(self._heap)
        del self._current[key]
        return key
