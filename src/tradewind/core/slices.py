"""Seeing to a long mapped task's instances a slice at a time, so that other runs go on meanwhile.

All of them are in memory and counted from the start. Only their rows and their examination wait.
What a crash leaves unwritten, loading adds again.
"""

from collections import deque
from typing import assert_never

from tradewind.core import questions
from tradewind.core.graph import map_sources
from tradewind.core.world import Run, Stage, World
from tradewind.model.records import UNMAPPED, RunRecord
from tradewind.model.states import TaskState


def add(world: World, stage: Stage) -> None:
    """Store and examine the instances that a stage has just been expanded to."""
    records = {task.record.key: task.record for task in stage.live.values()}
    if len(records) > _size(world) and _would_load_whole(stage):
        # The last is stored now, as `expanded_ti_count` is read from its index.
        last, record = records.popitem()
        world.changes.new_tasks[last] = record
        world.unwritten.update(records)
    else:
        world.changes.new_tasks |= records
    examine(world, stage)


def examine(world: World, stage: Stage) -> None:
    if len(stage.live) <= _size(world):
        world.tasks_to_examine.extend(stage.live.values())
    else:
        world.sliced[stage] = deque(task for task in stage.live.values() if not task.record.state)
        _take(world, stage, _size(world))


def go_on(world: World) -> None:
    for stage in list(world.sliced):
        _take(world, stage, _size(world))


def catch_up(world: World, question: questions.Question) -> None:
    """The store must have every row that the answer is read from."""
    for stage, waiting in list(world.sliced.items()):
        if _may_read_tasks_of(stage.run.record, question):
            _take(world, stage, len(waiting))


def write_changed(world: World) -> None:
    """An instance that has changed before its turn has no row to update."""
    if not world.unwritten:
        return
    changes = world.changes
    for key in [key for key in changes.tasks if key in world.unwritten]:
        world.unwritten.remove(key)
        changes.new_tasks[key] = changes.tasks.pop(key)


def are_left(world: World, run: Run) -> bool:
    return any(stage.run is run for stage in world.sliced)


def forget(world: World, run: Run) -> None:
    write_changed(world)
    for stage in [stage for stage in world.sliced if stage.run is run]:
        world.unwritten.difference_update(task.record.key for task in world.sliced.pop(stage))


def _size(world: World) -> float:
    """No less than can start at once, or a slot could go to a task of lower priority."""
    return max(world.settings.slice, world.parallelism.capacity)


def _take(world: World, stage: Stage, most: float) -> None:
    waiting = world.sliced[stage]
    for _ in range(int(min(most, len(waiting)))):
        task = waiting.popleft()
        if (key := task.record.key) in world.unwritten:
            world.unwritten.remove(key)
            world.changes.tasks.pop(key, None)
            world.changes.new_tasks[key] = task.record
        world.tasks_to_examine.append(task)
    if not waiting:
        del world.sliced[stage]
        world.runs_to_examine[stage.run] = None


def _may_read_tasks_of(run: RunRecord, question: questions.Question) -> bool:
    match question:
        case questions.LoadRun():
            return question.run == run.id
        case questions.FindToRepair():
            return question.order.dag_id == run.dag_id
        case questions.FindDate() | questions.FindPast():
            return question.dag_id == run.dag_id
        case questions.FindStanding():
            return question.watch.run.dag_id == run.dag_id
        case questions.FindClash() | questions.FindBackfill() | questions.FindImported():
            return False
        case questions.Withdraw() | questions.Revoke():
            return False
        case _:
            assert_never(question)


def _would_load_whole(stage: Stage) -> bool:
    """Whether the records of its sources say how long it is. They do not while one is cleared."""
    sources = (stage.run.stages[name] for name in map_sources(stage.node.spec.map_length))
    return all(
        source.finished == {UNMAPPED: TaskState.SUCCESS}
        or (0 in source.finished and not source.live and _would_load_whole(source))
        for source in sources
    )
