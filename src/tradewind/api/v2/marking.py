"""Setting the state, or the note, of runs and task instances."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Literal, NamedTuple

from fastapi import Depends
from pydantic import BeforeValidator

from tradewind.api.fields import Body, Mask, Note, Text, Whole
from tradewind.api.routing import ALL, Routes, Seen
from tradewind.api.v2 import bulk
from tradewind.api.v2.common import DAG, MAPPED, RUN, TASK, V2
from tradewind.api.v2.instance_replies import TaskInstances, all_of
from tradewind.api.v2.runs import Run, delete_dag_run, get_dag_run
from tradewind.model.access import Right
from tradewind.model.errors import Clash, NotFound, TradewindError
from tradewind.model.query import Query, Test
from tradewind.model.states import RunState, TaskState
from tradewind.operations import callers, repairs
from tradewind.operations.browsing import instances, repairing, runs
from tradewind.operations.browsing.instances import Instance
from tradewind.operations.browsing.view import View
from tradewind.operations.choosing import Choice

_GROUP = RUN + "/taskGroupInstances/{group_id}"
_IN_ANY_CASE = BeforeValidator(lambda given: given.lower() if isinstance(given, str) else given)

routes = Routes(V2, "Marking")


class MarkRunBody(Body):
    state: Literal["queued", "success", "failed"] | None = None
    note: Note | None = None


class RunInBulk(MarkRunBody):
    dag_run_id: Text
    dag_id: Text | None = None

    def names(self, in_path: str) -> tuple[str, str]:
        return _either(self.dag_id, in_path, "dag_id"), self.dag_run_id


class MarkTasksBody(Body):
    new_state: Annotated[Literal["success", "failed", "skipped"], _IN_ANY_CASE] | None = None
    note: Note | None = None
    include_upstream: bool = False
    include_downstream: bool = False
    include_future: bool = False
    include_past: bool = False


class TaskInBulk(MarkTasksBody):
    task_id: Text
    map_index: Whole | None = None
    dag_id: Text | None = None
    dag_run_id: Text | None = None


class Target(NamedTuple):
    dag_id: str
    run_id: str
    task_ids: tuple[str, ...]
    map_index: int | None = None  # None for all

    def instances(self, view: View) -> Sequence[Instance]:
        runs.find(view, self.dag_id, self.run_id, Right.EDIT)
        wanted = Query().where("task_id", Test.IN, self.task_ids).having(map_index=self.map_index)
        if not (found := instances.page(view, self.dag_id, self.run_id, wanted).items):
            raise NotFound(f"Run {self.run_id!r} has no such instance of {self.task_ids[0]!r}.")
        return found


async def _task(
    dag_id: str, dag_run_id: str, task_id: str, map_index: Whole | None = None
) -> Target:
    return Target(dag_id, dag_run_id, (task_id,), map_index)


def _group(view: Seen, dag_id: str, dag_run_id: str, group_id: str) -> Target:
    return Target(dag_id, dag_run_id, tuple(instances.tasks_in(view, dag_id, group_id)))


OneTask = Annotated[Target, Depends(_task)]
OneGroup = Annotated[Target, Depends(_group)]


@routes.patch(RUN, Right.EDIT)
def patch_dag_run(
    view: Seen, dag_id: str, dag_run_id: str, body: MarkRunBody, update_mask: Mask = None
) -> Run:
    run, changes = runs.find(view, dag_id, dag_run_id, Right.EDIT), body.changes(update_mask)
    if changes.get("state") == RunState.QUEUED:
        repairing.carry_out(view, repairing.plan_resume(run))
    elif state := changes.get("state"):
        repairing.carry_out(view, repairs.plan_mark_run(view.database, run, RunState(state)))
    if "note" in changes:
        runs.set_note(view, run, body.note or "")
    return get_dag_run(view, dag_id, dag_run_id)


@routes.patch(DAG + "/dagRuns", Right.EDIT)
def bulk_dag_runs(view: Seen, dag_id: str, body: bulk.Bulk[RunInBulk]) -> bulk.Outcomes:
    return bulk.carry_out(body, _Runs(view, dag_id))


@routes.patch(MAPPED, Right.EDIT, name="patch_task_instance_by_map_index")
@routes.patch(TASK, Right.EDIT)
def patch_task_instance(
    view: Seen, target: OneTask, body: MarkTasksBody, update_mask: Mask = None
) -> TaskInstances:
    """A success lets the tasks below it that have failed run again."""
    return mark(view, target, body, update_mask)


@routes.patch(MAPPED + "/dry_run", Right.EDIT, name="patch_task_instance_dry_run_by_map_index")
@routes.patch(TASK + "/dry_run", Right.EDIT)
def patch_task_instance_dry_run(
    view: Seen, target: OneTask, body: MarkTasksBody, update_mask: Mask = None
) -> TaskInstances:
    return mark(view, target, body, update_mask, is_dry=True)


@routes.patch(_GROUP, Right.EDIT)
def patch_task_group_instances(
    view: Seen, target: OneGroup, body: MarkTasksBody, update_mask: Mask = None
) -> TaskInstances:
    return mark(view, target, body, update_mask)


@routes.patch(_GROUP + "/dry_run", Right.EDIT)
def patch_task_group_instances_dry_run(
    view: Seen, target: OneGroup, body: MarkTasksBody
) -> TaskInstances:
    return mark(view, target, body, None, is_dry=True)


@routes.patch(RUN + "/taskInstances", Right.EDIT)
def bulk_task_instances(
    view: Seen, dag_id: str, dag_run_id: str, body: bulk.Bulk[TaskInBulk]
) -> bulk.Outcomes:
    return bulk.carry_out(body, _Tasks(view, dag_id, dag_run_id))


def mark(
    view: View,
    target: Target,
    body: MarkTasksBody,
    mask: Sequence[str] | None,
    *,
    is_dry: bool = False,
) -> TaskInstances:
    keys, changes = [each.key for each in target.instances(view)], body.changes(mask)
    if state := changes.get("new_state"):
        plan = _plan(view, target, body, TaskState(state))
        keys = [task.key for task in plan.tasks("marked") if task.state != state]
        if not (keys or is_dry):
            raise Clash(f"Task {target.task_ids[0]!r} is already {state}.")
        if not is_dry:
            repairing.carry_out(view, plan)
    if "note" in changes and not is_dry:
        instances.set_notes(view, keys, body.note or "")
    return all_of(view, instances.of_keys(view, keys))


def _plan(view: View, target: Target, body: MarkTasksBody, state: TaskState) -> repairs.Plan:
    run = runs.find(view, target.dag_id, target.run_id, Right.EDIT)
    choice = Choice(
        task_ids=target.task_ids,
        map_indexes=() if target.map_index is None else (target.map_index,),
        upstream=body.include_upstream,
        downstream=body.include_downstream,
    )
    past, future = body.include_past, body.include_future
    if (past or future) and not run.logical_date:
        callers.warn("The run has no logical date, so none is before or after it.")
        past = future = False
    others = repairing.runs_around(view, run, past=past, future=future)
    return repairing.plan_mark(view, run, others, choice, state)


def _either(given: str | None, in_path: str, what: str) -> str:
    if in_path == ALL and given is None:
        raise TradewindError(f"With `~` in the path, each entity must give its {what}.")
    if in_path != ALL and given not in (None, in_path):
        raise TradewindError(f"The {what} {given!r} is not that in the path. Put `~` there.")
    return in_path if given is None else given


class _Runs:
    def __init__(self, view: View, dag_id: str) -> None:
        self._view, self._dag_id = view, dag_id

    def name_of(self, entity: RunInBulk | str) -> str:
        return ".".join(self._names(entity))

    def exists(self, entity: RunInBulk | str) -> bool:
        with suppress(NotFound):
            return bool(runs.find(self._view, *self._names(entity), Right.EDIT))
        return False

    def put(self, entity: RunInBulk) -> None:
        raise TradewindError("Runs are not created in bulk. Trigger each, or make a backfill.")

    def update(self, entity: RunInBulk, mask: Sequence[str] | None) -> None:
        patch_dag_run(self._view, *self._names(entity), entity, list(mask or ()))

    def delete(self, entity: RunInBulk | str) -> None:
        delete_dag_run(self._view, *self._names(entity))

    def _names(self, entity: RunInBulk | str) -> tuple[str, str]:
        if isinstance(entity, str):
            return _either(None, self._dag_id, "dag_id"), entity
        return entity.names(self._dag_id)


class _Tasks:
    def __init__(self, view: View, dag_id: str, run_id: str) -> None:
        self._view, self._dag_id, self._run_id = view, dag_id, run_id

    def name_of(self, entity: TaskInBulk | str) -> str:
        dag_id, run_id, (task_id,), index = self._target(entity)
        return f"{dag_id}.{run_id}.{task_id}[{-1 if index is None else index}]"

    def exists(self, entity: TaskInBulk | str) -> bool:
        with suppress(NotFound):
            return bool(self._target(entity).instances(self._view))
        return False

    def put(self, entity: TaskInBulk) -> None:
        raise TradewindError("Task instances are made by their runs. Trigger or clear one.")

    def update(self, entity: TaskInBulk, mask: Sequence[str] | None) -> None:
        mark(self._view, self._target(entity), entity, mask)

    def delete(self, entity: TaskInBulk | str) -> None:
        raise TradewindError("A task instance cannot be deleted. Clear it, or delete its run.")

    def _target(self, entity: TaskInBulk | str) -> Target:
        dag_id, run_id, task_id, index = (
            (None, None, entity, None)
            if isinstance(entity, str)
            else (entity.dag_id, entity.dag_run_id, entity.task_id, entity.map_index)
        )
        names = _either(dag_id, self._dag_id, "dag_id"), _either(run_id, self._run_id, "dag_run_id")
        return Target(*names, (task_id,), index)
