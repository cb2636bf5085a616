"""Runs: listing, triggering, deleting, and waiting for one."""

from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any

import fastapi
import msgspec
from anyio import to_thread
from fastapi import Depends, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from tradewind.api.fields import Body, Moment, Note, Partition, Seconds, Text, Whole
from tradewind.api.filters import Batch, Sieve, among, fields, one, open_span, pattern, search, span
from tradewind.api.replies import Reply, of_stored, of_user
from tradewind.api.routing import Routes, Seen, one_or_all
from tradewind.api.site import Here
from tradewind.api.v2.common import DAG, RUN, V2, DagVersion, duration, version_of
from tradewind.model.access import Right
from tradewind.model.errors import TradewindError
from tradewind.model.query import Page, Query, Test
from tradewind.model.schedule import Interval
from tradewind.model.states import RunState, RunType
from tradewind.operations import deleting, triggering
from tradewind.operations.browsing import runs, xcoms
from tradewind.operations.browsing.view import View

_SHORTEST_INTERVAL = 0.1
_CAUSES = {RunType.SCHEDULED: "timetable", RunType.BACKFILL: "backfill", RunType.MANUAL: "test"}

_AIRFLOWS_TYPES = "operator_triggered", "asset_materialization"  # such runs are manual here
RunTypeName = StrEnum("RunTypeName", [*(each.value for each in RunType), *_AIRFLOWS_TYPES])  # type: ignore[misc]

routes = Routes(V2, "Runs")


def _stored_types(name: str) -> list[RunType]:
    by_assets = [RunType.ASSET_TRIGGERED, RunType.DATASET_TRIGGERED]
    return by_assets if name in by_assets else [each for each in RunType if each == name]


_RUNS = Sieve(
    *map(span, ("run_after", "logical_date", "updated_at")),
    *map(open_span, ("start_date", "end_date")),
    span("duration", kind=Seconds),
    one("conf_contains", "conf_text", test=Test.CONTAINS, to=lambda text: [text]),
    among("run_type", kind=RunTypeName, to=_stored_types),
    among("state", kind=RunState),
    among("dag_version", "version", Whole),
    *map(search, ("run_id", "dag_id", "triggering_user_name")),
    pattern("consuming_asset_pattern", "consumed_asset"),
    one("bundle_version"),
    search("partition_key", "partition"),
    one("partition_date_gte", "partition"),
    one("partition_date_lte", "partition"),
    orders=fields(
        *("id", "state", "dag_id", "run_id", "logical_date", "run_after", "start_date", "end_date"),
        *("updated_at", "duration"),
        dag_run_id="run_id",
        conf="conf_text",
        partition_date=None,
    ),
    has_cursor=True,
)
RunsBatchBody = _RUNS.as_body(
    "RunsBatchBody",
    *("run_after_", "logical_date_", "start_date_", "end_date_", "duration_", "conf_contains"),
    dag_ids=among("dag_id"),
    states=among("state", kind=RunState | None),
)


class TriggerBody(Body):
    dag_run_id: Text | None = None
    logical_date: Moment | None = None
    data_interval_start: Moment | None = None
    data_interval_end: Moment | None = None
    run_after: Moment | None = None
    conf: dict[str, Any] | None = None
    note: Note | None = None
    partition_key: Partition = None


class Run(Reply, kw_only=True):
    dag_run_id: str
    dag_id: str
    dag_display_name: str
    logical_date: datetime | None
    queued_at: datetime | None
    start_date: datetime | None
    end_date: datetime | None
    duration: float | None
    data_interval_start: datetime | None
    data_interval_end: datetime | None
    run_after: datetime
    run_type: RunType
    state: RunState
    triggered_by: str
    triggering_user_name: str | None
    conf: dict[str, Any]
    note: str | None
    dag_versions: list[DagVersion]
    bundle_version: str | None
    last_scheduling_decision: None = None
    partition_key: None = None
    partition_date: None = None


class Runs(Reply):
    dag_runs: list[Run]
    total_entries: int
    total_entries_limit: int | None = None
    next_cursor: str | None = None
    previous_cursor: str | None = None


@routes.get(DAG + "/dagRuns", Right.READ)
def get_dag_runs(view: Seen, dag_id: str, query: Annotated[Query, Depends(_RUNS)]) -> Runs:
    """`~` stands for every DAG."""
    return _runs_of(view, runs.page(view, one_or_all(dag_id), query))


