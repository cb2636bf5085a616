"""Backfills and their dates. Whoever orders one writes it, paused; from then on its leader does."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa
from msgspec.structs import asdict
from sqlalchemy import Connection

from tradewind.core.changes import Changes
from tradewind.model.backfills import BackfillDate, BackfillRecord
from tradewind.model.states import RunState
from tradewind.store.rows import as_record, as_records
from tradewind.store.tables import backfill, backfill_date, run


class Taken(NamedTuple):
    """A date whose turn has come."""

    logical_date: datetime
    passed_over: str | None
    run_id: str | None
    state: RunState | None
    end_date: datetime | None


def add(connection: Connection, record: BackfillRecord, dates: Sequence[BackfillDate]) -> int:
    row = asdict(record)
    del row["id"]
    key = connection.execute(backfill.insert(), row).inserted_primary_key
    assert key
    connection.execute(backfill_date.insert(), [asdict(d) | {"backfill": key[0]} for d in dates])
    return int(key[0])


def get(connection: Connection, number: int) -> BackfillRecord | None:
    return next(iter(_find(connection, backfill.c.id == number)), None)


def listed(connection: Connection, dag_id: str | None) -> list[BackfillRecord]:
    return _find(connection, sa.true() if dag_id is None else backfill.c.dag_id == dag_id)


def unended(connection: Connection, dag_id: str) -> list[BackfillRecord]:
    return _find(connection, (backfill.c.dag_id == dag_id) & backfill.c.ended_at.is_(None))


def date_at(connection: Connection, number: int, position: int) -> BackfillDate:
    query = sa.select(backfill_date).filter_by(backfill=number, position=position)
    return as_record(connection.execute(query).one(), BackfillDate)


def taken(connection: Connection, record: BackfillRecord) -> list[Taken]:
    date = backfill_date.c
    query = (
        sa.select(date.logical_date, date.passed_over, run.c.run_id, run.c.state, run.c.end_date)
        .outerjoin(run, run.c.id == date.run)
        .where(date.backfill == record.id, date.position < record.taken)
        .order_by(date.position)
    )
    return [
        Taken(logical_date, why, run_id, state and RunState(state), end_date)
        for logical_date, why, run_id, state, end_date in connection.execute(query)
    ]


def write(connection: Connection, changes: Changes) -> None:
    for record in changes.backfills.values():
        progress = {"state": record.state, "taken": record.taken, "ended_at": record.ended_at}
        connection.execute(backfill.update().filter_by(id=record.id).values(progress))
    for date in changes.backfill_dates:
        this = backfill_date.update().filter_by(backfill=date.backfill, position=date.position)
        connection.execute(this.values(run=date.run, passed_over=date.passed_over))


def delete(connection: Connection, number: int) -> None:
    connection.execute(backfill_date.delete().filter_by(backfill=number))
    connection.execute(backfill.delete().filter_by(id=number))


def _find(connection: Connection, condition: sa.ColumnElement[bool]) -> list[BackfillRecord]:
    rows = connection.execute(sa.select(backfill).where(condition).order_by(backfill.c.id))
    return as_records(rows, BackfillRecord)
