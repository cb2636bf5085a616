"""A run's way from queued, through running, to success or failure."""

from datetime import timedelta

from msgspec.structs import replace

from tradewind.core import (
    admission,
    assets,
    callbacks,
    dags,
    loading,
    milestones,
    past,
    pins,
    slices,
    tasks,
    watches,
)
from tradewind.core.questions import ClashFound, RunLoaded
from tradewind.core.world import Dag, Run, World
from tradewind.model.records import RunRecord
from tradewind.model.states import FAILED_STATES, RunState, RunType, TaskState


def create(world: World, found: ClashFound) -> None:
    wanted = found.order.run
    dag, takes_events = world.dags[wanted.dag_id], wanted.run_type in assets.RUN_TYPES.values()
    if wanted.run_type is RunType.SCHEDULED:
        dags.pass_tick(world, dag, wanted)
        if found.run_id:
            world.changes.notices.append(
                f"DAG {wanted.dag_id} gets no scheduled run for {wanted.logical_date}, "
                f"because run {found.run_id} has that logical date."
            )
    if found.order.key:
        world.changes.replies[found.order.key] = found.run_id and _refusal(wanted, found.run_id)
    if found.run_id is None:
        take_up(world, RunLoaded(record := add(world, wanted), []), is_new=True)
        if takes_events:
            assets.hand_over(world, dag, record)
    elif takes_events:  # it is named after the present moment, so the next will do
        world.timers.set(wanted.dag_id, world.now + timedelta.resolution)


def add(world: World, wanted: RunRecord) -> RunRecord:
    record = replace(wanted, id=next(world.ids), state=RunState.QUEUED, queued_at=world.now)
    world.changes.new_runs[record.id] = record
    pins.pin(world, record)
    return record


def take_up(world: World, loaded: RunLoaded, *, is_new: bool = False) -> Run:
    run = loading.load(world, loaded)
    past.on_run_added(world, run)
    watches.on_taken_up(world, run, is_new=is_new)
    _await_next_moment(world, run)
    return run


def on_timer(world: World, run: Run) -> None:
    if run.record.state is RunState.QUEUED:
        _await_next_moment(world, run)
    elif not run.record.reason:
        fail(world, run, "timed_out", TaskState.SKIPPED)


def _await_next_moment(world: World, run: Run) -> None:
    record, timeout = run.record, run.spec.dagrun_timeout
    if record.state is RunState.QUEUED:
        if record.run_after > world.now:
            world.timers.set(record.id, record.run_after)
        else:
            admission.enqueue(world, run)
            world.dags_to_examine[run.dag] = None
    elif timeout and record.start_date:
        # By timer even if it has passed: after a restart, results that came in time are read first.
        world.timers.set(record.id, record.start_date + timedelta(seconds=timeout))


def start_due(world: World) -> None:
    for run, holds in world.queued.start():
        run.place, run.holds = None, holds
        _begin(world, run)


def _start_out_of_turn(world: World, run: Run) -> None:
    world.timers.cancel(run.record.id)
    admission.admit(world, run)
    _begin(world, run)


def break_cycle(world: World, dag: Dag) -> None:
    """Queue again a run that holds the slot which its own past is waiting for."""
    if not (cycle := admission.find_cycle(dag)):
        return
    later, earlier = cycle
    world.changes.notices.append(
        f"DAG {dag.record.dag_id}: run {later.record.run_id} depends on the past, and holds the "
        f"slot that run {earlier.record.run_id} waits for. It gives that up, and is queued again."
    )
    for stage in list(later.held_by_past):
        past.forget(stage)
    later.record.state = RunState.QUEUED
    world.changes.update_run(later.record)
    world.timers.cancel(later.record.id)
    admission.leave(world, later)
    _start_out_of_turn(world, earlier)
    _await_next_moment(world, later)


