"""What a task's spec needs to know of its ancestors and descendants.

A set of tasks is an integer with one bit for each, so that a long chain does not cost a walk for
every task in it.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property, reduce
from operator import or_

from tradewind.sdk.dag import DAG
from tradewind.sdk.node import AbstractOperator
from tradewind.sdk.options import WeightRule

_PRIORITY_LIMIT = 2**31 - 1


class Relatives:
    def __init__(self, dag: DAG) -> None:
        self._tasks = dag.topological_sort()
        self._position = {task.task_id: index for index, task in enumerate(self._tasks)}
        self._setups = self._set_of(task.task_id for task in self._tasks if task.is_setup)
        self._teardowns = self._set_of(task.task_id for task in self._tasks if task.is_teardown)
        self._by_weight: dict[int, int] = {}
        for index, task in enumerate(self._tasks):
            weight = task.priority_weight
            self._by_weight[weight] = self._by_weight.get(weight, 0) | 1 << index

    def priority(self, task: AbstractOperator) -> int:
        """The task's weight, plus those of the relatives that its weight rule names."""
        total = task.priority_weight
        if task._settled_priority is not None:
            total = task._settled_priority
        elif task.weight_rule != WeightRule.ABSOLUTE:
            family = self._above if task.weight_rule == WeightRule.UPSTREAM else self._below
            if counted := family[task.task_id]:
                total += sum(
                    weight * (counted & tasks).bit_count()
                    for weight, tasks in self._by_weight.items()
                )
        return max(-_PRIORITY_LIMIT, min(total, _PRIORITY_LIMIT))

    def indirect_setups(self, task: AbstractOperator) -> tuple[str, ...]:
        """Setups further up that have no teardown, or one which comes after this task."""
        if task.is_teardown or not self._setups:
            return ()
        setups = self._above[task.task_id] & self._setups & ~self._set_of(task.upstream_task_ids)
        return tuple(
            setup.task_id
            for setup in self._members(setups)
            if not (teardowns := self._set_of(setup.downstream_task_ids) & self._teardowns)
            or teardowns & self._below[task.task_id]
        )

    def teardown_scope(self, task: AbstractOperator) -> tuple[str, ...]:
        """The tasks between a teardown's setups and itself, other than its direct upstreams."""
        if not task.is_teardown:
            return ()
        after = (self._below[above.task_id] for above in task.upstream_list if above.is_setup)
        between = reduce(or_, after, 0) & self._above[task.task_id]
        indirect = between & ~self._set_of(task.upstream_task_ids)
        return tuple(member.task_id for member in self._members(indirect))

    @cached_property
    def _above(self) -> dict[str, int]:
        return self._closure(self._tasks, upstream=True)

    @cached_property
    def _below(self) -> dict[str, int]:
        return self._closure(reversed(self._tasks), upstream=False)

    def _closure(self, tasks: Iterable[AbstractOperator], *, upstream: bool) -> dict[str, int]:
        found: dict[str, int] = {}
        for task in tasks:
            direct = task.get_direct_relative_ids(upstream)
            found[task.task_id] = reduce(or_, map(found.__getitem__, direct), self._set_of(direct))
        return found

    def _set_of(self, task_ids: Iterable[str]) -> int:
        return sum(1 << self._position[task_id] for task_id in task_ids)

    def _members(self, tasks: int) -> Iterator[AbstractOperator]:
        while tasks:
            yield self._tasks[(tasks & -tasks).bit_length() - 1]
            tasks &= tasks - 1