@routes.post(DAG + "/dagRuns/list", Right.READ)
def get_list_dag_runs_batch(view: Seen, dag_id: str, body: RunsBatchBody) -> Runs:  # type: ignore[valid-type]
    return get_dag_runs(view, dag_id, Batch.query(body))


@routes.get(RUN, Right.READ)
def get_dag_run(view: Seen, dag_id: str, dag_run_id: str) -> Run:
    return run_of(view, runs.get(view, dag_id, dag_run_id))


@routes.post(DAG + "/dagRuns", Right.TRIGGER)
def trigger_dag_run(view: Seen, dag_id: str, body: TriggerBody) -> Run:
    """With a `dag_run_id`, a request that is sent twice makes one run, and gets 409."""
    view.dag(dag_id, Right.TRIGGER)
    start, end = body.data_interval_start, body.data_interval_end
    if (start is None) != (end is None):
        raise TradewindError("Give both data_interval_start and data_interval_end, or neither.")
    run = triggering.trigger(
        view.database,
        dag_id,
        conf=body.conf or {},
        logical_date=body.logical_date,
        run_id=body.dag_run_id or None,
        whole_seconds=False,
        run_after=body.run_after,
        interval=Interval(start, end) if start and end else None,
    )
    if body.note:
        runs.set_note(view, run, body.note)
    # As it was created. It may have begun since, but scripts check for `queued`.
    unbegun = msgspec.structs.replace(run, state=RunState.QUEUED, start_date=None, end_date=None)
    return run_of(view, runs.Run(**msgspec.structs.asdict(unbegun), note=body.note or None))


@routes.delete(RUN, Right.DELETE_RUNS)
def delete_dag_run(view: Seen, dag_id: str, dag_run_id: str) -> None:
    deleting.delete_run(view.database, runs.find(view, dag_id, dag_run_id, Right.DELETE_RUNS))


@routes.get(RUN + "/wait", Right.READ, also_gives=["application/x-ndjson"])
def wait_dag_run_until_finished(
    site: Here,
    view: Seen,
    request: Request,
    dag_id: str,
    dag_run_id: str,
    interval: Annotated[Seconds, Field(gt=0), fastapi.Query(description="Seconds between lines.")],
    result: Annotated[
        list[Text] | None, fastapi.Query(description="Tasks whose results to give.")
    ] = None,
) -> Response:
    """A line of JSON with the run's state at each interval, until it has ended."""
    runs.find(view, dag_id, dag_run_id)

    def look(now: View) -> tuple[bytes, bool]:
        run = runs.find(now, dag_id, dag_run_id)
        line: dict[str, Any] = {"state": run.state}
        if run.end_date and result:
            line["results"] = of_user(xcoms.results(now, run, result))
        return msgspec.json.encode(line) + b"\n", run.end_date is not None

    async def lines() -> AsyncIterator[bytes]:
        with suppress(TradewindError):  # the run is gone, or the right to see it
            while True:
                line, is_last = await to_thread.run_sync(
                    look, (await site.gate.admit(request)).view
                )
                yield line
                if is_last or await site.stops_within(max(interval, _SHORTEST_INTERVAL)):
                    return

    return StreamingResponse(lines(), media_type="application/x-ndjson")


def run_of(view: View, run: runs.Run) -> Run:
    entry = view.entry(run.dag_id)
    versions = entry.versions_of(run, run.queued_at, run.end_date) if entry else []
    return Run(
        dag_run_id=run.run_id,
        dag_id=run.dag_id,
        dag_display_name=view.display_name(run.dag_id),
        logical_date=run.logical_date,
        queued_at=run.queued_at,
        start_date=run.start_date,
        end_date=run.end_date,
        duration=duration(run.start_date, run.end_date),
        data_interval_start=run.data_interval_start,
        data_interval_end=run.data_interval_end,
        run_after=run.run_after,
        run_type=RunType.ASSET_TRIGGERED
        if run.run_type is RunType.DATASET_TRIGGERED
        else run.run_type,
        state=run.state,
        triggered_by=run.triggered_by or _CAUSES.get(run.run_type, "asset"),
        triggering_user_name=run.triggering_user_name,
        bundle_version=run.bundle_version,
        conf=of_stored(run.conf),
        note=run.note,
        dag_versions=[version_of(entry, each) for each in versions if entry],
    )


def _runs_of(view: View, found: Page[runs.Run]) -> Runs:
    return Runs(
        dag_runs=[run_of(view, run) for run in found.items],
        total_entries=found.total,
        total_entries_limit=found.total_limit,
        next_cursor=found.next_cursor,
        previous_cursor=found.previous_cursor,
    )
