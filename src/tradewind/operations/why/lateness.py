"""Where the time went between the moment at which a run was due and a start."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from tradewind.model.records import RunRecord, TaskRecord
from tradewind.operations.why.case import Case
from tradewind.operations.why.reason import Reason
from tradewind.operations.why.words import name_of, span
from tradewind.store import attempts

_WORTH_TELLING = timedelta(seconds=1)

_Leg = tuple[datetime | None, str]  # when it ended, and what was waited for


def of_run(case: Case, run: RunRecord) -> list[Reason]:
    return _account("It", run.run_after, _legs_of_run(case, run)) if run.start_date else []


def of_task(case: Case, run: RunRecord, task: TaskRecord) -> list[Reason]:
    first = next(iter(attempts.of_try(case.connection, task)), None)
    if not task.ready_at or not first or not first.started_at:
        return []
    ready_at, legs = task.ready_at, _legs_of_run(case, run)
    ends = [(t.end_date, name_of(t)) for t in case.upstreams(run, task) if t.end_date]
    if last := max((end for end in ends if end[0] <= ready_at), default=None):
        legs.append((last[0], f"for its upstreams, of which {last[1]} ended last"))
    if task.try_number > 1:
        legs.append((ready_at, "on earlier tries, and between them"))
    elif case.task_spec(run, task).depends_on_past:
        legs.append((ready_at, "for the run before (depends_on_past)"))
    legs.append((first.queued_at, "for a slot in its pool or under another limit, or in a pause"))
    legs.append((first.started_at, "for a worker"))
    return _account(f"Try {task.try_number}", run.run_after, legs)


def _legs_of_run(case: Case, run: RunRecord) -> list[_Leg]:
    tasks = case.stored.run(run.id).tasks
    if run.backfill or any(task.tries_before_clear for task in tasks):
        before = "before it was backfilled" if run.backfill else "before a task was cleared"
    else:
        before = "before it was created (no scheduler, a pause, or max_active_runs)"
    return [(run.queued_at, before), (run.start_date, "queued (max_active_runs, or a pause)")]


def _account(what: str, due: datetime, legs: Iterable[_Leg]) -> list[Reason]:
    parts, reached = [], due
    for end, text in legs:
        if end and end > reached:
            if end - reached >= _WORTH_TELLING:
                parts.append(f"{span(end - reached)} {text}")
            reached = end
    text = f"{what} started {span(reached - due)} after the run was due:"
    return [Reason("late_start", "\n".join([text, *parts]))] if parts else []
