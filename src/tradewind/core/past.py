"""`depends_on_past` and `wait_for_downstream`: tasks that wait on the run before theirs."""

from tradewind.core.questions import FindPast, PastFound
from tradewind.core.world import Dag, Run, Stage, World
from tradewind.model.states import TaskState

_GOOD_ENOUGH = {TaskState.SUCCESS, TaskState.SKIPPED}


def allows(world: World, stage: Stage) -> bool:
    """If not, the stage's tasks are examined again once it does."""
    if stage.past_allows or not has_past(stage):
        return True
    if stage not in stage.run.held_by_past:
        _ask(world, stage)
    return False


def has_past(stage: Stage) -> bool:
    date, backfill = stage.run.record.logical_date, stage.run.backfill
    if not stage.node.spec.depends_on_past or date is None:
        return False
    return not (backfill and backfill.record.from_date == date)


def on_found(world: World, found: PastFound) -> None:
    run = world.runs.get(found.run)
    stage = run.stages.get(found.task_id) if run else None
    if not stage or stage not in stage.run.held_by_past:
        return
    forget(stage)
    if found.previous and (names := blockers(stage, found)):
        keys = stage.run.held_by_past[stage] = [(found.previous.id, name) for name in names]
        for key in keys:
            stage.run.dag.watchers.setdefault(key, {})[stage] = None
        world.runs_to_examine[stage.run] = None
    else:
        stage.past_allows = True
        world.tasks_to_examine.extend(stage.live.values())


def on_stage_finished(world: World, stage: Stage) -> None:
    forget(stage)
    key = stage.run.record.id, stage.node.spec.task_id
    for watcher in list(stage.run.dag.watchers.get(key, ())):
        _ask(world, watcher)


def on_run_added(world: World, run: Run) -> None:
    """The run may have come between a waiting run and the one that it was waiting on."""
    watchers = {stage: None for stages in run.dag.watchers.values() for stage in stages}
    for stage in watchers:
        added, waiting = run.record.logical_date, stage.run.record.logical_date
        if added and waiting and added < waiting:
            _ask(world, stage)


def on_run_deleted(world: World, dag: Dag, run: int) -> None:
    watchers = {s: None for key, stages in dag.watchers.items() if key[0] == run for s in stages}
    for stage in watchers:
        _ask(world, stage)


def forget(stage: Stage) -> None:
    watchers = stage.run.dag.watchers
    for key in stage.run.held_by_past.pop(stage, ()):
        del watchers[key][stage]
        if not watchers[key]:
            del watchers[key]


def _ask(world: World, stage: Stage) -> None:
    forget(stage)
    stage.run.held_by_past[stage] = []
    world.questions.append(question(stage))


def question(stage: Stage) -> FindPast:
    run, task = stage.run.record, stage.node.spec
    assert run.logical_date
    downstream = stage.node.downstream() if task.wait_for_downstream else []
    return FindPast(
        run=run.id,
        task_id=task.task_id,
        task_ids=(task.task_id, *downstream),
        dag_id=run.dag_id,
        before=run.logical_date,
        scheduled_only=stage.run.dag.spec.restriction.catchup,
    )


def blockers(stage: Stage, found: PastFound) -> list[str]:
    task = stage.node.spec
    assert found.previous and found.previous.logical_date
    began_later = task.start_date is not None and found.previous.logical_date < task.start_date
    if began_later and stage.run.dag.spec.restriction.catchup:
        return []
    if task.task_id not in found.states:
        return [] if task.ignore_first_depends_on_past and not found.ran_before else [task.task_id]
    return [task_id for task_id, states in found.states.items() if states - _GOOD_ENOUGH]
