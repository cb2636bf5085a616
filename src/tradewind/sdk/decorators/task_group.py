"""`@task_group`: a function whose call builds a group."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, Generic, Protocol, TypeVar, cast, overload

from tradewind.sdk.callables import check_call
from tradewind.sdk.expansion import Expansion, MappedArgument, Product, Rows
from tradewind.sdk.mapped import check_mappable
from tradewind.sdk.task_group import MappedTaskGroup, TaskGroup

R = TypeVar("R")  # what a call gives


class GroupFunction(Generic[R]):
    """Calling it gives what the function returns or, if that is nothing, the group."""

    def __init__(
        self, function: Callable[..., Any], options: dict[str, Any], shared: dict[str, Any]
    ) -> None:
        functools.update_wrapper(self, function, updated=())
        self.function = function
        self._options = {
            "group_id": function.__name__,
            "tooltip": function.__doc__ or "",
            "add_suffix_on_collision": True,
            **options,
        }
        self._shared = shared

    # The arguments are not typed as the function's, since any of them may be a task's output.
    def __call__(self, /, *args: Any, **kwargs: Any) -> R:
        return self._fill(TaskGroup(**self._options), args, kwargs)

    def override(self, **options: Any) -> "GroupFunction[R]":
        """The same function, with other arguments for its `TaskGroup`."""
        return GroupFunction(self.function, self._options | options, self._shared)

    def partial(self, **kwargs: Any) -> "GroupFunction[R]":
        """Fix the arguments that all instances of a mapped group share."""
        check_call(self.function, (), kwargs, whole=False)
        return GroupFunction(self.function, self._options, self._shared | kwargs)

    def expand(self, **kwargs: Any) -> R:
        """One instance of the group for each item, or each combination of items."""
        check_call(self.function, (), kwargs, whole=False)
        check_mappable(self._options["group_id"], kwargs, self._shared)
        return self._map(Product(kwargs), kwargs)

    def expand_kwargs(self, kwargs: Any) -> R:
        """One instance of the group for each dict of arguments."""
        parameters = inspect.signature(self.function).parameters
        if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters.values()):
            raise TypeError(
                f"expand_kwargs() cannot tell what {self.function.__name__} takes, because it has "
                "*args or **kwargs. Name each of its arguments."
            )
        return self._map(Rows(kwargs), parameters.keys() - self._shared.keys())

    def _map(self, expansion: Expansion, names: Iterable[str]) -> R:
        mapped = {name: MappedArgument(expansion, name) for name in names}
        return self._fill(MappedTaskGroup(expansion, **self._options), (), mapped)

    def _fill(self, group: TaskGroup, args: tuple[Any, ...], kwargs: dict[str, Any]) -> R:
        with group:
            result = self.function(*args, **self._shared | kwargs)
        return cast(R, group if result is None else result)


class _Decorator(Protocol):
    @overload
    def __call__(self, function: Callable[..., None], /) -> GroupFunction[TaskGroup]: ...
    @overload
    def __call__(self, function: Callable[..., R], /) -> GroupFunction[R]: ...


@overload
def task_group(group_id: Callable[..., None], **options: Any) -> GroupFunction[TaskGroup]: ...
@overload
def task_group(group_id: Callable[..., R], **options: Any) -> GroupFunction[R]: ...
@overload
def task_group(group_id: str | None = None, **options: Any) -> _Decorator: ...
def task_group(group_id: Any = None, **options: Any) -> Any:
    """Makes a function build a group when it is called. Takes the arguments of `TaskGroup`."""
    if callable(group_id):
        return GroupFunction(group_id, options, {})
    named = {"group_id": group_id} if group_id else {}
    return lambda function: GroupFunction(function, named | options, {})
