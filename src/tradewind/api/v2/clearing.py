"""Clearing runs and task instances, so that they run again."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field, model_validator

from tradewind.api.fields import (
    MOST_VALUES,
    Body,
    Moment,
    Note,
    Partition,
    Text,
    Whole,
)
from tradewind.api.replies import Reply
from tradewind.api.routing import Routes, Seen
from tradewind.api.v2.common import DAG, RUN, V2
from tradewind.api.v2.instance_replies import TaskInstances, all_of
from tradewind.api.v2.marking import RunInBulk
from tradewind.api.v2.runs import Run, Runs, get_dag_run
from tradewind.model.access import Right
from tradewind.model.errors import Clash, TradewindError
from tradewind.model.records import RunRecord
from tradewind.model.selection import Only
from tradewind.operations import callers, repairs
from tradewind.operations.browsing import instances, repairing, runs
from tradewind.operations.browsing.view import View
from tradewind.operations.choosing import Choice
from tradewind.operations.repairs import Plan

routes = Routes(V2, "Clearing")


class ClearRunBody(Body):
    dry_run: bool = True
    only_failed: bool = False
    only_new: bool = False
    run_on_latest_version: bool | None = None
    note: Note | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.only_failed and self.only_new:
            raise ValueError("give only_failed or only_new, not both")
        return self


class ClearRunsBody(ClearRunBody):
    dag_runs: list[RunInBulk] = Field(max_length=MOST_VALUES)
    partition_key: Partition = None
    partition_date_start: Partition = None
    partition_date_end: Partition = None


class ClearTasksBody(Body):
    dry_run: bool = True
    start_date: Moment | None = None
    end_date: Moment | None = None
    only_failed: bool = True
    only_running: bool = False
    reset_dag_runs: bool = True
    task_ids: list[Text | tuple[Text, Whole]] | None = Field(
        None, min_length=1, max_length=MOST_VALUES
    )
    dag_run_id: Text | None = None
    include_upstream: bool = False
    include_downstream: bool = False
    include_future: bool = False
    include_past: bool = False
    run_on_latest_version: bool | None = None
    prevent_running_task: bool = False
    note: Note | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.only_failed and self.only_running:
            raise ValueError("only_running needs only_failed to be false")
        if self.dag_run_id is not None and (self.start_date or self.end_date):
            raise ValueError("give dag_run_id or dates, not both")
        return self


class NewTask(Reply):
    task_id: str
    task_display_name: str


class NewTasks(Reply):
    task_instances: list[NewTask]
    total_entries: int


@routes.post(RUN + "/clear", Right.EDIT)
def clear_dag_run(
    view: Seen, dag_id: str, dag_run_id: str, body: ClearRunBody
) -> Run | TaskInstances | NewTasks:
    """Unless `dry_run` is false, it only tells what would be cleared."""
    found = _clear_runs(view, [runs.find(view, dag_id, dag_run_id, Right.EDIT)], body)
    return found or get_dag_run(view, dag_id, dag_run_id)


@routes.post(DAG + "/clearDagRuns", Right.EDIT)
def clear_dag_runs(view: Seen, dag_id: str, body: ClearRunsBody) -> Runs | TaskInstances | NewTasks:
    if any(each.state or each.note for each in body.dag_runs):
        raise TradewindError("Here a run takes only dag_id and dag_run_id.")
    names = dict.fromkeys(each.names(dag_id) for each in body.dag_runs)
    found = _clear_runs(view, [runs.find(view, *each, Right.EDIT) for each in names], body)
    return found or Runs(
        dag_runs=[get_dag_run(view, *each) for each in names], total_entries=len(names)
    )


@routes.post(DAG + "/clearTaskInstances", Right.EDIT)
def post_clear_task_instances(view: Seen, dag_id: str, body: ClearTasksBody) -> TaskInstances:
    """By default, it only tells what would be cleared, and that only of failed tasks."""
    return clear_tasks(view, dag_id, body, follow_markers=True)


def clear_tasks(
    view: View, dag_id: str, body: ClearTasksBody, *, follow_markers: bool
) -> TaskInstances:
    view.dag(dag_id, Right.EDIT)
    if not body.reset_dag_runs:
        callers.warn("A run that has a cleared task always goes on, whatever reset_dag_runs.")
    chosen = _runs_meant(view, dag_id, body)
    on_latest = body.run_on_latest_version
    _warn_if_unpinned(on_latest, chosen)
    plan = repairing.plan_clear(
        view, chosen, *_choices(body), follow_markers=follow_markers, on_latest=on_latest
    )
    cleared = plan.tasks("cleared")
    if body.prevent_running_task and (busy := [task for task in cleared if task.attempt]):
        raise Clash(f"Task {busy[0].task_id!r} is running. Wait, or drop prevent_running_task.")
    keys = [task.key for task in cleared]
    if not body.dry_run:
        repairing.carry_out(view, plan)
        if body.note is not None:
            instances.set_notes(view, keys, body.note)
    return all_of(view, instances.of_keys(view, keys))


def _clear_runs(
    view: View, chosen: Sequence[RunRecord], body: ClearRunBody
) -> TaskInstances | NewTasks | None:
    """Gives what a dry run would do."""
    on_latest = body.run_on_latest_version
    _warn_if_unpinned(on_latest, chosen)
    if body.only_new:
        plan = repairing.plan_new_tasks(view, chosen)
    else:
        plan = repairing.plan_clear(
            view,
            chosen,
            Choice(only=Only.FAILED if body.only_failed else None),
            on_latest=on_latest,
        )
    if body.dry_run and body.only_new:
        return _new_tasks(view, plan)
    if body.dry_run:
        return all_of(view, instances.of_keys(view, (task.key for task in plan.tasks("cleared"))))
    repairing.carry_out(view, plan)
    for run in chosen if body.note is not None else ():
        runs.set_note(view, run, body.note or "")
    return None


def _warn_if_unpinned(on_latest: bool | None, chosen: Sequence[RunRecord]) -> None:
    if on_latest is False and not all(run.bundle_version for run in chosen):
        callers.warn(
            "A run that is pinned to no commit runs on the DAG's latest version, whatever "
            "run_on_latest_version."
        )


def _new_tasks(view: View, plan: Plan) -> NewTasks:
    specs = (view.dag(t.run.dag_id).tasks[t.task.task_id] for t in plan.touches if t.task)
    found = [
        NewTask(task_id=s.task_id, task_display_name=s.display_name or s.task_id) for s in specs
    ]
    return NewTasks(task_instances=found, total_entries=len(found))


def _runs_meant(view: View, dag_id: str, body: ClearTasksBody) -> list[RunRecord]:
    past, future = body.include_past, body.include_future
    if body.dag_run_id is not None:
        run = runs.find(view, dag_id, body.dag_run_id, Right.EDIT)
        return repairing.runs_around(view, run, past=past, future=future)
    first, last = None if past else body.start_date, None if future else body.end_date
    return repairs.runs_between(view.database, dag_id, first, last)


def _choices(body: ClearTasksBody) -> list[Choice]:
    only = Only.FAILED if body.only_failed else Only.RUNNING if body.only_running else None
    like = Choice(
        upstream=body.include_upstream,
        downstream=body.include_downstream,
        with_teardowns=body.include_upstream or body.include_downstream,
        only=only,
    )
    if body.task_ids is None:
        return [like]
    return repairing.choices_of(
        [(t, None) if isinstance(t, str) else t for t in body.task_ids], like
    )
