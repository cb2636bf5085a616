"""Repairs that reach from one run to those before or after it, within what a person may edit."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from tradewind.config import settings
from tradewind.model.access import Right
from tradewind.model.errors import NotFound, TradewindError
from tradewind.model.events import ClearRun
from tradewind.model.records import RunRecord
from tradewind.model.selection import Selection
from tradewind.model.states import TaskState
from tradewind.operations import repairs
from tradewind.operations import runs as run_operations
from tradewind.operations.browsing.view import View
from tradewind.operations.choosing import Choice
from tradewind.operations.repairs import Plan
from tradewind.store import runs

_TIME_TO_REPORT = 2.0


def runs_around(view: View, run: RunRecord, *, past: bool, future: bool) -> list[RunRecord]:
    if not (past or future):
        return [run]
    if not (date := run.logical_date):
        raise TradewindError(
            f"Run {run.run_id!r} has no logical date, so none is before or after it."
        )
    first, last = None if past else date, None if future else date
    return repairs.runs_between(view.database, run.dag_id, first, last)


def choices_of(tasks: Sequence[tuple[str, int | None]], like: Choice) -> list[Choice]:
    """From tasks with an index each, or None for all their instances."""
    whole = tuple(name for name, index in tasks if index is None)
    parts: dict[str, list[int]] = {}
    for name, index in tasks:
        if index is not None:
            parts.setdefault(name, []).append(index)
    choices = [replace(like, task_ids=(name,), map_indexes=tuple(i)) for name, i in parts.items()]
    return [replace(like, task_ids=whole), *choices] if whole else choices


def plan_clear(
    view: View,
    chosen: Sequence[RunRecord],
    *choices: Choice,
    follow_markers: bool = True,
    on_latest: bool | None = None,
) -> Plan:
    """A marker may lead into another DAG, which must be the person's to edit as well."""
    plan = repairs.plan_clear(
        view.database, chosen, *choices, follow_markers=follow_markers, on_latest=on_latest
    )
    for dag_id in {order.dag_id for order in plan.orders}:
        view.demand(Right.EDIT, dag_id)
    return plan


def plan_new_tasks(view: View, chosen: Sequence[RunRecord]) -> Plan:
    """Run the tasks that the DAG has gained since each run, and no others."""
    plan = Plan()
    for run in chosen:
        had = {task.task_id for task in run_operations.tasks_of(view.database, run)}
        if gained := tuple(name for name in view.dag(run.dag_id).tasks if name not in had):
            plan += repairs.plan_clear(
                view.database, [run], Choice(task_ids=gained), follow_markers=False, on_latest=True
            )
    return plan


def plan_mark(
    view: View, run: RunRecord, others: Sequence[RunRecord], choice: Choice, state: TaskState
) -> Plan:
    plan = repairs.plan_mark(view.database, run, choice, state)
    for other in (each for each in others if each.id != run.id):
        with suppress(NotFound):  # it has no such instance
            plan += repairs.plan_mark(view.database, other, choice, state)
    return plan


def plan_resume(run: RunRecord) -> Plan:
    """Have the run looked at again. With no task left to run, it ends at once."""
    return Plan([ClearRun(run.dag_id, run.run_id, Selection(()), on_latest=False)])


def carry_out(view: View, plan: Plan) -> None:
    """Also gives the tasks that it stops a moment to end, so that what is read next shows that."""
    repairs.carry_out(view.database, plan)
    deadline = time.monotonic() + settings.STOP_GRACE.get() + _TIME_TO_REPORT
    stopping = {touch.run.id for touch in plan.touches if touch.task and touch.task.attempt}
    while stopping and time.monotonic() < deadline:
        with view.database.read() as connection:
            if not runs.is_any_stopping(connection, stopping):
                return
        time.sleep(0.02)
