"""How much work there is, and where it waits. It visits lanes and live attempts, not each task."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from tradewind.core.limits import Limit
from tradewind.core.world import World
from tradewind.model.states import RunState, TaskState


@dataclass(slots=True)
class Usage:
    """Of one limit. Tasks that are `scheduled` want slots, and the others hold them."""

    capacity: float
    used: int
    tasks: Counter[TaskState] = field(default_factory=Counter)
    slots: Counter[TaskState] = field(default_factory=Counter)


class Census(NamedTuple):
    dags: int
    runs: Counter[RunState]
    tasks: Counter[TaskState]  # those that wait for slots, or have an attempt
    parallelism: Usage
    pools: dict[str, Usage]  # with those that tasks name, and that do not exist
    queues: dict[str, Usage]  # Celery's


def take(world: World) -> Census:
    limits = world.parallelism, *world.pool_limits.values(), *world.queue_limits.values()
    usages = {limit: Usage(limit.capacity, limit.used) for limit in limits}
    groups = Counter((task.record.state, task.holds) for task in world.attempts.values())
    groups.update({(TaskState.SCHEDULED, needs): size for needs, size in world.ready.lanes()})
    tasks: Counter[TaskState] = Counter()
    for (state, needs), size in groups.items():
        assert state
        tasks[state] += size
        for limit, slots in needs:
            if usage := usages.get(limit):
                usage.tasks[state] += size
                usage.slots[state] += size * slots

    def in_use(named: dict[str, Limit]) -> dict[str, Usage]:
        found = {name: usages[limit] for name, limit in named.items()}
        return {name: usage for name, usage in found.items() if usage.capacity or usage.tasks}

    return Census(
        dags=sum(dag.has_file for dag in world.dags.values()),
        runs=Counter(run.record.state for run in world.runs.values()),
        tasks=tasks,
        parallelism=usages[world.parallelism],
        pools={name: usages[world.pool_limits[name]] for name in world.pools}
        | in_use(world.pool_limits),
        queues=in_use(world.queue_limits),
    )
