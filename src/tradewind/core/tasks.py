"""A task's way from no state to `scheduled`, and from any state to a final one."""

from enum import Enum, auto

from tradewind.core import callbacks, mapping, milestones, past, slices, slots
from tradewind.core.questions import LoadRun, Revoke
from tradewind.core.trigger_rules import Verdict, judge
from tradewind.core.world import Run, Stage, Task, World
from tradewind.model.records import MARKED_FAILED, UNMAPPED, TaskRecord
from tradewind.model.spec import FixedLength
from tradewind.model.states import RunState, TaskState, TriggerRule


class Step(Enum):
    """What the upstreams of a task that has no state call for."""

    WAIT = auto()
    EXPAND = auto()
    GIVE_UP = auto()
    SKIP = auto()
    # Once its past allows:
    SKIP_IN_TURN = auto()
    TRY = auto()


def next_step(task: Task) -> Step:
    spec, stage, is_forced = task.spec, task.stage, task.record.is_forced
    if not is_forced and (UNMAPPED in stage.ruled_out or task.record.map_index in stage.ruled_out):
        return Step.SKIP
    mask = stage.tally.mask | (task.tally.mask if task.tally else 0)
    rule = TriggerRule.ALWAYS if is_forced else spec.trigger_rule
    verdict = judge(rule, mask, task.run.spec.rules)
    if task.is_placeholder and (verdict is Verdict.RUN or _expands_regardless(task)):
        return Step.EXPAND
    if verdict is Verdict.SKIP:
        return Step.SKIP_IN_TURN if spec.wait_for_past_depends_before_skipping else Step.SKIP
    if verdict is Verdict.UPSTREAM_FAILED:
        return Step.GIVE_UP
    return Step.TRY if verdict is Verdict.RUN else Step.WAIT


def heeds_past(task: Task, step: Step) -> bool:
    return step in (Step.TRY, Step.SKIP_IN_TURN) and not task.record.is_forced


def awaits_its_run(task: Task) -> bool:
    return task.run.record.state is not RunState.RUNNING and not task.record.is_forced


def examine(world: World, task: Task) -> None:
    """Move a task that has no state as far as its upstreams and its past allow."""
    if task.record.state or awaits_its_run(task):
        return
    if task.stage.live.get(task.record.map_index) is not task:
        return  # expanded, or reloaded, since it was listed
    step = next_step(task)
    if step is Step.WAIT or (heeds_past(task, step) and not past.allows(world, task.stage)):
        return
    if step is Step.TRY:
        begin_try(world, task)
    elif step is Step.EXPAND:
        _expand(world, task)
    else:
        finish(
            world, task, TaskState.UPSTREAM_FAILED if step is Step.GIVE_UP else TaskState.SKIPPED
        )


def begin_try(world: World, task: Task) -> None:
    record = task.record
    record.try_number += 1
    record.reschedules, record.ready_at = 0, world.now
    record.start_date = record.end_date = record.resumes = record.error = None
    if task.spec.is_empty:
        finish(world, task, TaskState.SUCCESS)
    else:
        milestones.try_scheduled(world, task)
        schedule(world, task)


def schedule(world: World, task: Task) -> None:
    task.record.wake_at = None
    set_state(world, task, TaskState.SCHEDULED)
    enqueue(world, task)


def enqueue(world: World, task: Task) -> None:
    if task.is_placeholder:  # a new version has mapped it since it got its state
        reset(world, task)
        return
    task.place = world.ready.add(task, slots.rank(task), slots.to_run(world, task))
    if task.record.map_index <= 0 and (reason := slots.why_never(world, task)):
        name = f"{task.run.record.dag_id}.{task.spec.task_id}"
        world.changes.notices.append(f"Task {name} cannot start: {reason}")


def dequeue(world: World, task: Task) -> None:
    """Take a task out of the ready queue and off the timers."""
    if task.place is not None:
        world.ready.withdraw(task.place)
        task.place = None
    if task.record.wake_at:
        world.timers.cancel(task.record.key)


def set_state(world: World, task: Task, state: TaskState) -> None:
    if task.record.state is None:
        task.run.under_way += 1
    task.record.state = state
    world.changes.update_task(task.record)


def reset(world: World, task: Task) -> None:
    """Take back the state of an unfinished task that has no attempt, so it is judged afresh."""
    record = task.record
    record.state = record.stopping_as = record.resumes = None
    record.start_date = record.end_date = None
    task.run.under_way -= 1
    world.changes.update_task(record)
    world.tasks_to_examine.append(task)
    world.runs_to_examine[task.run] = None


def stop(world: World, task: Task, state: TaskState) -> None:
    """Finish a task now or, if it has an attempt, once that is known to have ended."""
    if task.record.attempt is None:
        callbacks.of_stop(world, task.run.graph.version, task.spec, task.record)
        finish(world, task, state)
    else:
        stop_attempt(world, task.record, state)


