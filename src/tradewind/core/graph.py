"""A DAG's tasks, indexed for walking downstream. The runs of a DAG share one graph."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tradewind.core.trigger_rules import Role
from tradewind.model.spec import CombinedLength, DagSpec, MapLength, OutputLength, TaskSpec


class Edge(NamedTuple):
    task_id: str  # at the other end
    role: Role
    aligned: bool  # within one mapped group, where index i depends on index i alone


@dataclass(slots=True)
class Node:
    spec: TaskSpec
    order: int
    out_edges: list[Edge] = field(default_factory=list)
    aligned_in_edges: tuple[Edge, ...] = ()
    mapped_over_by: tuple[str, ...] = ()

    def downstream(self) -> list[str]:
        return [edge.task_id for edge in self.out_edges if edge.role is Role.UPSTREAM]


class Graph:
    def __init__(self, spec: DagSpec, scope: Collection[str] = ()) -> None:
        """The tasks of a `scope` wait for no others, and their ends decide the run's too."""
        self.version, self._scope = spec.version(), frozenset(scope)
        self.nodes = {task.task_id: Node(task, order) for order, task in enumerate(spec.tasks)}
        self.mapped_groups: dict[str, list[str]] = {}
        for node in self.nodes.values():
            self._connect(node)
        self.leaves = self._deciding_leaves(set())
        if scope:
            self.leaves += self._deciding_leaves(self.nodes.keys() - self._scope)

    def in_edges(self, task: TaskSpec) -> Iterator[Edge]:
        for source, role in self._dependencies(task):
            is_cut = task.task_id in self._scope and source not in self._scope
            if role is Role.MAP_SOURCE or not is_cut:
                group = self.nodes[source].spec.mapped_group
                yield Edge(source, role, group is not None and group == task.mapped_group)

    def _connect(self, node: Node) -> None:
        task = node.spec
        if task.mapped_group:
            self.mapped_groups.setdefault(task.mapped_group, []).append(task.task_id)
        for edge in self.in_edges(task):
            source = self.nodes[edge.task_id]
            source.out_edges.append(Edge(task.task_id, edge.role, edge.aligned))
            if edge.aligned:
                node.aligned_in_edges += (edge,)
            if edge.role is Role.MAP_SOURCE:
                source.mapped_over_by += (task.task_id,)

    def _dependencies(self, task: TaskSpec) -> Iterator[tuple[str, Role]]:
        for task_id in task.upstream:
            yield task_id, Role.UPSTREAM
            if self.nodes[task_id].spec.is_setup:
                yield task_id, Role.SETUP
        for task_id in task.indirect_setups:
            yield task_id, Role.INDIRECT_SETUP
        for task_id in task.teardown_scope:
            yield task_id, Role.IN_TEARDOWN_SCOPE
        for task_id in map_sources(task.map_length):
            yield task_id, Role.MAP_SOURCE

    def _deciding_leaves(self, outside: set[str]) -> list[str]:
        """The tasks whose states decide a run's. Teardowns are looked past unless they opt in."""
        ignored = outside | {
            task_id
            for task_id, node in self.nodes.items()
            if node.spec.is_teardown and not node.spec.on_failure_fail_dagrun
        }
        leaves = [
            task_id
            for task_id, node in self.nodes.items()
            if task_id not in ignored and ignored.issuperset(node.downstream())
        ]
        return leaves or [task_id for task_id, node in self.nodes.items() if not node.downstream()]


def map_sources(length: MapLength | None) -> Iterator[str]:
    match length:
        case OutputLength(task_id):
            yield task_id
        case CombinedLength(parts=parts):
            for part in parts:
                yield from map_sources(part)
