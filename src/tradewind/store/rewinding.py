"""Making a backup fit to be used: all that was alive when it was taken has long gone."""

from collections.abc import Callable, Mapping
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.model.events import AttemptEnded
from tradewind.model.records import MAIN_SHARD, AttemptRecord
from tradewind.model.report import Report
from tradewind.model.slas import NO_RUN
from tradewind.model.states import AttemptKind, AttemptState, Outcome
from tradewind.protocol.launch import Result
from tradewind.store import attempts, imports, inbox, runs
from tradewind.store.tables import dag, lease, metadata, service

# More leases than are taken in years, and under a thousandth of those that ids have room for.
_EPOCHS_SKIPPED = 100_000

_sequences = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))


def last_numbers(connection: Connection) -> dict[str, int]:
    """The highest that SQLite has ever given a row, in each table that never gives one twice."""
    return dict(connection.execute(sa.select(_sequences)).all())


def skip_numbers(connection: Connection, given: Mapping[str, int]) -> None:
    """Ids must not come twice: remote logs, tickets and pods are named after them.

    `given` are those of the database which is being replaced, if that can still be read.
    """
    numbers = last_numbers(connection)
    numbers[lease.name] = numbers.get(lease.name, 0) + _EPOCHS_SKIPPED
    for name in given.keys() & metadata.tables.keys():
        numbers[name] = max(numbers.get(name, 0), given[name])
    connection.execute(_sequences.delete())
    connection.execute(_sequences.insert(), [{"name": k, "seq": v} for k, v in numbers.items()])


def dag_ids(connection: Connection) -> set[str]:
    """With those whose file has yet to be parsed."""
    return {*connection.scalars(sa.select(dag.c.dag_id)), *imports.expected(connection)}


def forget_processes(connection: Connection) -> None:
    connection.execute(lease.delete())
    connection.execute(service.delete())


def end_attempts(
    connection: Connection, result_of: Callable[[AttemptRecord], Result], now: datetime
) -> None:
    """A task that was only offered is taken back, or a worker would start it despite a pause."""
    for attempt_id in sorted(attempts.unended(connection)):
        (record,) = attempts.with_ids(connection, [attempt_id])
        is_real = record.run == NO_RUN or not runs.is_test(connection, record.run)
        if record.kind is AttemptKind.CANARY or not is_real:
            continue  # the leader sees to those
        if record.state is AttemptState.RUNNING:
            attempts.end(connection, MAIN_SHARD, [attempts.Ending(record, result_of(record), now)])
        elif record.kind is AttemptKind.TASK:
            attempts.revoke(connection, MAIN_SHARD, record.id, now)
            news = AttemptEnded(record.id, now, Report(Outcome.NOT_STARTED))
            inbox.post(connection, MAIN_SHARD, [(news, record.run)])
