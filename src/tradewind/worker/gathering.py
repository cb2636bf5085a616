"""Letting the results of a crowd of short tasks share a transaction.

A transaction costs about as much as ten results in it do. So a result waits for those that are
about to follow, but only while they keep three quarters of the slots busy. That of a task which
runs alone in its run, or among long ones, never waits.
"""

import math
import threading
from collections import Counter, OrderedDict
from collections.abc import Iterable

from tradewind.model.records import AttemptRecord
from tradewind.model.states import AttemptKind

LONGEST_WAIT = 0.04
SHORT = 1.0  # for how long after its claim a task may be taken for a short one
_RUNNING_FOR_EACH_RESULT = 3


class Gathering:
    """`note_end` may be called in any thread. Times are those of `time.monotonic`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._recent: OrderedDict[int, tuple[int, float]] = OrderedDict()  # run, time of claim
        self._recent_by_run: Counter[int] = Counter()
        self._results = 0
        self._due = math.inf

    def note_claims(self, records: Iterable[AttemptRecord], now: float) -> None:
        with self._lock:
            for record in records:
                if record.kind is AttemptKind.TASK:
                    self._recent[record.id] = record.run, now
                    self._recent_by_run[record.run] += 1

    def note_end(self, attempt: int, now: float) -> bool:
        """Whether the results are to be stored at once."""
        with self._lock:
            self._age(now)
            self._results += 1
            has_company = attempt in self._recent and self._forget(attempt) > 0
            may_wait = has_company and len(self._recent) >= _RUNNING_FOR_EACH_RESULT * self._results
            self._due = min(self._due, now + LONGEST_WAIT if may_wait else now)
            return not may_wait

    def next_look(self, now: float) -> float:
        """When results could be due, of which `note_end` has not said so."""
        with self._lock:
            self._age(now)
            is_crowded = len(self._recent) > _RUNNING_FOR_EACH_RESULT
            return min(self._due, now + LONGEST_WAIT if is_crowded else math.inf)

    def is_due(self, now: float) -> bool:
        return self._due <= now

    def begin_anew(self) -> None:
        """Before the results are taken, so that none is left without a time."""
        with self._lock:
            self._results, self._due = 0, math.inf

    def _age(self, now: float) -> None:
        while self._recent and self._recent[oldest := next(iter(self._recent))][1] < now - SHORT:
            self._forget(oldest)

    def _forget(self, attempt: int) -> int:
        """Gives how many of its run are left."""
        run, _ = self._recent.pop(attempt)
        self._recent_by_run[run] -= 1
        return self._recent_by_run[run] or self._recent_by_run.pop(run)
