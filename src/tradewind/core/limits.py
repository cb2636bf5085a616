"""Which ready task starts next, and likewise which queued run.

Ready tasks that need the same slots share a lane. A lane that meets a full limit is parked at that
limit until a slot there is freed, so blocked work never hides runnable work, and ten thousand
blocked tasks cost no more to pass over than one.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from heapq import heappop, heappush
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")

UNLIMITED = math.inf

Rank = tuple[float, ...]  # lowest first
Needs = tuple[tuple["Limit", int], ...]  # the slots wanted of each limit


class Kind(StrEnum):
    """What a limit stands for. Most are named as the argument or setting that sizes them."""

    PAUSE = "pause"
    POOL = "pool"
    PARALLELISM = "parallelism"
    TASKS = "max_active_tasks"
    INSTANCES = "max_active_tis_per_dag"
    INSTANCES_IN_RUN = "max_active_tis_per_dagrun"
    RUNS = "max_active_runs"
    BACKFILL = "backfill"
    QUEUE = "queue"


@dataclass(slots=True, eq=False)
class Limit:
    kind: Kind
    capacity: float = UNLIMITED
    used: int = 0
    # By the number of slots wanted, so that a large task does not hide small ones behind it.
    parked: dict[int, list[_Entry]] = field(default_factory=dict)

    def fits(self, slots: int) -> bool:
        return self.used + slots <= self.capacity


class _Entry(NamedTuple):
    """A lane's place in a heap. It is void once the lane has a newer ticket, or none."""

    rank: Rank
    ticket: int
    needs: Needs
    woken_by: Limit | None


@dataclass(slots=True)
class _Lane:
    waiting: list[tuple[Rank, int]] = field(default_factory=list)  # rank, place
    size: int = 0  # without the withdrawn
    ticket: int = -1
    parked_at: tuple[Limit, int] | None = None


class ReadyQueue(Generic[T]):
    def __init__(self) -> None:
        # By place. A withdrawn item leaves its place in the lane.
        self._items: dict[int, tuple[T, Needs]] = {}
        self._lanes: dict[Needs, _Lane] = {}
        self._open: list[_Entry] = []
        self._numbers = itertools.count()

    def __len__(self) -> int:
        return len(self._items)

    @property
    def may_start(self) -> bool:
        return bool(self._open)

    def add(self, item: T, rank: Rank, needs: Needs) -> int:
        """Queue an item, and return its place, by which it can be withdrawn."""
        place = next(self._numbers)
        self._items[place] = item, needs
        lane = self._lanes.setdefault(needs, _Lane())
        lane.size += 1
        heappush(lane.waiting, (rank, place))
        if lane.waiting[0][1] == place:
            self._enter(needs, lane)
        return place

    def withdraw(self, place: int) -> None:
        _, needs = self._items.pop(place)
        lane = self._lanes[needs]
        lane.size -= 1
        if not lane.size:
            # Its limit may never open, as with a missing pool, so nothing else would clear it up.
            del self._lanes[needs]
            if lane.parked_at:
                self._wake(lane.parked_at[0])

    def start(self, overall: Limit | None = None) -> Iterator[tuple[T, Needs]]:
        """Yield the best items that fit, taking their slots. Each of them needs `overall` too."""
        while self._open and (overall is None or overall.fits(1)):
            entry = heappop(self._open)
            if self._is_current(entry):
                yield from self._serve(entry.needs)
            if entry.woken_by:
                self._wake(entry.woken_by)

    def lanes(self) -> Iterator[tuple[Needs, int]]:
        """Each with the number of items that wait in it."""
        return ((needs, lane.size) for needs, lane in self._lanes.items())

    def is_awaited(self, limit: Limit) -> bool:
        return any(self._is_current(entry) for heap in limit.parked.values() for entry in heap)

    def take(self, needs: Needs) -> None:
        for limit, slots in needs:
            limit.used += slots

    def release(self, needs: Needs) -> None:
        for limit, slots in needs:
            limit.used -= slots
            self._wake(limit)

    def resize(self, limit: Limit, capacity: float) -> None:
        limit.capacity = capacity
        self._wake(limit)

    def _serve(self, needs: Needs) -> Iterator[tuple[T, Needs]]:
        lane = self._lanes[needs]
        place = lane.waiting[0][1]
        if place in self._items:
            lane.parked_at = next((need for need in needs if not need[0].fits(need[1])), None)
            if not lane.parked_at:
                self.take(needs)
                lane.size -= 1
                yield self._items.pop(place)
        while lane.waiting and lane.waiting[0][1] not in self._items:
            heappop(lane.waiting)
        if lane.waiting:
            self._enter(needs, lane)
        else:
            del self._lanes[needs]

    def _enter(self, needs: Needs, lane: _Lane, woken_by: Limit | None = None) -> None:
        lane.ticket = next(self._numbers)
        heap = self._open
        if lane.parked_at:
            limit, slots = lane.parked_at
            if limit.fits(slots):
                lane.parked_at = None
            else:
                heap = limit.parked.setdefault(slots, [])
        heappush(heap, _Entry(lane.waiting[0][0], lane.ticket, needs, woken_by))

    def _wake(self, limit: Limit) -> None:
        """Reopen the best lane that now fits. Once it has had its turn, the next is woken."""
        best: list[_Entry] | None = None
        for slots, heap in limit.parked.items():
            while heap and not self._is_current(heap[0]):
                heappop(heap)
            if heap and limit.fits(slots) and (best is None or heap[0] < best[0]):
                best = heap
        if best:
            needs = heappop(best).needs
            self._enter(needs, self._lanes[needs], woken_by=limit)

    def _is_current(self, entry: _Entry) -> bool:
        lane = self._lanes.get(entry.needs)
        return lane is not None and lane.ticket == entry.ticket
