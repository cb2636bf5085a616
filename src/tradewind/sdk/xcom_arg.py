"""A task's output, as an argument of another task."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, Self

from tradewind.model.records import UNMAPPED
from tradewind.model.spec import CombinedLength, MapLength, OutputLength
from tradewind.sdk.context import Context
from tradewind.sdk.exceptions import XComNotFound
from tradewind.sdk.references import Reference
from tradewind.sdk.teardown import TeardownBlock
from tradewind.sdk.unset import NOTSET
from tradewind.sdk.wiring import Linkable
from tradewind.sdk.xcoms import RETURN_KEY, LazyXComSequence, StoredItems

if TYPE_CHECKING:
    from tradewind.sdk.node import AbstractOperator


class XComArg(Reference, Linkable):
    """Stands for what a task will return. `XComArg(task)` is `task.output`."""

    def __new__(cls, *args: Any, **kwargs: Any) -> "XComArg":
        return super().__new__(PlainXComArg if cls is XComArg else cls)

    @property
    def roots(self) -> Sequence["AbstractOperator"]:
        return list(self.sources())

    @property
    def leaves(self) -> Sequence["AbstractOperator"]:
        return list(self.sources())

    def map(self, f: Callable[[Any], Any]) -> "XComArg":
        """The items, each passed through a plain function in the task that receives it."""
        if hasattr(f, "expand"):
            raise ValueError("map() takes a plain function, not a task. For a task, use expand().")
        return _Mapped(self, f)

    def zip(self, *others: "XComArg", fillvalue: Any = NOTSET) -> "XComArg":
        """Tuples of items: as many as the shortest has or, with `fillvalue`, the longest."""
        return _Zipped((self, *others), fillvalue)

    def concat(self, *others: "XComArg") -> "XComArg":
        """These items, followed by those of the others."""
        return _Joined((self, *others))

    def map_length(self) -> MapLength:
        """How the scheduler can count the items. Obliges the sources to report their lengths."""
        raise NotImplementedError

    def items_in(self, context: Context) -> Sequence[Any]:
        """The value as a sequence to be mapped over."""
        return as_items(self.resolve(context))


class PlainXComArg(XComArg):
    def __init__(self, operator: "AbstractOperator", key: str = RETURN_KEY) -> None:
        self.operator = operator
        self.key = key

    def __repr__(self) -> str:
        key = "" if self.key == RETURN_KEY else f", {self.key!r}"
        return f"XComArg({self.operator!r}{key})"

    def __str__(self) -> str:
        """A template that pulls the value, so that an output works inside an f-string."""
        task = self.operator
        where = f"task_ids={task.task_id!r}, dag_id={task.dag_id!r}, key={self.key!r}"
        return f"{{{{ task_instance.xcom_pull({where}) }}}}"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, PlainXComArg):
            return NotImplemented
        return self.operator is other.operator and self.key == other.key

    def __hash__(self) -> int:
        return hash((id(self.operator), self.key))

    def __getitem__(self, key: str) -> "PlainXComArg":
        if not isinstance(key, str):
            raise ValueError(
                f"The output of {self.operator.task_id!r} can be indexed only by an XCom's key, "
                f"not by {key!r}. Take the item inside the task that receives it."
            )
        return PlainXComArg(self.operator, key)

    def __iter__(self) -> NoReturn:
        raise TypeError(
            f"The output of {self.operator.task_id!r} does not exist until the task has run, so "
            "the DAG file cannot loop over it or unpack it. Map a task over it with expand()."
        )

    def __enter__(self) -> TeardownBlock:
        return self.operator.__enter__()

    def __exit__(self, *error: object) -> None:
        self.operator.__exit__(*error)

    def as_setup(self) -> Self:
        self.operator.as_setup()
        return self

    def as_teardown(
        self,
        *,
        setups: Linkable | Iterable[Linkable] = (),
        on_failure_fail_dagrun: bool | None = None,
    ) -> Self:
        self.operator.as_teardown(setups=setups, on_failure_fail_dagrun=on_failure_fail_dagrun)
        return self

    def sources(self) -> Iterator["AbstractOperator"]:
        yield self.operator

    def map_length(self) -> MapLength:
        if self.key != RETURN_KEY:
            raise ValueError(
                f"A task can be mapped only over what {self.operator.task_id!r} returns, not over "
                f"its XCom {self.key!r}. Add a task that returns that value, and map over that."
            )
        self.operator._is_mapped_over = True
        return OutputLength(self.operator.task_id)

    def resolve(self, context: Context) -> Any:
        value, source = self._pull(context), self.operator
        if not isinstance(value, LazyXComSequence):
            return value
        # Airflow gives None for no results, unless it is version 3 and the task itself is mapped.
        may_be_none = source.dag.airflow_rules == 2 or source.get_closest_mapped_task_group()
        return None if may_be_none and not value else value

    def items_in(self, context: Context) -> Sequence[Any]:
        def whole() -> Sequence[Any]:
            return as_items(self._pull(context))

        source = self.operator
        if self.key != RETURN_KEY or not source._is_mapped_over or source.get_needs_expansion():
            return whole()
        ti = context["ti"]
        at_hand = {ti.map_index: own} if (own := ti._items.get(source.task_id)) else {}
        return StoredItems(ti.dag_run.id, source.task_id, whole, at_hand)

    def _pull(self, context: Context) -> Any:
        ti, source = context["ti"], self.operator
        group = source.get_closest_mapped_task_group()
        aligned = group is not None and group is ti.task.get_closest_mapped_task_group()
        if source.get_needs_expansion() and not aligned:
            return LazyXComSequence(ti.dag_id, ti.run_id, source.task_id, self.key)
        index = ti.map_index if aligned else UNMAPPED
        value = ti.xcom_pull(source.task_id, key=self.key, map_indexes=index, default=NOTSET)
        if value is not NOTSET:
            return value
        if self.key == RETURN_KEY or source.multiple_outputs:
            return None
        raise XComNotFound(
            f"Task {source.task_id!r} pushed no XCom {self.key!r}. If it returns a dict with that "
            "key, give it multiple_outputs=True."
        )


class _Derived(XComArg):
    parts: tuple[XComArg, ...]

    def sources(self) -> Iterator["AbstractOperator"]:
        for part in self.parts:
            yield from part.sources()

    def _lengths(self) -> tuple[MapLength, ...]:
        return tuple(part.map_length() for part in self.parts)


class _Mapped(_Derived):
    def __init__(self, part: XComArg, function: Callable[[Any], Any]) -> None:
        self.parts, self._function = (part,), function

    def map_length(self) -> MapLength:
        return self._lengths()[0]

    def resolve(self, context: Context) -> Sequence[Any]:
        items = self.parts[0].items_in(context)
        return _View(lambda: len(items), lambda index: self._function(items[index]))


class _Zipped(_Derived):
    def __init__(self, parts: tuple[XComArg, ...], fill: Any) -> None:
        self.parts, self._fill = parts, fill

    def map_length(self) -> MapLength:
        return CombinedLength("min" if self._fill is NOTSET else "max", self._lengths())

    def resolve(self, context: Context) -> Sequence[Any]:
        columns = [part.items_in(context) for part in self.parts]
        pick = min if self._fill is NOTSET else max
        return _View(
            lambda: pick(map(len, columns)),
            lambda index: tuple(c[index] if index < len(c) else self._fill for c in columns),
        )


class _Joined(_Derived):
    def __init__(self, parts: tuple[XComArg, ...]) -> None:
        self.parts = parts

    def map_length(self) -> MapLength:
        return CombinedLength("sum", self._lengths())

    def resolve(self, context: Context) -> Sequence[Any]:
        runs = [part.items_in(context) for part in self.parts]

        def item(index: int) -> Any:
            for run in runs:
                if index < len(run):
                    break
                index -= len(run)
            return run[index]

        return _View(lambda: sum(map(len, runs)), item)


class _View(Sequence[Any]):
    """Works out only the items that are read, so that one bad item fails only its own task."""

    def __init__(self, length: Callable[[], int], item: Callable[[int], Any]) -> None:
        self._length, self._item = length, item

    def __repr__(self) -> str:
        return repr(list(self))

    def __len__(self) -> int:
        return self._length()

    def __iter__(self) -> Iterator[Any]:
        return map(self._item, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        return [self._item(i) for i in chosen] if isinstance(index, slice) else self._item(chosen)


def is_mappable(value: Any) -> bool:
    return isinstance(value, Mapping | Sequence) and not isinstance(value, str | bytes | bytearray)


def as_items(value: Any) -> Sequence[Any]:
    """A list as it is; a dict as its (key, value) pairs."""
    if not is_mappable(value):
        raise TypeError(f"Only a list or a dict can be mapped over, not {type(value).__name__}.")
    items: Sequence[Any] = list(value.items()) if isinstance(value, Mapping) else value
    return items
