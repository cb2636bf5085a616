"""DAGs."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import fastapi
from fastapi import Depends, Request

from tradewind.api.fields import Body, Mask, Text
from tradewind.api.filters import (
    Filter,
    Sieve,
    among,
    constant,
    fields,
    one,
    open_span,
    pattern,
    search,
    switch,
)
from tradewind.api.replies import Reply
from tradewind.api.routing import Routes, Seen
from tradewind.api.v2.common import DAG, V2
from tradewind.api.v2.dag_replies import Dag, DagDetails, dag_of, details_of
from tradewind.model.access import Right
from tradewind.model.errors import TradewindError
from tradewind.model.query import Criterion, Query, Test
from tradewind.model.states import RunState
from tradewind.operations import callers, deleting, pausing
from tradewind.operations import dags as dag_operations
from tradewind.operations.browsing import dags
from tradewind.operations.browsing.view import View

_TIMETABLES = {
    "NullTimetable": "Never",
    "OnceTimetable": "Once",
    "ContinuousTimetable": "Continuous",
    "CronDataIntervalTimetable": "CronInterval",
    "CronTriggerTimetable": "CronTrigger",
    "DeltaDataIntervalTimetable": "DeltaInterval",
    "DeltaTriggerTimetable": "DeltaTrigger",
    "EventsTimetable": "Events",
    "AssetTriggeredTimetable": "Assets",
    "AssetOrTimeSchedule": "AssetsOrTime",
}

routes = Routes(V2, "DAGs")


class _DagSieve(Sieve):
    def query(self, limit: int, *more: Any, **values: Any) -> Query:
        needs_all = values.pop("tags_match_mode", None) == "all"
        each_of = values.pop("tags", None) or () if needs_all else ()
        query = super().query(limit, *more, **values)
        return replace(
            query, criteria=(*query.criteria, *(Criterion("tags", Test.IS, t) for t in each_of))
        )


_DAGS = _DagSieve(
    among("tags"),
    Filter("tags_match_mode", Literal["any", "all"], lambda _: []),
    among("owners", test=Test.CONTAINS),
    search("dag_id"),
    search("dag_display_name", "display_name"),
    switch("exclude_stale", Criterion("is_stale", Test.IS, False)),
    one("paused", "is_paused", bool),
    one("has_import_errors", kind=bool),
    one("last_dag_run_state", "last_run_state", RunState),
    one("has_asset_schedule", "awaits_assets", bool),
    pattern("asset_dependency", "awaited"),
    open_span("dag_run_start_date", "run.start_date"),
    open_span("dag_run_end_date", "run.end_date"),
    among("dag_run_state", "run.state", RunState),
    among("timetable_type", "schedule_kind", to=lambda name: [_TIMETABLES.get(name, name)]),
    one("bundle_name"),
    one("bundle_version"),
    constant("is_favorite", False, "dag_id", bool),
    orders=fields(
        *("dag_id", "last_run_state", "last_run_start_date"),
        dag_display_name="display_name",
        next_dagrun="next_logical_date",
        state="last_run_state",
        start_date="last_run_start_date",
    ),
)
_TAGS = Sieve(search("tag_name", "name"), orders=fields("name"))


class DagBody(Body):
    is_paused: bool


class Dags(Reply):
    dags: list[Dag]
    total_entries: int


class DagTags(Reply):
    tags: list[str]
    total_entries: int


class StateCount(Reply):
    state: RunState
    count: int


class DagStat(Reply):
    dag_id: str
    dag_display_name: str
    stats: list[StateCount]


class DagStats(Reply):
    dags: list[DagStat]
    total_entries: int


@routes.get("/dags", Right.READ)
def get_dags(view: Seen, query: Annotated[Query, Depends(_DAGS)]) -> Dags:
    found = dags.page(view, query)
    return Dags(dags=list(map(dag_of, found.items)), total_entries=found.total)


@routes.patch("/dags", Right.EDIT)
def patch_dags(
    view: Seen,
    body: DagBody,
    query: Annotated[Query, Depends(_DAGS)],
    request: Request,
    update_mask: Mask = None,
) -> Dags:
    """Pause or unpause all that fit, and give a page of them. For all, `dag_id_pattern=~`."""
    body.changes(update_mask)  # only to refuse a mask that names no field
    if not any(map(request.query_params.get, ("dag_id_pattern", "dag_id_prefix_pattern"))):
        raise TradewindError("Give dag_id_pattern. For every DAG, that is `~`.")
    fitting = dags.page(view, replace(query, limit=None, offset=0), Right.EDIT).items
    _set_paused(view, [dag for dag in fitting if not dag.is_stale], body.is_paused)
    shown = [dag.standing.dag_id for dag in fitting[query.offset :][: query.limit]]
    changed = dags.page(view, Query(order=query.order).where("dag_id", Test.IN, shown))
    return Dags(dags=list(map(dag_of, changed.items)), total_entries=len(fitting))


@routes.get(DAG, Right.READ)
def get_dag(view: Seen, dag_id: str) -> Dag:
    return dag_of(dags.get(view, dag_id))


@routes.get(DAG + "/details", Right.READ)
def get_dag_details(view: Seen, dag_id: str) -> DagDetails:
    return details_of(dags.get(view, dag_id), pausing.running(view.database, dag_id))


@routes.patch(DAG, Right.EDIT)
def patch_dag(view: Seen, dag_id: str, body: DagBody, update_mask: Mask = None) -> Dag:
    body.changes(update_mask)  # only to refuse a mask that names no field
    view.dag(dag_id, Right.EDIT)
    _set_paused(view, [dags.get(view, dag_id)], body.is_paused)
    return get_dag(view, dag_id)


@routes.delete(DAG, Right.DELETE)
def delete_dag(view: Seen, dag_id: str) -> None:
    """Delete its runs. If a file still defines it, it stays listed, and is paused."""
    view.dag(dag_id, Right.DELETE)
    deleting.delete(view.database, dag_id)


@routes.get("/dagTags", Right.READ)
def get_dag_tags(view: Seen, query: Annotated[Query, Depends(_TAGS)]) -> DagTags:
    found = dags.tags(view, query)
    return DagTags(tags=list(found.items), total_entries=found.total)


@routes.get("/dagStats", Right.READ)
def get_dag_stats(
    view: Seen, dag_ids: Annotated[list[Text] | None, fastapi.Query()] = None
) -> DagStats:
    found = [
        DagStat(
            dag_id=dag_id,
            dag_display_name=view.display_name(dag_id),
            stats=[StateCount(state=state, count=count) for state, count in counts.items()],
        )
        for dag_id, counts in dags.run_counts(view, set(dag_ids or ())).items()
    ]
    return DagStats(dags=found, total_entries=len(found))


def _set_paused(view: View, chosen: list[dags.Dag], is_paused: bool) -> None:
    if not (dag_ids := [d.standing.dag_id for d in chosen if d.standing.is_paused != is_paused]):
        return
    stored = [dag_operations.find(view.database, dag_id) for dag_id in dag_ids]
    if is_paused:
        pausing.pause(view.database, dag_ids)
        return
    if len(stored) == 1 and (due := len(pausing.backlog(view.database, stored[0]).due)) > 1:
        callers.warn(f"The DAG now catches up on {due:,} scheduled runs.")
    pausing.unpause(view.database, stored)
