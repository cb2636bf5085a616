"""Assets, their events, and the delivery of those to the DAGs that listen."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa
from msgspec.structs import asdict
from sqlalchemy import Connection

from tradewind.core.changes import Changes
from tradewind.model.assets import (
    AssetEventRecord,
    AssetKey,
    AssetSpec,
    Heard,
    Watch,
    WatcherSpec,
    keys_of,
)
from tradewind.model.code import Provenance
from tradewind.model.events import WithdrawAssetEvents
from tradewind.model.records import MAIN_SHARD, RunRecord
from tradewind.model.states import Presence
from tradewind.protocol.requests import FindAssetEvents
from tradewind.store import runs
from tradewind.store.dags import provenance_in
from tradewind.store.rows import as_record, as_records
from tradewind.store.statements import Statement
from tradewind.store.tables import asset, asset_event, dag, delivery, run

_ASSETS = (
    sa.select(asset.c.name, asset.c.uri, asset.c.asset_group, asset.c.extra)
    .join(dag, dag.c.dag_id == asset.c.dag_id)
    .where(dag.c.presence != Presence.REMOVED)
    .order_by(asset.c.name, asset.c.dag_id)
)
_DELIVERED = asset_event.join(delivery, delivery.c.event == asset_event.c.id)


class Born(NamedTuple):
    asset: AssetSpec
    alias: str
    at: datetime


class Queued(NamedTuple):
    """The events of one asset that wait for a DAG's next run."""

    dag_id: str
    uri: str
    since: datetime


_UNDECLARE = Statement(asset.delete().filter_by(dag_id=sa.bindparam("dag_id")))
_WATCHED = _ASSETS.add_columns(asset.c.watchers, dag.c.provenance).where(
    asset.c.watchers.is_not(None), sa.not_(dag.c.is_paused)
)


def declare(connection: Connection, dag_id: str, assets: Sequence[AssetSpec]) -> None:
    _UNDECLARE.send(connection, {"dag_id": dag_id})
    rows = [
        {"dag_id": dag_id, "name": a.name, "uri": a.uri, "asset_group": a.group, "extra": a.extra}
        | {"watchers": msgspec.json.encode(a.watchers) if a.watchers else None}
        for a in assets
    ]
    if rows:
        connection.execute(asset.insert(), rows)


def declared(connection: Connection) -> list[AssetSpec]:
    return list({row.uri: AssetSpec(*row) for row in connection.execute(_ASSETS)}.values())


def born_of_aliases(connection: Connection) -> list[Born]:
    """Those that tasks have added to an alias, which no DAG file need name."""
    event = asset_event.c
    same = event.name, event.uri, event.asset_group, event.alias
    query = sa.select(*same, sa.func.min(event.at)).where(event.alias.is_not(None)).group_by(*same)
    return [Born(AssetSpec(*row[:3]), *row[3:]) for row in connection.execute(query)]


def find(connection: Connection, key: AssetKey) -> AssetSpec | None:
    row = connection.execute(_ASSETS.where(asset.c[key.by] == key.value)).first()
    return row and AssetSpec(*row)


def watches(connection: Connection) -> dict[Watch, Provenance | None]:
    """The watchers of the assets that some DAG is waiting for, each with where its DAG is."""
    assets: dict[str, AssetSpec] = {}  # DAGs may differ in what else they say of one
    return {
        Watch(assets.setdefault(row.uri, AssetSpec(*row[:-2])), watcher): provenance_in(
            row.provenance
        )
        for row in connection.execute(_WATCHED)
        for watcher in msgspec.json.decode(row.watchers, type=list[WatcherSpec])
    }


def write(connection: Connection, shard: str, changes: Changes) -> None:
    # Takers first: what is delivered in these same changes came after them.
    for dag_id, (taker, keys) in changes.takers.items():
        waiting = (delivery.c.dag_id == dag_id) & delivery.c.run.is_(None)
        wanted = sa.exists().where(asset_event.c.id == delivery.c.event, _is_of(keys))
        connection.execute(delivery.update().where(waiting, wanted).values(run=taker))
        connection.execute(delivery.delete().where(waiting))  # it has since ceased to listen
    if changes.asset_events:
        rows = [asdict(event) | {"shard": shard} for event in changes.asset_events]
        connection.execute(asset_event.insert(), rows)
    if changes.deliveries:
        rows = [{"event": event, "dag_id": dag_id} for event, dag_id in changes.deliveries]
        connection.execute(delivery.insert(), rows)


