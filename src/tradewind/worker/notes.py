"""Writing in an attempt's log from outside: what became of it, when it cannot say so itself."""

import logging
from collections.abc import Iterable

from sqlalchemy import Connection

from tradewind.logs.journal import pen_for
from tradewind.logs.paths import Subject
from tradewind.logs.writer import LogWriter
from tradewind.model.records import AttemptRecord
from tradewind.model.states import AttemptKind
from tradewind.store import bulletins
from tradewind.store.attempts import Ending


def subject_of(record: AttemptRecord, dag_id: str, run_id: str) -> Subject:
    if record.of_run:
        return Subject(dag_id, run_id)
    return Subject(dag_id, run_id, record.task_id, record.map_index, record.try_number)


def add(subject: Subject, attempt: int, level: int, text: str) -> None:
    LogWriter(subject.path, pen=pen_for(subject, attempt)).note(level, text)


def explain(connection: Connection, lost: Iterable[Ending]) -> None:
    """End the logs of failed tasks, whose workers were lost, with the cause."""
    failed = [e for e in lost if e.record.kind is AttemptKind.TASK and e.result.report.has_failed]
    names = bulletins.names_of(connection, [each.record.run for each in failed])
    for record, result, _ in failed:
        if record.run in names and (cause := result.report.error):
            add(subject_of(record, *names[record.run]), record.id, logging.ERROR, cause)
