"""A copy of a DAG that has only some of its tasks."""

import copy
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

from tradewind.sdk.node import AbstractOperator
from tradewind.sdk.task_group import TaskGroup

if TYPE_CHECKING:
    from tradewind.sdk.dag import DAG

D = TypeVar("D", bound="DAG")


def relatives(tasks: Iterable[AbstractOperator], upstream: bool, depth: int | None) -> set[str]:
    found: set[str] = set()
    level = list(tasks)
    while level and depth != 0:
        near = {r.task_id: r for task in level for r in task.get_direct_relatives(upstream)}
        level = [task for task_id, task in near.items() if task_id not in found]
        found.update(near)
        depth = None if depth is None else depth - 1
    return found


def setups_and_teardowns(task: AbstractOperator) -> set[str]:
    """Those that the task runs between."""
    if task.is_setup:
        return {below.task_id for below in task.downstream_list if below.is_teardown}
    found: set[str] = set()
    later = task.get_flat_relative_ids()
    for setup in (above for above in task.get_flat_relatives(upstream=True) if above.is_setup):
        teardowns = {below.task_id for below in setup.downstream_list if below.is_teardown}
        if not task.is_teardown and (not teardowns or teardowns & later):
            found |= {setup.task_id} | (teardowns & later)
    return found


def with_only(dag: D, task_ids: set[str]) -> D:
    subset = copy.copy(dag)
    subset.partial = dag.partial or len(task_ids) < len(dag.task_dict)
    subset._ids, subset._made_runs = copy.deepcopy(dag._ids), []
    subset.task_dict = {t.task_id: copy.copy(t) for t in dag.tasks if t.task_id in task_ids}
    for task in subset.tasks:
        task._dag = subset
        task.upstream_task_ids = task.upstream_task_ids & task_ids
        task.downstream_task_ids = task.downstream_task_ids & task_ids
    subset.task_group = _pruned(dag.task_group, subset, None)
    return subset


def _pruned(group: TaskGroup, subset: "DAG", parent: TaskGroup | None) -> TaskGroup:
    kept = copy.copy(group)
    kept.dag, kept.parent_group, kept.children = subset, parent, {}
    for node_id, child in group.children.items():
        if isinstance(child, TaskGroup):
            if (inner := _pruned(child, subset, kept)).children:
                kept.children[node_id] = inner
        elif task := subset.task_dict.get(node_id):
            kept.children[node_id] = task
            # The outputs among its arguments know a mapped group by its identity.
            task.task_group = group if group.mapped_group else kept
    return kept