def _begin(world: World, run: Run) -> None:
    world.suspect = run.record.id
    run.record.state, run.record.start_date = RunState.RUNNING, world.now
    world.changes.update_run(run.record)
    milestones.run_began(world, run)
    world.tasks_to_examine.extend(run.tasks())
    world.runs_to_examine[run] = None
    _await_next_moment(world, run)
    if run.backfill:
        dags.look_again(world, run.dag)  # for its next date


def fail(world: World, run: Run, reason: str, started_tasks_end_as: TaskState) -> None:
    """Stop every task. The run ends when the last of their attempts has."""
    run.record.reason = reason
    world.changes.update_run(run.record)
    for task in run.tasks():
        started = task.record.start_date is not None
        if not tasks.outlasts_its_run(task):
            tasks.cut_short(world, task, started_tasks_end_as if started else TaskState.SKIPPED)
    world.runs_to_examine[run] = None


def examine(world: World, run: Run) -> None:
    record = run.record
    if record.state is RunState.QUEUED and not record.reason:
        if not run.unfinished and any(stage.finished for stage in run.stages.values()):
            _end(world, run, *_outcome(run))  # a forced task was all that it had to do
        return
    if not run.unfinished:
        _end(world, run, *_outcome(run))
    elif run.under_way or slices.are_left(world, run):
        return
    elif run.held_by_past:
        world.dags_to_examine[run.dag] = None
    else:
        record.error = _describe_deadlock(run)
        _end(world, run, RunState.FAILED, "all_tasks_deadlocked")


def end_quietly(world: World, run: Run) -> None:
    """For a run that a person has settled without its running, which calls nobody back."""
    record = run.record
    record.state, record.reason = _outcome(run)
    record.end_date = record.end_date or world.now
    record.start_date = record.start_date or record.end_date
    world.changes.update_run(record)
    watches.on_ended(world, run)
    loading.unload(world, run)
    dags.look_again(world, run.dag)


def _outcome(run: Run) -> tuple[RunState, str]:
    reason = run.record.reason or (
        "task_failure" if run.has_work_undone or _has_failed(run) else None
    )
    return (RunState.FAILED, reason) if reason else (RunState.SUCCESS, "success")


def _has_failed(run: Run) -> bool:
    deciding = run.graph.leaves
    if run.failing_fast:
        # The leaves have been skipped, which by itself would count as a success.
        work = (name for name, node in run.graph.nodes.items() if not node.spec.is_teardown)
        deciding = [*deciding, *work]
    return any(FAILED_STATES & {*run.stages[name].finished.values()} for name in deciding)


def _end(world: World, run: Run, state: RunState, reason: str) -> None:
    record = run.record
    record.state, record.reason, record.end_date = state, reason, world.now
    if state is RunState.SUCCESS:
        record.start_date = record.start_date or record.queued_at
    world.changes.update_run(record)
    milestones.run_ended(world, run)
    callbacks.of_run(world, run)
    watches.on_ended(world, run)
    loading.unload(world, run)
    dags.look_again(world, run.dag)
    if not run.backfill:  # whose failures must not pause the schedule
        dags.count_failures(world, run)


def _describe_deadlock(run: Run) -> str:
    stuck = run.tasks()[0].spec
    absent = [name for name, stage in run.stages.items() if not stage.live and not stage.finished]
    if absent:
        return (
            f"Task {stuck.task_id!r} can never start: task {absent[0]!r} has no instance in this "
            "run, whose logical date is outside that task's start_date and end_date."
        )
    return (
        f"Task {stuck.task_id!r} can never start: its upstreams have ended in a way that neither "
        f"meets nor breaks its trigger rule, {stuck.trigger_rule}."
    )


def _refusal(wanted: RunRecord, existing: str) -> str:
    if existing == wanted.run_id:
        return f"DAG {wanted.dag_id!r} already has a run {existing!r}. Choose another run id."
    return (
        f"DAG {wanted.dag_id!r} already has a run for {wanted.logical_date}: {existing!r}. "
        "Choose another logical date."
    )
