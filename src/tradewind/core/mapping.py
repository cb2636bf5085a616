"""Expanding a mapped task, or a mapped group, into one instance for each item."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

from tradewind.core import slices
from tradewind.core.graph import Graph, map_sources
from tradewind.core.trigger_rules import Role, Tally
from tradewind.core.world import Stage, Task, World
from tradewind.model.records import UNMAPPED, TaskRecord
from tradewind.model.spec import CombinedLength, FixedLength, MapLength, OutputLength
from tradewind.model.states import FINISHED_STATES, TaskState

_COMBINE: dict[str, Callable[[Iterable[int]], int]] = {
    "product": math.prod,
    "min": min,
    "max": max,
    "sum": sum,
}


def length_of(length: MapLength, output_of: Callable[[str], int]) -> int:
    """Valid once every source has finished."""
    match length:
        case FixedLength(count):
            return count
        case OutputLength(task_id):
            return output_of(task_id)
        case CombinedLength(by, parts):
            return _COMBINE[by](length_of(part, output_of) for part in parts)


def settled_lengths(graph: Graph, records: Iterable[TaskRecord]) -> Callable[[str], int | None]:
    """How many instances each mapped task is to have, once its sources have said.

    It may have been expanded to another number, before they were cleared.
    """
    by_task = defaultdict(list)
    for record in records:
        if record.state is not TaskState.REMOVED:
            by_task[record.task_id].append(record)

    def has_output(task_id: str) -> bool:
        states = {record.map_index: record.state for record in by_task[task_id]}
        if UNMAPPED in states or not states:
            return states == {UNMAPPED: TaskState.SUCCESS}
        count = length(task_id)
        is_whole = count is not None and all(index in states for index in range(count))
        return is_whole and FINISHED_STATES.issuperset(states.values())

    @cache
    def length(task_id: str) -> int | None:
        wanted = graph.nodes[task_id].spec.map_length
        if wanted is None or not all(map(has_output, map_sources(wanted))):
            return None
        return length_of(wanted, lambda source: sum(r.map_length or 0 for r in by_task[source]))

    return length


def is_expanded(stage: Stage) -> bool:
    return 0 in stage.live or 0 in stage.finished


def placeholders(task: Task) -> list[Task]:
    """The unexpanded tasks that share this one's length. A group expands as a whole."""
    if not (group := task.spec.mapped_group):
        return [task]
    stages = (task.run.stages[task_id] for task_id in task.run.graph.mapped_groups[group])
    found = (stage.live[UNMAPPED] for stage in stages if UNMAPPED in stage.live)
    return [other for other in found if other.record.state is None]


def lags_behind_group(stage: Stage) -> bool:
    """Whether an upstream in its group is already expanded, as when a new version adds a task."""
    above = (stage.run.stages[edge.task_id] for edge in stage.node.aligned_in_edges)
    return any(map(is_expanded, above))


def counts_as(role: Role, index: int, state: TaskState) -> TaskState:
    """An instance that gives no result only shortens the list that is mapped over."""
    return TaskState.SUCCESS if role is Role.MAP_SOURCE and index != UNMAPPED else state


def expand(world: World, placeholder: Task, length: int) -> None:
    stage, run = placeholder.stage, placeholder.run
    del stage.live[UNMAPPED]
    world.changes.delete_task(placeholder.record.key)
    for index in range(length):
        record = TaskRecord(run=run.record.id, task_id=placeholder.spec.task_id, map_index=index)
        stage.live[index] = Task(record, stage, own_tally(stage, index))
    run.unfinished += length - 1
    for edge in stage.node.out_edges:
        if not edge.aligned:
            run.stages[edge.task_id].tally.add(edge.role, None, length - 1)
    slices.add(world, stage)


def own_tally(stage: Stage, index: int) -> Tally | None:
    """The states of an instance's upstreams at the same index of its mapped group."""
    if not stage.node.aligned_in_edges:
        return None
    tally = Tally()
    for edge in stage.node.aligned_in_edges:
        above = stage.run.stages[edge.task_id]
        state = above.finished.get(index) or above.finished.get(UNMAPPED)
        tally.add(edge.role, None if index in above.live else state)
    return tally


def counterparts(task: Task, stage: Stage) -> list[Task]:
    """The unfinished instances in `stage` that depend on this instance of `task`."""
    group, index = task.spec.mapped_group, task.record.map_index
    if group is None or group != stage.node.spec.mapped_group or index == UNMAPPED:
        return list(stage.live.values())
    return [stage.live[index]] if index in stage.live else []
