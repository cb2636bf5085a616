"""The alerts that failures and misses call for. The store says which channels take each."""

from datetime import datetime

from tradewind.core.deadlines import Deadline
from tradewind.core.world import Run, Task, World
from tradewind.model.alerts import Alert, AlertKind
from tradewind.model.records import UNMAPPED
from tradewind.model.slas import SlaRecord
from tradewind.model.spec import DagSpec
from tradewind.model.states import RunState, TaskState

_CAUSES = {
    "task_failure": "A task has failed.",
    "timed_out": "The run has passed its dagrun_timeout.",
    "marked_failed": "The run was marked as failed.",
}


def of_task(world: World, task: Task) -> None:
    """After an attempt has ended."""
    record, spec = task.record, task.spec
    if record.state is TaskState.FAILED:
        kind, emails = AlertKind.TASK_FAILED, spec.emails if spec.email_on_failure else ()
    elif record.state is TaskState.UP_FOR_RETRY and spec.emails and spec.email_on_retry:
        kind, emails = AlertKind.TASK_RETRYING, spec.emails
    else:
        return
    run = task.run.record
    world.changes.alerts.append(
        Alert(
            kind=kind,
            at=world.now,
            cause=_cause_of(task),
            emails=emails,
            dag_id=run.dag_id,
            run_id=run.run_id,
            logical_date=run.logical_date,
            task_id=record.task_id,
            map_index=record.map_index,
            try_number=record.try_number,
            max_tries=task.max_tries,
        )
    )


def of_run(world: World, run: Run) -> None:
    """After it has ended. As in Airflow, a task's `email` gets no mail about the run."""
    record = run.record
    if record.state is not RunState.FAILED:
        return
    task_id, map_index = _first_failure(run)
    world.changes.alerts.append(
        Alert(
            kind=AlertKind.RUN_FAILED,
            at=world.now,
            cause=record.error or _in_words(record.reason or "failed"),
            dag_id=record.dag_id,
            run_id=record.run_id,
            logical_date=record.logical_date,
            task_id=task_id,
            map_index=map_index,
            run=record.id,
        )
    )


def of_run_set_aside(dag_id: str, spec: DagSpec | None, run: int, why: str, now: datetime) -> Alert:
    """Its tasks fail with no mail of their own, so their addresses get this one."""
    tasks = spec.tasks if spec else ()
    emails = {address for task in tasks if task.email_on_failure for address in task.emails}
    kind = AlertKind.RUN_FAILED
    return Alert(kind=kind, at=now, cause=why, emails=tuple(sorted(emails)), dag_id=dag_id, run=run)


def of_deadlines(
    world: World, spec: DagSpec, first: SlaRecord, which: list[Deadline], concerned: list[Deadline]
) -> None:
    """One alert about `which`, to the addresses of the tasks that are `concerned`."""
    late = tuple(each.task_id for each in which if each.task_id)
    task_ids = {each.task_id for each in concerned}
    emails = {address for task in spec.tasks if task.task_id in task_ids for address in task.emails}
    world.changes.alerts.append(
        Alert(
            kind=AlertKind.SLA_AT_RISK if first.is_warning else AlertKind.SLA_MISSED,
            at=world.now,
            cause=first.cause,
            emails=tuple(sorted(emails)),
            dag_id=first.dag_id,
            run_id=first.run_id,
            logical_date=first.logical_date,
            task_id=next(iter(late), None),
            task_ids=late,
            deadline=first.deadline,
        )
    )


def _cause_of(task: Task) -> str:
    record, reason = task.record, task.run.record.reason
    if record.marked_by:
        return f"It was marked as failed by {record.marked_by}."
    if record.cut_short and reason:
        return f"It was stopped with its run. {_in_words(reason)}"
    if record.cut_short:
        return "It was stopped, as another task has failed under fail_fast."
    return record.error or "It was stopped."


def _in_words(reason: str) -> str:
    return _CAUSES.get(reason, f"The run's reason is {reason!r}.")


def _first_failure(run: Run) -> tuple[str | None, int]:
    for task_id, stage in run.stages.items():
        if failed := [
            index for index, state in stage.finished.items() if state is TaskState.FAILED
        ]:
            return task_id, min(failed)
    return None, UNMAPPED
