"""What a task or a group is mapped over, and the arguments that each index gets."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from tradewind.model.spec import CombinedLength, FixedLength, MapLength
from tradewind.sdk.context import Context
from tradewind.sdk.references import Reference, outputs_in
from tradewind.sdk.xcom_arg import XComArg, as_items, is_mappable

if TYPE_CHECKING:
    from tradewind.sdk.node import AbstractOperator


class Argument(NamedTuple):
    value: Any
    verbatim: bool  # it is another task's data, and never a template


class Expansion:
    length: MapLength
    inputs: Any

    def arguments(self, context: Context) -> dict[str, Argument]:
        """The mapped arguments of the running instance."""
        raise NotImplementedError


class Product(Expansion):
    """`expand(a=..., b=...)`: every combination, with the last argument changing fastest."""

    def __init__(self, inputs: Mapping[str, Any]) -> None:
        if not inputs:
            raise TypeError("expand() needs at least one argument to map over.")
        self.inputs = inputs
        parts = tuple(_length_of(value, f"expand({name}=...)") for name, value in inputs.items())
        fixed = [part.length for part in parts if isinstance(part, FixedLength)]
        if len(fixed) == len(parts):
            self.length = FixedLength(math.prod(fixed))
        else:
            self.length = parts[0] if len(parts) == 1 else CombinedLength("product", parts)

    def arguments(self, context: Context) -> dict[str, Argument]:
        remaining = context["ti"].map_index
        first, chosen = next(iter(self.inputs)), {}
        for name, source in reversed(self.inputs.items()):
            items = _items(source, context)
            # The first takes what remains, which spares a request for its length.
            remaining, index = (0, remaining) if name == first else divmod(remaining, len(items))
            chosen[name] = _argument(items[index], source, context)
        return dict(reversed(chosen.items()))


class Rows(Expansion):
    """`expand_kwargs([...])`: one instance for each dict."""

    def __init__(self, inputs: Any) -> None:
        self.inputs = inputs
        self.length = _length_of(inputs, "expand_kwargs()")
        for row in () if isinstance(inputs, XComArg) else inputs:
            if not isinstance(row, XComArg):
                _check_row(row)

    def arguments(self, context: Context) -> dict[str, Argument]:
        item = _items(self.inputs, context)[context["ti"].map_index]
        row = item.resolve(context) if isinstance(item, Reference) else item
        _check_row(row)
        # As on Airflow, and unlike in `expand`, a row's strings are templates wherever it is from.
        return {name: _argument(value, None, context) for name, value in row.items()}


class MappedArgument(Reference):
    """An argument of a mapped `@task_group` function."""

    def __init__(self, expansion: Expansion, name: str) -> None:
        self._expansion, self._name = expansion, name

    def sources(self) -> Iterator["AbstractOperator"]:
        return outputs_in(self._expansion.inputs)

    def resolve(self, context: Context) -> Any:
        return self._expansion.arguments(context)[self._name].value


def _length_of(value: Any, call: str) -> MapLength:
    if isinstance(value, XComArg):
        return value.map_length()
    if is_mappable(value):
        return FixedLength(len(value))
    raise ValueError(
        f"{call} needs a list, a dict or a task's output, not {type(value).__name__}. "
        "Pass a value that all instances share to partial()."
    )


def _items(source: Any, context: Context) -> Sequence[Any]:
    return source.items_in(context) if isinstance(source, XComArg) else as_items(source)


def _argument(item: Any, source: Any, context: Context) -> Argument:
    if isinstance(item, Reference):
        return Argument(item.resolve(context), True)
    return Argument(item, isinstance(source, XComArg))


def _check_row(row: Any) -> None:
    if not isinstance(row, Mapping) or not all(isinstance(name, str) for name in row):
        raise ValueError(
            f"expand_kwargs() needs a list of dicts of arguments by name, but one item is {row!r}."
        )
