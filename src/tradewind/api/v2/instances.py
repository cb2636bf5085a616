"""Task instances: listing them, their tries, and what they wait for."""

from enum import StrEnum
from typing import Annotated

from fastapi import Depends

from tradewind.api.fields import Seconds, Whole
from tradewind.api.filters import Batch, Filter, Sieve, among, fields, one, open_span, search, span
from tradewind.api.replies import Reply, of_user
from tradewind.api.routing import Routes, Seen, one_or_all
from tradewind.api.v2.common import MAPPED, RUN, TASK, V2, At
from tradewind.api.v2.instance_replies import TaskInstance, TaskInstances, all_of, instance_of
from tradewind.model.access import Right
from tradewind.model.errors import NotFound
from tradewind.model.query import Query, Test
from tradewind.model.states import FINISHED_STATES, TaskState
from tradewind.operations import dags
from tradewind.operations.browsing import instances
from tradewind.operations.why import why

# A task that waits for a person is `deferred` here.
_STATES = {each.value: each for each in TaskState} | {
    **dict.fromkeys(("none", "no_status")),
    "awaiting_input": TaskState.DEFERRED,
}
StateName = StrEnum("StateName", list(_STATES))  # type: ignore[misc]

routes = Routes(V2, "Task instances")


def in_state(field: str) -> Filter:
    return among("state", field, StateName | None, lambda name: [_STATES.get(name)])


_FILTERS: list[Filter | list[Filter]] = [
    *map(span, ("run_after", "logical_date", "updated_at")),
    *map(open_span, ("start_date", "end_date")),
    span("duration", kind=Seconds),
    one("task_group_id", "group"),
    search("task_display_name", "display_name"),
    *map(search, ("dag_id", "run_id")),
    in_state("states"),
    *map(among, ("pool", "queue", "executor")),
    search("pool_name", "pool"),
    search("queue_name", "queue"),
    among("operator"),
    search("operator_name", "operator"),
    among("version_number", "version", Whole),
    among("try_number", kind=Whole),
    among("map_index", kind=Whole),
    search("rendered_map_index", "label"),
]
_ORDERS = fields(
    *("state", "duration", "start_date", "end_date", "map_index", "try_number", "logical_date"),
    *("run_after", "data_interval_start", "data_interval_end", "operator", "task_id"),
    id="run",
    rendered_map_index="label",
)
_INSTANCES = Sieve(*_FILTERS, one("task_id"), orders=_ORDERS, has_cursor=True)
_OF_ONE_TASK = Sieve(*_FILTERS, orders=_ORDERS, has_cursor=True)
InstancesBatchBody = _INSTANCES.as_body(
    "InstancesBatchBody",
    *("run_after_", "logical_date_", "start_date_", "end_date_", "duration_", "state", "executor"),
    pool=among("pool"),
    queue=among("queue"),
    dag_ids=among("dag_id"),
    dag_run_ids=among("run_id"),
    task_ids=among("task_id"),
)


class Dependency(Reply):
    name: str
    reason: str


class Dependencies(Reply):
    dependencies: list[Dependency]


@routes.get(RUN + "/taskInstances", Right.READ)
def get_task_instances(
    view: Seen, dag_id: str, dag_run_id: str, query: Annotated[Query, Depends(_INSTANCES)]
) -> TaskInstances:
    """`~` stands for every DAG, or every run."""
    found = instances.page(view, one_or_all(dag_id), one_or_all(dag_run_id), query)
    return TaskInstances(
        task_instances=[instance_of(view, each) for each in found.items],
        total_entries=found.total,
        total_entries_limit=found.total_limit,
        next_cursor=found.next_cursor,
        previous_cursor=found.previous_cursor,
    )


@routes.post(RUN + "/taskInstances/list", Right.READ)
def get_task_instances_batch(
    view: Seen,
    dag_id: str,
    dag_run_id: str,
    body: InstancesBatchBody,  # type: ignore[valid-type]
) -> TaskInstances:
    return get_task_instances(view, dag_id, dag_run_id, Batch.query(body))


@routes.get(TASK + "/listMapped", Right.READ)
def get_mapped_task_instances(
    view: Seen,
    dag_id: str,
    dag_run_id: str,
    task_id: str,
    query: Annotated[Query, Depends(_OF_ONE_TASK)],
) -> TaskInstances:
    query = query.having(task_id=task_id).where("map_index", Test.GTE, 0)
    found = get_task_instances(view, dag_id, dag_run_id, query)
    if not found.total_entries and not dags.task_of(view.dag(dag_id).spec, task_id).map_length:
        raise NotFound(f"Task {task_id!r} is not mapped.")
    return found


@routes.get(MAPPED, Right.READ, name="get_mapped_task_instance")
@routes.get(TASK, Right.READ)
def get_task_instance(view: Seen, place: At) -> TaskInstance:
    return instance_of(view, instances.get(view, place))


@routes.get(MAPPED + "/tries", Right.READ, name="get_mapped_task_instance_tries")
@routes.get(TASK + "/tries", Right.READ)
def get_task_instance_tries(view: Seen, place: At) -> TaskInstances:
    return all_of(view, instances.tries(view, place))


@routes.get(
    MAPPED + "/tries/{task_try_number}", Right.READ, name="get_mapped_task_instance_try_details"
)
@routes.get(TASK + "/tries/{task_try_number}", Right.READ)
def get_task_instance_try_details(view: Seen, place: At, task_try_number: Whole) -> TaskInstance:
    return instance_of(view, instances.of_try(view, place, task_try_number))


@routes.get(
    MAPPED + "/dependencies", Right.READ, name="get_task_instance_dependencies_by_map_index"
)
@routes.get(TASK + "/dependencies", Right.READ)
def get_task_instance_dependencies(view: Seen, place: At) -> Dependencies:
    """The root causes that `why` finds, for a task that has yet to run."""
    state = instances.get(view, place).state
    if state in FINISHED_STATES or state is TaskState.RUNNING:
        return Dependencies(dependencies=[])
    roots = (root for reason in why(view.database, *place) for root in reason.roots())
    said = [(root.cause, f"{root.text} {root.cure or ''}".strip()) for root in roots]
    return Dependencies(
        dependencies=[Dependency(name=cause, reason=of_user(text)) for cause, text in said]
    )