def _is_of(keys: Collection[AssetKey]) -> sa.ColumnElement[bool]:
    by = {kind: [key.value for key in keys if key.by == kind] for kind in ("uri", "name", "alias")}
    return sa.or_(*(asset_event.c[kind].in_(values) for kind, values in by.items()))


def heard(connection: Connection, dag_id: str) -> Heard:
    event = asset_event.c
    span = sa.func.min(event.data_interval_start), sa.func.max(event.data_interval_end)
    query = (
        sa.select(event.name, event.uri, event.alias, *span)
        .select_from(_DELIVERED)
        .where(delivery.c.dag_id == dag_id, delivery.c.run.is_(None))
        .group_by(event.name, event.uri, event.alias)
    )
    found = Heard()
    for name, uri, alias, start, end in connection.execute(query):
        found.add(keys_of(name, uri, alias), start, end)
    return found


def events(connection: Connection, request: FindAssetEvents) -> list[AssetEventRecord]:
    event = asset_event.c
    shown = event.shard == MAIN_SHARD if not runs.is_test(connection, request.asker) else sa.true()
    query = sa.select(asset_event).where(shown)
    if request.key:
        query = query.where(event[request.key.by] == request.key.value)
    if request.after:
        query = query.where(event.at >= request.after)
    if request.before:
        query = query.where(event.at <= request.before)
    order = (event.at, event.id) if request.ascending else (event.at.desc(), event.id.desc())
    rows = connection.execute(query.order_by(*order).limit(request.limit))
    return as_records(rows, AssetEventRecord)


def taken_by(connection: Connection, dag_id: str, taker: int) -> list[AssetEventRecord]:
    query = (
        sa.select(asset_event)
        .select_from(_DELIVERED)
        .where(delivery.c.dag_id == dag_id, delivery.c.run == taker)
        .order_by(asset_event.c.id)
    )
    return as_records(connection.execute(query), AssetEventRecord)


def takers_of(connection: Connection, events: Collection[int]) -> list[tuple[int, RunRecord]]:
    query = sa.select(delivery.c.event, run).join(run, run.c.id == delivery.c.run)
    rows = connection.execute(query.where(delivery.c.event.in_(events)))
    return [(row.event, as_record(row, RunRecord)) for row in rows]


def last_event_of(connection: Connection, uri: str) -> AssetEventRecord | None:
    row = connection.execute(_latest(sa.select(asset_event), uri)).first()
    return as_record(row, AssetEventRecord) if row else None


def last_events_of(connection: Connection, uris: Collection[str]) -> dict[str, AssetEventRecord]:
    """All at once, but only of assets that a DAG file names."""
    event = asset_event.alias()
    latest = _latest(sa.select(asset_event.c.id), asset.c.uri).correlate(asset).scalar_subquery()
    query = sa.select(event).join_from(asset, event, event.c.id == latest)
    rows = connection.execute(query.where(asset.c.uri.in_(uris)))
    return {row.uri: as_record(row, AssetEventRecord) for row in rows}


def _latest(query: sa.Select[Any], uri: str | sa.ColumnElement[str]) -> sa.Select[Any]:
    return query.filter_by(uri=uri, shard=MAIN_SHARD).order_by(asset_event.c.at.desc()).limit(1)


def queued(connection: Connection) -> list[Queued]:
    same = delivery.c.dag_id, asset_event.c.uri
    query = sa.select(*same, sa.func.min(asset_event.c.at)).select_from(_DELIVERED)
    rows = connection.execute(query.where(delivery.c.run.is_(None)).group_by(*same))
    return sorted(Queued(*row) for row in rows)


def withdraw(connection: Connection, order: WithdrawAssetEvents) -> None:
    events = sa.select(asset_event.c.id).filter_by(uri=order.uri)
    events = events.where(asset_event.c.at < order.before) if order.before else events
    waiting = delivery.delete().filter_by(dag_id=order.dag_id, run=None)
    connection.execute(waiting.where(delivery.c.event.in_(events)))
