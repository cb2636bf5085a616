"""Finding a DAG's old runs, and deleting them."""

import logging
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.model.records import MAIN_SHARD, RunRecord
from tradewind.store import runs
from tradewind.store.dags import StoredDag
from tradewind.store.leading import PARTS_OF_A_RUN
from tradewind.store.removal import delete_by_key
from tradewind.store.retention.batches import Batches
from tradewind.store.retention.sparing import Holds, Sieve, holds_on
from tradewind.store.rows import as_record
from tradewind.store.tables import dag, delivery, horizon, remnant, run
from tradewind.store.upsert import upsert

_READ_AT_ONCE, _DELETED_AT_ONCE = 500, 100
_TRIES = 3
_WITHOUT_CONF = [column for column in run.c if column is not run.c.conf]
_DELETE_DELIVERIES = delivery.delete().filter_by(dag_id=sa.bindparam("d"), run=sa.bindparam("r"))

log = logging.getLogger(__name__)


class _Choice(NamedTuple):
    runs: list[RunRecord]
    holds: Holds  # under which it was made
    newest: datetime | None  # of the logical dates that it has looked at


def dag_ids(connection: Connection) -> list[str]:
    """With those that only `dags test` has run."""
    tables = dag, run
    return sorted({*connection.scalars(sa.union(*(sa.select(t.c.dag_id) for t in tables)))})


def delete(
    batches: Batches, dag_id: str, stored: StoredDag | None, before: datetime
) -> Iterator[list[RunRecord]]:
    """Gives them as they go, while their tasks can still be read."""
    for _ in range(_TRIES):
        for choice in _choices(batches, dag_id, stored, before):
            if batches.is_dry_run:
                yield choice.runs
            elif batches.delete(partial(_detach, choice=choice, before=before)):
                yield choice.runs
                clear_remnants(batches)
            else:
                break
        else:
            return
    log.warning("DAG %s is left for the next cleaning, as its old runs are being repaired.", dag_id)


def clear_remnants(batches: Batches) -> None:
    with batches.read() as connection:
        ids = connection.scalars(sa.select(remnant.c.id)).all()
    if ids:
        for table in PARTS_OF_A_RUN:
            batches.empty(table.c.run, ids)
        batches.delete(lambda connection: delete_by_key(connection, remnant, ids))


def _choices(
    batches: Batches, dag_id: str, stored: StoredDag | None, before: datetime
) -> Iterator[_Choice]:
    is_dated = (run.c.shard == MAIN_SHARD) & run.c.logical_date.is_not(None)
    for which, order in (is_dated, run.c.logical_date), (~is_dated, run.c.id):
        with batches.read() as connection:
            holds = holds_on(connection, dag_id)
            sieve = Sieve(connection, stored, holds, before)
        chosen, newest = [], None
        for row in _newest_first(batches, which & (run.c.dag_id == dag_id), order):
            record = as_record(row, RunRecord)
            newest = newest or (record.logical_date if which is is_dated else None)
            if sieve.lets_go(record, is_test=row.shard != MAIN_SHARD):
                chosen.append(record)
            if len(chosen) == _DELETED_AT_ONCE:
                yield _Choice(chosen, holds, newest)
                chosen = []
        if chosen:
            yield _Choice(chosen, holds, newest)


def _newest_first(
    batches: Batches, which: sa.ColumnElement[bool], order: sa.Column[Any]
) -> Iterator[sa.Row[*tuple[Any, ...]]]:
    query = sa.select(*_WITHOUT_CONF, sa.literal(b"{}").label("conf"))
    page = query = query.where(which).order_by(order.desc()).limit(_READ_AT_ONCE)
    while True:
        with batches.read() as connection:
            rows = connection.execute(page).all()
        yield from rows
        if len(rows) < _READ_AT_ONCE:
            return
        page = query.where(order < getattr(rows[-1], order.name))


def _detach(connection: Connection, choice: _Choice, before: datetime) -> bool:
    """False, with nothing deleted, if the choice no longer stands."""
    dag_id, ids = choice.runs[0].dag_id, [each.id for each in choice.runs]
    query = sa.select(run.c.end_date, run.c.logical_date, run.c.shard).where(run.c.id.in_(ids))
    # The leader holds the row of a run that it repairs: see `runs.hold`.
    locking = query.with_for_update(skip_locked=True)
    rows = connection.execute(locking.with_hint(run, "FORCE INDEX (PRIMARY)", "mysql")).all()
    if sum(bool(row.end_date and row.end_date < before) for row in rows) < len(ids):
        return False
    if not holds_on(connection, dag_id).allow(choice.runs, choice.holds, choice.newest):
        return False
    connection.execute(remnant.insert(), [{"id": each} for each in ids])
    delete_by_key(connection, run, ids)
    if connection.scalar(sa.select(delivery.c.event).filter_by(dag_id=dag_id).limit(1)):
        connection.execute(_DELETE_DELIVERIES, [{"d": dag_id, "r": each} for each in ids])
    if dates := [row.logical_date for row in rows if row.logical_date and row.shard == MAIN_SHARD]:
        latest = max(filter(None, [*dates, runs.horizon_of(connection, dag_id)]))
        upsert(connection, horizon, [{"dag_id": dag_id, "logical_date": latest}])
    return True
