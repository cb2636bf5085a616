"""Assets and their events, as Airflow 3 tells of them."""

from datetime import datetime
from typing import Any

from tradewind.api.replies import Reply, of_extra
from tradewind.model.records import RunRecord
from tradewind.operations.browsing import assets
from tradewind.operations.browsing.sifting import number_for


class DagMention(Reply):
    dag_id: str
    created_at: datetime
    updated_at: datetime


class TaskMention(DagMention):
    task_id: str | None


class Alias(Reply):
    id: int
    name: str
    group: str = "asset"


class Watcher(Reply):
    name: str
    trigger_id: int
    created_date: datetime


class LastEvent(Reply):
    id: int | None = None
    timestamp: datetime | None = None


class Asset(Reply):
    id: int
    name: str
    uri: str
    group: str
    extra: dict[str, Any]
    created_at: datetime
    updated_at: datetime
    scheduled_dags: list[DagMention]
    producing_tasks: list[TaskMention]
    consuming_tasks: list[TaskMention]
    aliases: list[Alias]
    watchers: list[Watcher]
    last_asset_event: LastEvent


class CreatedRun(Reply):
    run_id: str
    dag_id: str
    logical_date: datetime | None
    start_date: datetime
    end_date: datetime | None
    state: str
    data_interval_start: datetime | None
    data_interval_end: datetime | None
    partition_key: None = None
    triggering: bool = True


class AssetEvent(Reply):
    id: int
    asset_id: int
    uri: str
    name: str
    group: str
    extra: dict[str, Any]
    source_dag_id: str | None
    source_run_id: str | None
    source_task_id: str | None
    source_map_index: int
    created_dagruns: list[CreatedRun]
    timestamp: datetime
    partition_key: None = None


def alias_of(name: str) -> Alias:
    return Alias(id=number_for(name), name=name)


def asset_of(asset: assets.Asset) -> Asset:
    spec = asset.spec
    return Asset(
        id=asset.id,
        name=spec.name,
        uri=spec.uri,
        group=spec.group,
        extra=of_extra(spec.extra),
        created_at=asset.created_at,
        updated_at=asset.updated_at,
        scheduled_dags=[DagMention(m.dag_id, m.created_at, m.updated_at) for m in asset.listeners],
        producing_tasks=[TaskMention(**mention._asdict()) for mention in asset.producers],
        consuming_tasks=[TaskMention(**mention._asdict()) for mention in asset.consumers],
        aliases=list(map(alias_of, asset.aliases)),
        watchers=[
            Watcher(name, number_for(spec.uri, name), asset.created_at)
            for name in sorted(asset.watchers)
        ],
        last_asset_event=LastEvent(*asset.last_event or ()),
    )


def event_of(event: assets.Event) -> AssetEvent:
    record = event.record
    return AssetEvent(
        id=record.id,
        asset_id=number_for(record.uri),
        uri=record.uri,
        name=record.name,
        group=record.asset_group,
        extra=of_extra(record.extra),
        source_dag_id=record.dag_id,
        source_run_id=record.run_id,
        source_task_id=record.task_id,
        source_map_index=record.map_index,
        created_dagruns=list(map(_created_run, event.takers)),
        timestamp=record.at,
    )


def _created_run(run: RunRecord) -> CreatedRun:
    return CreatedRun(
        run_id=run.run_id,
        dag_id=run.dag_id,
        logical_date=run.logical_date,
        start_date=run.start_date or run.run_after,  # clients take no null here
        end_date=run.end_date,
        state=run.state,
        data_interval_start=run.data_interval_start,
        data_interval_end=run.data_interval_end,
    )
