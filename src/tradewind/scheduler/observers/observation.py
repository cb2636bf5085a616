"""A committed batch, with the times of its attempts put together."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from tradewind.core.census import Census
from tradewind.model.milestones import AttemptBegan, AttemptClosed, Milestone
from tradewind.model.records import AttemptRecord
from tradewind.model.routing import ExecutorKind
from tradewind.model.slas import SlaRecord
from tradewind.model.states import AttemptKind
from tradewind.scheduler.term import Batch
from tradewind.store import attempts
from tradewind.store.database import Database, Unavailable

_CENSUS_INTERVAL = 0.9  # under the longest sleep, so that an idle leader takes one at each turn
_KINDS = AttemptKind.TASK, AttemptKind.TRIGGER

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Passage:
    """An attempt's way to its worker."""

    executor: ExecutorKind
    queue: str
    queued_at: datetime
    started_at: datetime | None

    @classmethod
    def of(cls, record: AttemptRecord) -> "Passage":
        return cls(record.executor, record.queue, record.queued_at, record.started_at)


class Observation(NamedTuple):
    batch: Batch
    milestones: list[Milestone]
    begun: list[tuple[AttemptBegan, Passage]]
    closed: list[tuple[AttemptClosed, Passage]]
    census: Census | None  # about once a second

    @property
    def misses(self) -> list[SlaRecord]:
        return [sla for each in self.batch.changes for sla in each.slas if not sla.is_warning]


Observer = Callable[[Observation], None]


class Observers:
    def __init__(
        self, database: Database, census: Callable[[], Census], observers: Sequence[Observer]
    ) -> None:
        self._database, self._census, self._observers = database, census, observers
        self._passages: dict[int, Passage] = {}  # by attempt, while it is live
        self._census_at = 0.0
        self._faults: set[type[Exception]] = set()

    def __call__(self, batch: Batch) -> None:
        try:
            observation = self._observe(batch)
        except Exception as error:
            self._complain(error)
            return
        for observer in self._observers:
            try:
                observer(observation)
            except Exception as error:
                self._complain(error)

    def _observe(self, batch: Batch) -> Observation:
        passages = self._passages
        if batch.has_loaded:  # another leader may have seen their ends
            passages.clear()
        for changes in batch.changes:
            passages |= {a.id: Passage.of(a) for a in changes.attempts if a.kind in _KINDS}
        milestones = [each for changes in batch.changes for each in changes.milestones]
        of_attempts = [m for m in milestones if isinstance(m, AttemptBegan | AttemptClosed)]
        self._recall({each.attempt for each in of_attempts if each.attempt not in passages})
        seen = Observation(batch, milestones, [], [], self._census_if_due())
        for each in of_attempts:
            if not (passage := passages.get(each.attempt)):
                continue  # its run has been deleted, or the database has just gone
            if isinstance(each, AttemptBegan):
                passage.started_at = each.at
                seen.begun.append((each, passage))
            else:
                seen.closed.append((each, passages.pop(each.attempt)))
        return seen

    def _recall(self, ids: set[int]) -> None:
        """The attempts of an earlier term."""
        if ids:
            with suppress(Unavailable), self._database.read() as connection:
                self._passages |= {a.id: Passage.of(a) for a in attempts.with_ids(connection, ids)}

    def _census_if_due(self) -> Census | None:
        if time.monotonic() < self._census_at:
            return None
        self._census_at = time.monotonic() + _CENSUS_INTERVAL
        return self._census()

    def _complain(self, error: Exception) -> None:
        if type(error) not in self._faults:
            self._faults.add(type(error))
            log.error("A batch could not be measured. Scheduling goes on.", exc_info=error)


def seconds(since: datetime, until: datetime) -> float:
    """Never less than none, though the two may be from the clocks of two machines."""
    return max((until - since).total_seconds(), 0)
