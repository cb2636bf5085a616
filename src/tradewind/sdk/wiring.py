"""Drawing dependencies: the arrows, their labels, and the functions that draw many at once."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Self, TypeAlias, TypeVar

from tradewind.sdk.exceptions import AirflowException

if TYPE_CHECKING:
    from tradewind.sdk.node import AbstractOperator

Ends: TypeAlias = "Linkable | Iterable[Linkable]"
E = TypeVar("E", bound=Ends)


class Linkable:
    """Anything that can stand beside `>>`: a task, its output, a group or a label."""

    @property
    def roots(self) -> Sequence["AbstractOperator"]:
        """The tasks that an incoming arrow reaches."""
        raise NotImplementedError

    @property
    def leaves(self) -> Sequence["AbstractOperator"]:
        """The tasks that an outgoing arrow leaves from."""
        raise NotImplementedError

    def _reached_from(self, above: "Linkable") -> None:
        """Called for each incoming arrow."""

    def set_downstream(
        self, task_or_task_list: Ends, edge_modifier: "EdgeModifier | None" = None
    ) -> None:
        for other in _each(task_or_task_list):
            _connect(self, other, edge_modifier)

    def set_upstream(
        self, task_or_task_list: Ends, edge_modifier: "EdgeModifier | None" = None
    ) -> None:
        for other in _each(task_or_task_list):
            _connect(other, self, edge_modifier)

    def __rshift__(self, other: E) -> E:
        self.set_downstream(other)
        return other

    def __lshift__(self, other: E) -> E:
        self.set_upstream(other)
        return other

    def __rrshift__(self, other: Ends) -> Self:
        self.set_upstream(other)
        return self

    def __rlshift__(self, other: Ends) -> Self:
        self.set_downstream(other)
        return self


class EdgeModifier(Linkable):
    """Stands in the middle of an arrow, and names it: `a >> Label("if late") >> b`."""

    def __init__(self, label: str | None = None) -> None:
        self.label = label
        self.above: list[Linkable] = []
        self.below: list[Linkable] = []


def Label(label: str) -> EdgeModifier:
    """A name for the arrow in which it stands."""
    return EdgeModifier(label)


def chain(*tasks: Ends) -> None:
    """Connect each argument to the next. Two lists in a row are connected pair by pair."""
    for above, below in pairwise(tasks):
        if isinstance(above, Linkable) or isinstance(below, Linkable):
            cross_downstream(above, below)
            continue
        upstream, downstream = _each(above), _each(below)
        if len(upstream) != len(downstream):
            raise AirflowException(
                f"chain cannot pair a list of {len(upstream)} with a list of {len(downstream)}. "
                "Use chain_linear to connect each to all."
            )
        for source, target in zip(upstream, downstream, strict=True):
            source.set_downstream(target)


def chain_linear(*elements: Ends) -> None:
    """Connect everything in each argument to everything in the next."""
    for above, below in pairwise(elements):
        cross_downstream(above, below)


def cross_downstream(from_tasks: Ends, to_tasks: Ends) -> None:
    """Connect everything in `from_tasks` to everything in `to_tasks`."""
    targets = _each(to_tasks)
    for source in _each(from_tasks):
        source.set_downstream(targets)


def _each(ends: Ends) -> list[Linkable]:
    several = not isinstance(ends, Linkable | str) and isinstance(ends, Iterable)
    found: list[Linkable] = []
    for end in ends if several else [ends]:  # type: ignore[union-attr]
        if isinstance(end, list | tuple):
            found += _each(end)
        elif isinstance(end, Linkable):
            found.append(end)
        else:
            hint = " Call a decorated function to get its task." if callable(end) else ""
            raise AirflowException(
                f"Only tasks, their outputs and groups can depend on each other, not {end!r}.{hint}"
            )
    return found


def _connect(above: Linkable, below: Linkable, label: EdgeModifier | None) -> None:
    if isinstance(below, EdgeModifier):
        below.above.append(above)
        for target in below.below:
            above.set_downstream(target, below)
    elif isinstance(above, EdgeModifier):
        above.below.append(below)
        for source in above.above:
            source.set_downstream(below, above)
    else:
        below._reached_from(above)
        targets = below.roots
        for leaf in above.leaves:
            for root in targets:
                _add_edge(leaf, root, label)


def _add_edge(
    source: "AbstractOperator", target: "AbstractOperator", label: EdgeModifier | None
) -> None:
    dag = source.get_dag() or target.get_dag()
    if dag is None:
        raise AirflowException(
            f"Neither {source.task_id!r} nor {target.task_id!r} belongs to a DAG, so they cannot "
            "be connected. Create them inside `with DAG(...)`, or pass dag=."
        )
    source.dag = target.dag = dag
    source.downstream_task_ids.add(target.task_id)
    target.upstream_task_ids.add(source.task_id)
    if label and label.label:
        dag.set_edge_info(source.task_id, target.task_id, {"label": label.label})
