"""A DAG's tasks, groups and edges."""

from graphlib import CycleError, TopologicalSorter
from operator import attrgetter

from tradewind.model.errors import did_you_mean
from tradewind.sdk.exceptions import AirflowDagCycleException, TaskNotFound
from tradewind.sdk.node import AbstractOperator
from tradewind.sdk.task_group import TaskGroup

_id = attrgetter("task_id")


class DagGraph:
    dag_id: str
    task_dict: dict[str, AbstractOperator]
    task_group: TaskGroup
    edge_info: dict[str, dict[str, dict[str, str]]]

    @property
    def tasks(self) -> list[AbstractOperator]:
        return list(self.task_dict.values())

    @property
    def task_ids(self) -> list[str]:
        return list(self.task_dict)

    @property
    def roots(self) -> list[AbstractOperator]:
        return [task for task in self.tasks if not task.upstream_task_ids]

    @property
    def leaves(self) -> list[AbstractOperator]:
        return [task for task in self.tasks if not task.downstream_task_ids]

    @property
    def teardowns(self) -> list[AbstractOperator]:
        return [task for task in self.tasks if task.is_teardown]

    @property
    def task_group_dict(self) -> dict[str, TaskGroup]:
        return self.task_group.get_task_group_dict()

    def has_task(self, task_id: str) -> bool:
        return task_id in self.task_dict

    def has_task_group(self, task_group_id: str) -> bool:
        return task_group_id in self.task_group_dict

    def get_task(self, task_id: str) -> AbstractOperator:
        if task_id not in self.task_dict:
            hint = did_you_mean(task_id, self.task_dict)
            raise TaskNotFound(f"DAG {self.dag_id!r} has no task {task_id!r}.{hint}")
        return self.task_dict[task_id]

    def set_dependency(self, upstream_task_id: str, downstream_task_id: str) -> None:
        self.get_task(upstream_task_id).set_downstream(self.get_task(downstream_task_id))

    def get_edge_info(self, upstream_task_id: str, downstream_task_id: str) -> dict[str, str]:
        return self.edge_info.get(upstream_task_id, {}).get(downstream_task_id, {})

    def set_edge_info(
        self, upstream_task_id: str, downstream_task_id: str, info: dict[str, str]
    ) -> None:
        self.edge_info.setdefault(upstream_task_id, {})[downstream_task_id] = info

    def topological_sort(self) -> tuple[AbstractOperator, ...]:
        """The tasks, each after all that it depends on."""
        graph = {task.task_id: sorted(task.upstream_task_ids) for task in self.tasks}
        try:
            return tuple(self.task_dict[name] for name in TopologicalSorter(graph).static_order())
        except CycleError as error:
            cycle = AirflowDagCycleException(
                f"DAG {self.dag_id!r} has a cycle: {' >> '.join(error.args[1])}. "
                "Remove one of these dependencies."
            )
            cycle.task_ids = error.args[1]
            raise cycle from None

    def check_cycle(self) -> None:
        self.topological_sort()

    def get_tree_view(self) -> str:
        """A line for each root, with what follows it indented below."""
        lines, pending = [], [(0, task) for task in sorted(self.roots, key=_id, reverse=True)]
        while pending:
            level, task = pending.pop()
            lines.append(f"{'    ' * level}{task}\n")
            pending += [(level + 1, below) for below in reversed(task.downstream_list)]
        return "".join(lines)

    def tree_view(self) -> None:
        print(self.get_tree_view(), end="")
