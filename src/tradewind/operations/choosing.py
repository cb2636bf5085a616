"""Which tasks a person means: by name or pattern, with those above or below them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tradewind.core.graph import Graph
from tradewind.core.trigger_rules import Role
from tradewind.model.errors import TradewindError
from tradewind.model.records import UNMAPPED
from tradewind.model.selection import Only, Selection
from tradewind.model.spec import DagSpec
from tradewind.operations import dags, inputs

_FLOW = Role.UPSTREAM, Role.MAP_SOURCE


@dataclass(frozen=True, kw_only=True)
class Choice:
    """With neither names nor a pattern, every task."""

    task_ids: tuple[str, ...] = ()
    pattern: str | None = None  # matches anywhere in a task's id
    map_indexes: tuple[int, ...] = ()
    upstream: bool = False
    downstream: bool = False
    with_teardowns: bool = False  # and the setups that the chosen need
    only: Only | None = None

    def of(self, spec: DagSpec) -> Selection:
        if not self.task_ids and self.pattern is None:
            if self.map_indexes:
                raise TradewindError("--map-index needs a task. Name one with --task-regex.")
            return Selection(only=self.only)
        graph, named = Graph(spec), self._named(spec)
        chosen = named | (below(graph, named) if self.downstream else set())
        chosen |= _above(graph, named) if self.upstream else set()
        chosen |= _setups_and_teardowns(graph, chosen) if self.with_teardowns else set()
        task_ids = tuple(name for name in graph.nodes if name in chosen)
        return Selection(task_ids, self.only, self._indexes(graph, named, chosen))

    def _named(self, spec: DagSpec) -> set[str]:
        named = {dags.task_of(spec, name).task_id for name in self.task_ids}
        if self.pattern is not None:
            search = inputs.pattern(self.pattern).search
            named |= {task.task_id for task in spec.tasks if search(task.task_id)}
        if not named:
            raise TradewindError(
                f"No task of DAG {spec.dag_id!r} matches {self.pattern!r}. "
                f"See `tradewind tasks list {spec.dag_id}`."
            )
        return named

    def _indexes(
        self, graph: Graph, named: set[str], chosen: set[str]
    ) -> dict[str, tuple[int, ...]]:
        """Within a mapped group, an instance's relatives are those of its own index."""
        if not self.map_indexes or self.map_indexes == (UNMAPPED,):
            return {}
        specs = [graph.nodes[name].spec for name in named]
        if not any(spec.map_length for spec in specs):
            raise TradewindError(f"Task {min(named)!r} is not mapped. Leave out --map-index.")
        groups = {spec.mapped_group for spec in specs if spec.mapped_group}
        in_part = {spec.task_id for spec in specs if spec.map_length}
        in_part |= {name for name in chosen if graph.nodes[name].spec.mapped_group in groups}
        return dict.fromkeys(sorted(in_part), self.map_indexes)


def below(graph: Graph, task_ids: Iterable[str]) -> set[str]:
    def children(name: str) -> list[str]:
        return [edge.task_id for edge in graph.nodes[name].out_edges if edge.role in _FLOW]

    return _reached(task_ids, children)


def _above(graph: Graph, task_ids: Iterable[str]) -> set[str]:
    def parents(name: str) -> list[str]:
        edges = graph.in_edges(graph.nodes[name].spec)
        return [edge.task_id for edge in edges if edge.role in _FLOW]

    return _reached(task_ids, parents)


def _setups_and_teardowns(graph: Graph, task_ids: set[str]) -> set[str]:
    """What was torn down must be set up again, and then torn down again."""
    setups = {name for name in task_ids if graph.nodes[name].spec.is_setup}
    for name in task_ids:
        edges = graph.in_edges(graph.nodes[name].spec)
        setups |= {e.task_id for e in edges if e.role in (Role.SETUP, Role.INDIRECT_SETUP)}
    children = {child for name in setups for child in graph.nodes[name].downstream()}
    return setups | {name for name in children if graph.nodes[name].spec.is_teardown}


def _reached(start: Iterable[str], step: Callable[[str], list[str]]) -> set[str]:
    found: set[str] = set()
    pending = list(start)
    while pending:
        new = set(step(pending.pop())) - found
        found |= new
        pending += new
    return found
