"""Assets, their aliases, their events, and the events that wait for a DAG's next run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection

from tradewind.model.access import Right
from tradewind.model.assets import AssetEventRecord, AssetSpec, keys_of
from tradewind.model.errors import Clash, Forbidden, NotFound
from tradewind.model.events import WithdrawAssetEvents
from tradewind.model.query import Page, Query, Test
from tradewind.model.records import MAIN_SHARD, RunRecord
from tradewind.model.spec import DagSpec
from tradewind.model.states import Presence
from tradewind.operations import assets as asset_operations
from tradewind.operations import audit
from tradewind.operations.browsing.catalogue import Entry
from tradewind.operations.browsing.sifting import number_for, sift
from tradewind.operations.browsing.view import View
from tradewind.store import assets, overviews
from tradewind.store.assets import Queued
from tradewind.store.listings import ASSET_EVENTS


class Mention(NamedTuple):
    dag_id: str
    task_id: str | None
    created_at: datetime  # of the DAG's first version
    updated_at: datetime  # and of its latest


@dataclass
class Asset:
    id: int
    spec: AssetSpec
    created_at: datetime
    updated_at: datetime
    is_active: bool = False  # a DAG that still exists names it, or an alias has given it
    listeners: list[Mention] = field(default_factory=list)
    producers: list[Mention] = field(default_factory=list)
    consumers: list[Mention] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)
    watchers: set[str] = field(default_factory=set)
    last_event: tuple[int, datetime] | None = None


class Event(NamedTuple):
    record: AssetEventRecord
    takers: list[RunRecord]


def page(view: View, query: Query) -> Page[Asset]:
    found = sift(
        sorted(_known(view).values(), key=lambda asset: (asset.created_at, asset.spec.name)),
        query,
        name=lambda asset: asset.spec.name,
        uri=lambda asset: asset.spec.uri,
        dag_ids=lambda a: [each.dag_id for each in (*a.listeners, *a.producers, *a.consumers)],
    )
    with view.database.read() as connection:
        known = assets.last_events_of(connection, [asset.spec.uri for asset in found.items])
        for asset in found.items:
            last = known.get(asset.spec.uri)
            if asset.aliases and not last:  # which no file need name
                last = assets.last_event_of(connection, asset.spec.uri)
            asset.last_event = _last_visible(view, connection, last) if last else None
    return found


def get(view: View, asset_id: int) -> Asset:
    if not (found := page(view, Query().having(id=asset_id)).items):
        raise NotFound(f"There is no asset {asset_id}. List the assets to see their ids.")
    return found[0]


def aliases(view: View, query: Query) -> Page[str]:
    names = {name for asset in _known(view).values() for name in asset.aliases}
    for spec in (entry.spec for entry in view.dags()):
        awaited = spec.awaits.keys() if spec.awaits else ()
        names.update(spec.aliases, (key.value for key in awaited if key.by == "alias"))
    return sift(sorted(names), query, name=str, id=number_for)


def events(view: View, query: Query) -> Page[Event]:
    with view.database.read() as connection:
        found = _visible_events(view, connection, query)
        by_id = {record.id: Event(record, []) for record in found.items}
        for event, run in assets.takers_of(connection, by_id):
            if view.may(Right.READ, run.dag_id):
                by_id[event].takers.append(run)
    return Page(list(by_id.values()), found.total)


def emit(view: View, asset: Asset, extra: dict[str, Any]) -> Event:
    """An event starts the DAGs that listen for it, so it takes the right to trigger them."""
    if any(_listens(entry.spec, asset.spec) for entry in view.hidden()):
        raise Forbidden("The event would start a DAG that you may not see. Ask an Admin.")
    for mention in asset.listeners:
        view.demand(Right.TRIGGER, mention.dag_id)
    emission = asset_operations.emit_of(view.database, asset.spec, extra)
    same = Query(order=("-id",), limit=1).having(uri=asset.spec.uri, extra=emission.extra)
    return events(view, same.where("dag_id", Test.IN, [None])).items[0]


def producer_of(view: View, asset: Asset) -> str:
    producers = sorted({mention.dag_id for mention in asset.producers})
    if not producers:
        raise NotFound(f"No task has {asset.spec.name!r} among its outlets.")
    if len(producers) > 1:
        raise Clash(f"{' and '.join(producers)} all update that asset. Trigger one of them.")
    return producers[0]


def queued(
    view: View, dag_id: str | None, asset_id: int | None, before: datetime | None
) -> list[Queued]:
    uri = None if asset_id is None else get(view, asset_id).spec.uri
    query = view.narrowed(Query(), dag_id).having(uri=uri)
    query = query.where("since", Test.LT, before) if before else query
    with view.database.read() as connection:
        return list(sift(assets.queued(connection), query).items)


def withdraw(view: View, chosen: Sequence[Queued], before: datetime | None) -> None:
    if not chosen:
        raise NotFound("No such event is waiting for a run.")
    for each in chosen:
        view.demand(Right.EDIT, each.dag_id)
    audit.order(view.database, *(WithdrawAssetEvents(e.dag_id, e.uri, before) for e in chosen))


def _visible_events(view: View, connection: Connection, query: Query) -> Page[AssetEventRecord]:
    real = view.confined(query, "visible_dag_id").having(shard=MAIN_SHARD)
    return ASSET_EVENTS.page(connection, real)


def _last_visible(
    view: View, connection: Connection, last: AssetEventRecord
) -> tuple[int, datetime] | None:
    if not last.dag_id or view.may(Right.READ, last.dag_id):
        return last.id, last.at
    newest = Query(order=("-at",), limit=1).having(uri=last.uri)
    return next(((e.id, e.at) for e in _visible_events(view, connection, newest).items), None)


def _known(view: View) -> dict[str, Asset]:
    """By URI. One that only hidden DAGs name is left out."""
    with view.database.read() as connection:
        gone = {s.dag_id for s in overviews.standings(connection) if s.presence == Presence.REMOVED}
        born = assets.born_of_aliases(connection)
    known: dict[str, Asset] = {}
    entries = [entry for entry in view.dags() if entry.spec.assets or entry.spec.awaits]
    for entry in entries:
        _, _, first, last = _mention(entry)
        for spec in entry.spec.assets:
            asset = known.setdefault(spec.uri, Asset(number_for(spec.uri), spec, first, last))
            asset.created_at = min(asset.created_at, first)
            asset.updated_at = max(asset.updated_at, last)
            asset.is_active |= entry.spec.dag_id not in gone
            asset.watchers.update(watcher.name for watcher in spec.watchers)
    visible_aliases = {name for entry in view.dags() for name in entry.spec.aliases}
    for spec, alias, at in (each for each in born if each.alias in visible_aliases):
        asset = known.setdefault(spec.uri, Asset(number_for(spec.uri), spec, at, at))
        asset.is_active = True
        asset.aliases.append(alias)
    by_key = {k: a for a in known.values() for k in keys_of(a.spec.name, a.spec.uri, None)}
    for entry in (each for each in entries if each.spec.dag_id not in gone):
        awaited = entry.spec.awaits.keys() if entry.spec.awaits else ()
        for uri in {by_key[key].spec.uri for key in awaited if key in by_key}:
            known[uri].listeners.append(_mention(entry))
        for task in entry.spec.tasks:
            for uri in known.keys() & task.outlets:
                known[uri].producers.append(_mention(entry, task.task_id))
            for uri in known.keys() & task.inlets:
                known[uri].consumers.append(_mention(entry, task.task_id))
    return known


def _mention(entry: Entry, task_id: str | None = None) -> Mention:
    first, last = entry.versions[0], entry.versions[-1]
    return Mention(entry.spec.dag_id, task_id, first.created_at, last.created_at)


def _listens(dag: DagSpec, asset: AssetSpec) -> bool:
    keys = keys_of(asset.name, asset.uri, None)
    return bool(dag.awaits and any(key in keys for key in dag.awaits.keys()))  # noqa: SIM118
