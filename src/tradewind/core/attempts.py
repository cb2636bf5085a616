"""Starting attempts, and what the end of one means for its task."""

from datetime import timedelta

from tradewind.core import assets, callbacks, milestones, slots, tasks, watches
from tradewind.core.limits import Needs
from tradewind.core.retries import retry_delay
from tradewind.core.world import Task, World
from tradewind.model.events import AttemptEnded, AttemptStarted
from tradewind.model.records import AttemptRecord
from tradewind.model.states import AttemptKind, Outcome, TaskState


def dispatch(world: World) -> None:
    for task, needs in world.ready.start(world.parallelism):
        world.suspect = task.record.run
        record = task.record
        task.place = None
        if record.resumes is None and (record.try_number > 1 or record.reschedules):
            world.changes.cleared_xcoms.append(record.key)
        _open(world, task, AttemptKind.TASK, needs)
        tasks.set_state(world, task, TaskState.QUEUED)


def adopt(world: World, task: Task, attempt: int) -> None:
    """Count an attempt that the store says is live, whether or not it still fits its limits."""
    deferred = task.record.state is TaskState.DEFERRED
    task.holds = slots.while_deferred(world, task) if deferred else slots.to_run(world, task)
    world.ready.take(task.holds)
    world.attempts[attempt] = task


def release(world: World, task: Task, attempt: int) -> None:
    del world.attempts[attempt]
    world.ready.release(task.holds)
    task.holds = ()


def recount_deferred(world: World, pool: str) -> None:
    """A pool may have begun, or ceased, to count the tasks that are deferred."""
    for attempt, task in list(world.attempts.items()):
        if task.record.state is TaskState.DEFERRED and task.spec.pool == pool:
            release(world, task, attempt)
            adopt(world, task, attempt)


def on_started(world: World, event: AttemptStarted) -> None:
    task = world.attempts.get(event.attempt)
    if task and task.record.state is TaskState.QUEUED:
        task.record.start_date = task.record.start_date or event.at
        tasks.set_state(world, task, TaskState.RUNNING)
        milestones.attempt_began(world, task, event)


def on_ended(world: World, event: AttemptEnded) -> None:
    if not (task := world.attempts.get(event.attempt)):
        return
    world.suspect = task.record.run
    closed = milestones.closing(task, event)
    _close(world, task, event)
    milestones.attempt_closed(world, task, closed)


def _close(world: World, task: Task, event: AttemptEnded) -> None:
    record, report = task.record, event.report
    release(world, task, event.attempt)
    record.attempt = None
    if record.stopping_as:
        callbacks.of_stop(world, task.run.graph.version, task.spec, record)
    if record.stopping_as is TaskState.RESTARTING:
        tasks.reset(world, task)
    elif record.stopping_as:
        tasks.finish(world, task, record.stopping_as)
    elif report.outcome is Outcome.NOT_STARTED:
        _offer_again(world, task)
        return
    else:
        record.error, record.label = report.error, report.label or record.label
        _follow_outcome(world, task, event)
    if report.has_failed or report.map_length:
        watches.on_setback(world, task.run)
    callbacks.of_task(world, task, report)


def on_timer(world: World, task: Task) -> None:
    if task.record.state is TaskState.UP_FOR_RETRY:
        tasks.begin_try(world, task)
    elif task.record.state is TaskState.UP_FOR_RESCHEDULE:
        task.record.end_date = None
        tasks.schedule(world, task)


def _follow_outcome(world: World, task: Task, event: AttemptEnded) -> None:
    record, report = task.record, event.report
    if report.outcome in (Outcome.DEFERRED, Outcome.TRIGGERED):
        record.resumes = event.attempt
        (_defer if report.outcome is Outcome.DEFERRED else tasks.schedule)(world, task)
        return
    record.end_date, record.resumes = event.at, None
    match report.outcome:
        case Outcome.SUCCESS:
            record.skips, record.map_length = report.skips, report.map_length
            assets.emit(world, report.emissions, task)
            tasks.finish(world, task, TaskState.SUCCESS)
        case Outcome.SKIPPED:
            record.skips = report.skips
            tasks.finish(world, task, TaskState.SKIPPED)
        case Outcome.RESCHEDULED:
            record.reschedules += 1
            record.resumes = event.attempt if report.has_handoff else None
            record.wake_at = report.wake_at or event.at
            _sleep(world, task, TaskState.UP_FOR_RESCHEDULE)
        case Outcome.FAILED if task.may_retry:
            seed = f"{task.run.record.dag_id} {task.run.record.run_id} {record.key[1:]}"
            delay = retry_delay(task.spec, record.try_number, seed, world.settings.max_retry_delay)
            record.wake_at = report.wake_at or event.at + timedelta(seconds=delay)
            _sleep(world, task, TaskState.UP_FOR_RETRY)
        case _:
            tasks.finish(world, task, TaskState.FAILED)


def _sleep(world: World, task: Task, state: TaskState) -> None:
    assert task.record.wake_at
    tasks.set_state(world, task, state)
    world.timers.set(task.record.key, task.record.wake_at)


def _offer_again(world: World, task: Task) -> None:
    record = task.record
    if record.state is TaskState.DEFERRED:
        _defer(world, task)
        return
    if record.resumes is None and not record.reschedules:
        record.start_date = None
    tasks.schedule(world, task)


def _defer(world: World, task: Task) -> None:
    needs = slots.while_deferred(world, task)
    world.ready.take(needs)
    _open(world, task, AttemptKind.TRIGGER, needs)
    tasks.set_state(world, task, TaskState.DEFERRED)


def _open(world: World, task: Task, kind: AttemptKind, holds: Needs) -> None:
    record = task.record
    attempt = AttemptRecord(
        id=next(world.ids),
        kind=kind,
        run=record.run,
        task_id=record.task_id,
        map_index=record.map_index,
        try_number=record.try_number,
        max_tries=task.max_tries,
        reschedules=record.reschedules,
        follows=record.resumes,
        try_started_at=record.start_date,
        version=task.run.graph.version,
        queued_at=world.now,
    )
    if kind is AttemptKind.TASK:
        attempt.executor, attempt.queue = world.route_of(task.spec)
    record.attempt, task.holds = attempt.id, holds
    world.attempts[attempt.id] = task
    world.changes.attempts.append(attempt)
