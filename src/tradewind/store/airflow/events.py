"""The asset events that a DAG is still to act on. Airflow 2 calls assets datasets."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from tradewind.store.airflow.source import Source

_ASSET_ID = "asset_id|dataset_id"


class Event(NamedTuple):
    at: datetime
    name: str | None
    uri: str
    group: str | None
    asset_extra: str | None
    extra: str | None
    dag_id: str | None
    run_id: str | None
    task_id: str | None
    map_index: int | None
    data_interval_start: datetime | None
    data_interval_end: datetime | None
    alias: str | None


def waiting(source: Source, dag_id: str, aliases: Collection[str]) -> list[Event]:
    """Those of its queued assets since its last run that assets started."""
    if not (queue := source["asset_dag_run_queue|dataset_dag_run_queue"]):
        return []
    event, run = source["asset_event|dataset_event"], source["dag_run"]
    queued = queue.select(_ASSET_ID).where(queue["target_dag_id"] == dag_id)
    last = sa.select(sa.func.max(run["run_after|execution_date"])).where(
        run["dag_id"] == dag_id, run["run_type"].in_(["asset_triggered", "dataset_triggered"])
    )
    with source.read() as connection:
        since = connection.scalar(last)
    is_new = event["timestamp"] > since if since else sa.true()
    return _find(source, event[_ASSET_ID].in_(queued) & is_new, aliases)


def taken_by(source: Source, run: int, aliases: Collection[str]) -> list[Event]:
    if not (links := source["dagrun_asset_event|dagrun_dataset_event"]):
        return []
    taken = links.select("event_id").where(links["dag_run_id"] == run)
    return _find(source, source["asset_event|dataset_event"]["id"].in_(taken), aliases)


def _alias(source: Source, among: Collection[str]) -> sa.ColumnElement[Any]:
    alias = source["asset_alias|dataset_alias"]
    link = source["asset_alias_asset_event|dataset_alias_dataset_event"]
    if not (alias and link and among):
        return sa.null()
    is_its = link["event_id"] == source["asset_event|dataset_event"]["id"]
    query = sa.select(sa.func.min(alias["name"])).where(alias["name"].in_(among))
    return query.where(is_its, link["alias_id"] == alias["id"]).scalar_subquery()


def _find(
    source: Source, condition: sa.ColumnElement[Any], aliases: Collection[str]
) -> list[Event]:
    """Each with the one of those aliases by which it came, if any."""
    event, asset, run = (
        source["asset_event|dataset_event"],
        source["asset|dataset"],
        source["dag_run"],
    )
    origin = (event[f"source_{name}"] for name in ("dag_id", "run_id", "task_id", "map_index"))
    is_its_run = (run[name] == event[f"source_{name}"] for name in ("dag_id", "run_id"))
    query = (
        sa.select(event["timestamp"], asset["name"], asset["uri"], asset["group"], asset["extra"])
        .add_columns(event["extra"], *origin, run["data_interval_start"], run["data_interval_end"])
        .add_columns(_alias(source, aliases))
        .select_from(event.clause)
        .join(asset.clause, asset["id"] == event[_ASSET_ID])
        .outerjoin(run.clause, sa.and_(*is_its_run))
        .where(condition)
        .order_by(event["id"])
    )
    with source.read() as connection:
        return [Event(*row) for row in connection.execute(query)]
