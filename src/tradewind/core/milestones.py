"""Telling what has happened. Each is called once the thing is decided."""

from datetime import datetime

from msgspec.structs import replace

from tradewind.core.world import Run, Task, World
from tradewind.model import milestones
from tradewind.model.events import AttemptEnded, AttemptStarted
from tradewind.model.states import TaskState


def run_began(world: World, run: Run) -> None:
    is_repeat = any(
        stage.finished or any(task.record.try_number for task in stage.live.values())
        for stage in run.stages.values()
    )
    world.changes.milestones.append(milestones.RunBegan(replace(run.record), is_repeat))


def run_ended(world: World, run: Run) -> None:
    world.changes.milestones.append(milestones.RunEnded(replace(run.record)))


def try_scheduled(world: World, task: Task) -> None:
    world.changes.milestones.append(milestones.TryScheduled(_try_of(task)))


def attempt_began(world: World, task: Task, event: AttemptStarted) -> None:
    began = milestones.AttemptBegan(_try_of(task), event.attempt, _ready_at(task), event.at)
    world.changes.milestones.append(began)


def closing(task: Task, event: AttemptEnded) -> milestones.AttemptClosed:
    """What has to be noted before the outcome changes the task."""
    return milestones.AttemptClosed(
        of=_try_of(task),
        attempt=event.attempt,
        ready_at=_ready_at(task),
        at=event.at,
        outcome=event.report.outcome,
        is_trigger=task.record.state is TaskState.DEFERRED,
    )


def attempt_closed(world: World, task: Task, closed: milestones.AttemptClosed) -> None:
    world.changes.milestones.append(replace(closed, state=task.record.state))


def task_finished(world: World, task: Task, state: TaskState) -> None:
    world.changes.milestones.append(milestones.TaskFinished(_try_of(task), state))


def _try_of(task: Task) -> milestones.Try:
    record, spec, run = task.record, task.spec, replace(task.run.record)
    described = task.run.spec.operators.get(spec.operator)
    operator = described.class_name if described else spec.operator
    return milestones.Try(
        run, record.task_id, record.map_index, record.try_number, operator, spec.pool
    )


def _ready_at(task: Task) -> datetime | None:
    record = task.record
    return None if record.resumes or record.reschedules else record.ready_at
