"""The asset events that wait for a DAG's next run, or that an unfinished run has taken."""

from collections.abc import Iterator

from sqlalchemy import Connection

from tradewind.model.assets import AssetEventRecord
from tradewind.model.records import UNMAPPED, RunRecord
from tradewind.model.spec import DagSpec
from tradewind.operations.importing.job import Job
from tradewind.store import imports
from tradewind.store.airflow import events
from tradewind.store.airflow.source import Source


def queue(job: Job, spec: DagSpec) -> None:
    dag_id = spec.dag_id
    count = len(waiting := events.waiting(job.source, dag_id, _aliases(spec)))
    if job.lease:
        with job.write() as connection:
            ids = imports.free_ids(connection)
            made = [_record(event, next(ids)) for event in waiting]
            # Airflow has acted on any others since an earlier import.
            imports.withdraw_all_but(connection, dag_id, made)
            count = sum(imports.deliver(connection, each, dag_id, None) for each in made)
    job.report.imported["queued asset events"] += count


def give(
    connection: Connection,
    source: Source,
    spec: DagSpec,
    their_run: int,
    run: RunRecord,
    ids: Iterator[int],
) -> None:
    for event in events.taken_by(source, their_run, _aliases(spec)):
        imports.deliver(connection, _record(event, next(ids)), run.dag_id, run.id)


def _aliases(spec: DagSpec) -> list[str]:
    keys = spec.awaits.keys() if spec.awaits else ()
    return [key.value for key in keys if key.by == "alias"]


def _record(event: events.Event, its_id: int) -> AssetEventRecord:
    return AssetEventRecord(
        id=its_id,
        at=event.at,
        name=event.name or event.uri,
        uri=event.uri,
        asset_group=event.group or "asset",
        asset_extra=_object(event.asset_extra),
        alias=event.alias,
        extra=_object(event.extra),
        dag_id=event.dag_id,
        run_id=event.run_id,
        task_id=event.task_id,
        map_index=UNMAPPED if event.map_index is None else event.map_index,
        data_interval_start=event.data_interval_start,
        data_interval_end=event.data_interval_end,
    )


def _object(text: str | None) -> str:
    return text if text and text != "null" else "{}"
