"""Ending the attempts whose pods will not report, with the cause in their error and their log."""

import logging
from collections import Counter
from collections.abc import Callable, Collection
from datetime import UTC, datetime

from sqlalchemy import Connection

from tradewind.config import settings
from tradewind.model.records import MAIN_SHARD, AttemptRecord
from tradewind.model.report import Report
from tradewind.model.states import AttemptKind, Outcome
from tradewind.protocol.launch import Result
from tradewind.store import attempts, handovers, placements
from tradewind.store.attempts import Ending
from tradewind.store.database import Database
from tradewind.worker import notes, remains

log = logging.getLogger(__name__)


class Endings:
    """Each looks again under the row's lock, as the pod may have claimed or reported meanwhile."""

    def __init__(self, database: Database, wake_leader: Callable[[], None]) -> None:
        self._database, self._wake_leader = database, wake_leader
        self._relaunches = settings.POD_RELAUNCHES.get()
        # A callback is offered again as the same attempt, so the store has no count for it.
        self._repeats: Counter[int] = Counter()

    def keep_only(self, live: Collection[int]) -> None:
        self._repeats = Counter({k: n for k, n in self._repeats.items() if k in live})

    def of_unclaimed(self, attempt: int, ticket: str, why: str, *, is_final: bool) -> None:
        with self._database.write() as connection:
            handover = handovers.lock(connection, [attempt]).get(attempt)
            if not (handover and handover.takes_ticket(ticket)):
                return
            (record,) = attempts.with_ids(connection, [attempt])
            report = Report.failure(why) if is_final else self._again(connection, record, why)
            attempts.take_back(connection, attempt, report, datetime.now(UTC))
        self._announce(attempt, report)

    def of_claimed(self, attempt: int, worker: str, why: str) -> None:
        """Only on proof that the pod's container has ended."""
        with self._database.write() as connection:
            is_out = attempt in handovers.lock(connection, [attempt])
            if not (is_out and attempts.worker_of(connection, attempt) == worker):
                return
            (record,) = attempts.with_ids(connection, [attempt])
            is_task = record.kind is AttemptKind.TASK  # which may have done half of its work
            report = Report.failure(why) if is_task else self._again(connection, record, why)
            ending = Ending(record, Result(report), datetime.now(UTC))
            attempts.end(connection, MAIN_SHARD, [ending])
        self._announce(attempt, report)

    def explain(self, attempt: int, worker: str, cause: str) -> None:
        """Add to a failure that a pod has reported what only the cluster knows."""
        with self._database.read() as connection:
            records = attempts.with_ids(connection, [attempt])
            is_its_own = attempts.worker_of(connection, attempt) == worker
        if is_its_own and any(_lacks(record, cause) for record in records):
            self.note(attempt, logging.ERROR, cause)

    def note(self, attempt: int, level: int, text: str) -> None:
        with self._database.read() as connection:
            subject = placements.subjects(connection, [attempt]).get(attempt)
        if subject:
            record, dag_id, run_id = subject.record, subject.run.dag_id, subject.run.run_id
            log.warning("%s.%s in run %s: %s", dag_id, record.task_id, run_id, text)
            notes.add(notes.subject_of(record, dag_id, run_id), attempt, level, text)

    def _again(self, connection: Connection, record: AttemptRecord, why: str) -> Report:
        if record.kind is AttemptKind.TASK:
            before = placements.false_starts_before(connection, record)
        else:
            before = self._repeats[record.id]
            self._repeats[record.id] += 1
        if 0 <= self._relaunches <= before:
            limit = f"No more pods are made for this try: see {settings.POD_RELAUNCHES}."
            return Report.failure(f"{why}\n{limit}")
        return remains.not_started(why).report

    def _announce(self, attempt: int, report: Report) -> None:
        self._wake_leader()
        if report.has_failed:
            self.note(attempt, logging.ERROR, str(report.error))
        else:
            self.note(attempt, logging.WARNING, f"It will get another pod. {report.error}")


def _lacks(record: AttemptRecord, cause: str) -> bool:
    return record.outcome is Outcome.FAILED and cause not in (record.error or "")