def cut_short(world: World, task: Task, state: TaskState) -> None:
    task.record.cut_short = task.run.has_work_undone = True
    stop(world, task, state)


def outlasts_its_run(task: Task) -> bool:
    """What a run has set up is torn down, though a person has marked it failed."""
    run = task.run.record
    return task.spec.is_teardown and run.reason == MARKED_FAILED and run.state is RunState.RUNNING


def stop_attempt(world: World, record: TaskRecord, state: TaskState) -> None:
    assert record.attempt is not None
    if record.stopping_as is TaskState.REMOVED:
        return  # it is no longer part of the run, whatever becomes of that
    if record.stopping_as is None:
        world.questions.append(Revoke(record.attempt))
    record.stopping_as = state
    world.changes.update_task(record)


def has_fate(task: Task) -> bool:
    """Whether its final state is settled, and only waits for the end of its attempt."""
    return task.record.stopping_as not in (None, TaskState.RESTARTING)


def finish(world: World, task: Task, state: TaskState) -> None:
    record, stage, run = task.record, task.stage, task.run
    dequeue(world, task)
    set_state(world, task, state)
    record.wake_at = record.stopping_as = record.resumes = None
    record.is_forced = False
    record.end_date = record.end_date or world.now
    record.start_date = record.start_date or record.end_date
    milestones.task_finished(world, task, state)

    del stage.live[record.map_index]
    stage.finished[record.map_index] = state
    stage.output_length += record.map_length or 0
    run.unfinished -= 1
    run.under_way -= 1
    world.runs_to_examine[run] = None

    _tell_downstream(world, task, state)
    if record.skips:
        _apply_skips(world, task)
    if not stage.live:
        past.on_stage_finished(world, stage)
        if any(mapping.is_expanded(run.stages[name]) for name in stage.node.mapped_over_by):
            # It has been cleared since they were expanded, and its list may have changed.
            world.questions.append(LoadRun(run.record.id))
    if state is TaskState.FAILED:
        fail_fast(world, run)


def fail_fast(world: World, run: Run) -> None:
    """After a failure, stop all but the teardowns, if the DAG asks for that."""
    if not run.spec.fail_fast or run.failing_fast or run.record.reason:
        return
    run.failing_fast = True
    for task in run.tasks():
        if not task.spec.is_teardown and not has_fate(task):
            running = task.record.state is TaskState.RUNNING
            cut_short(world, task, TaskState.FAILED if running else TaskState.SKIPPED)


def rule_out_children(stage: Stage, branch: TaskRecord) -> None:
    """A decision goes on binding the branch's children, also those that only come to be later."""
    for task_id in set(branch.skips).intersection(stage.node.downstream()):
        child = stage.run.stages[task_id]
        child.ruled_out = child.ruled_out or set()  # few have any, and an empty set is large
        child.ruled_out.add(branch.map_index)


def _apply_skips(world: World, branch: Task) -> None:
    rule_out_children(branch.stage, branch.record)
    index, group = branch.record.map_index, branch.spec.mapped_group
    for stage in filter(None, map(branch.run.stages.get, branch.record.skips)):
        if index == UNMAPPED:
            skipped = list(stage.live.values())
        else:
            # One instance speaks for its own index alone, in its group and among its children.
            is_bound = index in stage.ruled_out or (group and group == stage.node.spec.mapped_group)
            skipped = [stage.live[index]] if is_bound and index in stage.live else []
        for task in skipped:
            if task.record.state in (None, TaskState.SCHEDULED):
                finish(world, task, TaskState.SKIPPED)


def _tell_downstream(world: World, task: Task, state: TaskState) -> None:
    index = task.record.map_index
    for edge in task.stage.node.out_edges:
        stage = task.run.stages[edge.task_id]
        if edge.aligned:
            for other in mapping.counterparts(task, stage):
                if other.tally and other.tally.finish(edge.role, state):
                    world.tasks_to_examine.append(other)
        elif stage.tally.finish(edge.role, mapping.counts_as(edge.role, index, state)):
            slices.examine(world, stage)


def _expands_regardless(task: Task) -> bool:
    """Whether a placeholder leaves the trigger rule to its instances."""
    if isinstance(task.spec.map_length, FixedLength):
        return True
    has_length = judge(TriggerRule.ALWAYS, task.stage.tally.mask, 3) is Verdict.RUN
    return has_length and mapping.lags_behind_group(task.stage)


def _expand(world: World, task: Task) -> None:
    assert task.spec.map_length
    length = mapping.length_of(task.spec.map_length, lambda t: task.run.stages[t].output_length)
    for placeholder in mapping.placeholders(task):
        if length:
            mapping.expand(world, placeholder, length)
        else:
            finish(world, placeholder, TaskState.SKIPPED)
