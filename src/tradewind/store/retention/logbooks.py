"""The tables that grow by an entry at a time. Each function says how many entries it deleted."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.model.records import MAIN_SHARD
from tradewind.model.states import AttemptState
from tradewind.store import assets
from tradewind.store.removal import delete_by_key
from tradewind.store.retention.batches import Batches
from tradewind.store.tables import (
    asset,
    asset_event,
    attempt,
    audit,
    backfill,
    backfill_date,
    delivery,
    run,
    sla,
    sla_watch,
)

_AT_ONCE = 500


class Dags(NamedTuple):
    """Whose history is meant."""

    only: frozenset[str] = frozenset()  # all, if it is empty
    except_for: frozenset[str] = frozenset()

    def include(self, dag_id: str | None) -> bool:
        return (not self.only or dag_id in self.only) and dag_id not in self.except_for


def delete_asset_events(batches: Batches, dags: Dags, before: datetime) -> int:
    """Not one that waits for a DAG or has a run, nor the latest of an asset or of an alias."""
    event = asset_event.c
    with batches.read() as connection:
        uris = connection.scalars(sa.select(asset.c.uri).distinct()).all()
        latest = {last.id for uri in uris if (last := assets.last_event_of(connection, uri))}
    later = asset_event.alias()
    is_superseded = event.alias.is_(None) | sa.exists().where(
        later.c.alias == event.alias, later.c.at > event.at, later.c.shard == MAIN_SHARD
    )
    has_no_run = ~sa.exists().where(run.c.id == delivery.c.run)
    is_wanted = sa.exists().where(
        delivery.c.event == event.id, delivery.c.run.is_(None) | ~has_no_run
    )

    def delete(connection: Connection, ids: Sequence[int]) -> None:
        # Those of runs that a person has deleted.
        left = sa.select(delivery.c.event, delivery.c.dag_id).where(delivery.c.event.in_(ids))
        for row in connection.execute(left).all():
            connection.execute(delivery.delete().filter_by(**row._asdict()))
        delete_by_key(connection, asset_event, ids)

    old = _old(batches, dags, event.at, before, is_superseded & ~is_wanted)
    return _delete(batches, ([each for each in ids if each not in latest] for ids in old), delete)


def delete_sla_records(batches: Batches, dags: Dags, before: datetime) -> int:
    """While a run or its watch is there, its record keeps a miss from being reported again."""
    is_of = [
        sa.exists().where(table.c.dag_id == sla.c.dag_id, table.c.run_id == sla.c.run_id)
        for table in (run, sla_watch)
    ]
    is_told = sa.exists().where(
        attempt.c.id == sla.c.attempt, attempt.c.state != AttemptState.ENDED
    )

    def delete(connection: Connection, ids: Sequence[int]) -> None:
        callbacks = connection.scalars(sa.select(sla.c.attempt).where(sla.c.id.in_(ids)))
        delete_by_key(connection, attempt, sorted(set(filter(None, callbacks))))
        delete_by_key(connection, sla, ids)

    return _delete(batches, _old(batches, dags, sla.c.at, before, ~sa.or_(*is_of, is_told)), delete)


def delete_backfills(batches: Batches, dags: Dags, before: datetime) -> int:
    has_runs = sa.exists().where(run.c.dag_id == backfill.c.dag_id, run.c.backfill == backfill.c.id)
    count = 0
    for ids in _old(batches, dags, backfill.c.ended_at, before, ~has_runs):
        if not batches.is_dry_run:
            batches.empty(backfill_date.c.backfill, ids)
        count += _delete(batches, iter([ids]), lambda c, ids: delete_by_key(c, backfill, ids))
    return count


def delete_audit_entries(batches: Batches, dags: Dags, before: datetime) -> int:
    old = _old(batches, dags, audit.c.at, before, sa.true(), is_in_order=True)
    return _delete(batches, old, lambda connection, ids: delete_by_key(connection, audit, ids))


def _old(
    batches: Batches,
    dags: Dags,
    time: sa.Column[datetime],
    before: datetime,
    is_spare: sa.ColumnElement[bool],
    *,
    is_in_order: bool = False,
) -> Iterator[Sequence[int]]:
    """Ids, a page at a time: no index has the times, and no statement may read a whole table."""
    key, dag_id, last = time.table.c.id, time.table.c.dag_id, -1
    while True:
        with batches.read() as connection:
            page = sa.select(key, dag_id, time).where(key > last).order_by(key).limit(_AT_ONCE)
            rows = connection.execute(page).all()
            old = {id_: whose for id_, whose, at in rows if at and at < before}
            meant = [id_ for id_, whose in old.items() if dags.include(whose)]
            query = sa.select(key).where(key.in_(meant), is_spare)
            ids = connection.scalars(query).all() if meant else []
        if ids:
            yield ids
        if len(rows) < _AT_ONCE or (is_in_order and not old):
            return
        last = rows[-1].id


def _delete(
    batches: Batches,
    pages: Iterator[Sequence[int]],
    delete: Callable[[Connection, Sequence[int]], None],
) -> int:
    def some(connection: Connection, most: int, ids: Sequence[int]) -> int:
        delete(connection, ids[:most])
        return len(ids[:most])

    count = 0
    for ids in pages:
        count += len(ids)
        while ids and not batches.is_dry_run:
            ids = ids[batches.delete_some(partial(some, ids=ids)) :]
    return count
