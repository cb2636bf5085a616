"""Why a run is where it is."""

from tradewind.model.records import RunRecord
from tradewind.model.states import RunState, TaskState
from tradewind.operations.why import lateness, tasks
from tradewind.operations.why.case import Case
from tradewind.operations.why.reason import Reason
from tradewind.operations.why.words import clear_failed_command, span

_STOPPED = {
    "timed_out": "It passed its dagrun_timeout.",
    "marked_failed": "It was marked failed: `tradewind audit list` says by whom.",
    "interrupted": "It was interrupted.",
}


def of_run(case: Case, run: RunRecord) -> list[Reason]:
    reason = _of_ended(case, run) if run.end_date else tasks.of_run_under_way(case, run)
    reason.dag_id, reason.run_id = run.dag_id, run.run_id
    return [reason, *lateness.of_run(case, run)] if run.state is not RunState.QUEUED else [reason]


def _of_ended(case: Case, run: RunRecord) -> Reason:
    assert run.end_date
    name, at = f"Run {run.run_id}", case.when(run.end_date)
    took = span(run.end_date - (run.start_date or run.end_date))
    records = case.stored.run(run.id).tasks
    failed = tasks.in_groups(case, run, [t for t in records if t.state is TaskState.FAILED])
    if run.state is RunState.SUCCESS:
        text = f"{name} succeeded at {at}, after {took}."
        if failed:
            text += " A run's state is that of its last tasks, and so it hides a failure."
        skipped = sum(task.state is TaskState.SKIPPED for task in records)
        return Reason(
            "run_succeeded",
            text + f" Skipped: {skipped:,} of its tasks." * bool(skipped),
            because=failed,
        )
    if not failed and run.reason == "task_failure":  # what failed has been cleared or marked since
        failed = tasks.in_groups(
            case, run, [t for t in records if t.state is TaskState.UPSTREAM_FAILED]
        )
    undone = [task for task in records if task.cut_short]
    if not failed and run.reason == "task_failure":
        failed = tasks.in_groups(case, run, undone)
    text = f"{name} failed at {at}, after {took}. {run.error or _STOPPED.get(run.reason or '', '')}"
    again = clear_failed_command(run)
    cure = f"To go on: {again}" if not failed and (undone or run.error) else None
    return Reason("run_failed", text.rstrip(), cure, failed, needs_person=True)
