"""A function whose call adds a task to the DAG, and stands for that task's output."""

import copy
import functools
import inspect
import re
import typing
from collections.abc import Callable, Collection, Mapping
from types import MethodType
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, Self, TypeVar

from tradewind.sdk import scope
from tradewind.sdk.callables import check_call
from tradewind.sdk.decorators.source import source_in_place
from tradewind.sdk.expansion import Expansion, Product, Rows
from tradewind.sdk.mapped import MappedOperator, check_mappable
from tradewind.sdk.node import AbstractOperator
from tradewind.sdk.operator import BaseOperator
from tradewind.sdk.xcom_arg import PlainXComArg

if TYPE_CHECKING:
    from tradewind.sdk.dag import DAG
    from tradewind.sdk.task_group import TaskGroup

P = ParamSpec("P")
R = TypeVar("R")

_DICT_ANNOTATION = re.compile(r"([\w.]+\.)?(dict|Dict|Mapping|MutableMapping)(\[.*\])?")


class DecoratedOperator(BaseOperator):
    """The first base of an operator that `@task.<kind>` makes; the second does the work."""

    template_fields: Collection[str] = ("op_args", "op_kwargs")

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        op_args: Collection[Any] | None = None,
        op_kwargs: Mapping[str, Any] | None = None,
        kwargs_to_upstream: Mapping[str, Any] | None = None,  # for the second base
        **kwargs: Any,
    ) -> None:
        self.python_callable = python_callable
        self.op_args = op_args or ()
        self.op_kwargs = op_kwargs or {}
        super().__init__(**kwargs, **kwargs_to_upstream or {})

    def get_python_source(self) -> str:
        """The text that defines the function, for an operator that runs it elsewhere."""
        return source_in_place(self.python_callable)


class TaskFunction(Generic[P, R]):
    def __init__(
        self,
        function: Callable[P, R],
        operator_class: type[BaseOperator],
        kwargs: Mapping[str, Any],
    ) -> None:
        if not callable(function):
            raise TypeError(
                f"@task decorates a function, not {function!r}. "
                "Give its options by keyword, as in @task(task_id=...)."
            )
        functools.update_wrapper(self, function, updated=())
        self.function = function
        self.operator_class = operator_class
        self.kwargs = dict(kwargs)
        self.is_setup = self.is_teardown = self.on_failure_fail_dagrun = False
        self._shared: dict[str, Any] = {}

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    # The arguments are not typed as the function's, since any of them may be a task's output.
    def __call__(self, /, *args: Any, **kwargs: Any) -> PlainXComArg:
        kwargs = self._shared | kwargs
        check_call(self.function, args, kwargs)
        return self._marked(self.operator_class(**self._arguments(args, kwargs)))

    def override(self, **kwargs: Any) -> Self:
        """The same function, with other arguments for its operator."""
        other = copy.copy(self)
        other.kwargs = self.kwargs | kwargs
        return other

    def partial(self, /, **kwargs: Any) -> Self:
        """Fix the arguments that all instances of a mapped task share."""
        check_call(self.function, (), kwargs, whole=False)
        other = copy.copy(self)
        other._shared = self._shared | kwargs
        return other

    def expand(self, /, **kwargs: Any) -> PlainXComArg:
        """One instance for each item or, with several arguments, for each combination."""
        expansion = Product(kwargs)
        check_mappable(self.function.__name__, kwargs, self._shared)
        check_call(self.function, (), self._shared | kwargs)
        return self._map(expansion, strict=True)

    def expand_kwargs(self, kwargs: Any, *, strict: bool = True) -> PlainXComArg:
        """One instance for each dict. Unless `strict`, these may override shared arguments."""
        return self._map(Rows(kwargs), strict=strict)

    def _map(self, expansion: Expansion, *, strict: bool) -> PlainXComArg:
        arguments = self.operator_class.partial(**self._arguments((), self._shared)).kwargs
        return self._marked(
            MappedOperator(
                self.operator_class, arguments, expansion, strict=strict, into="op_kwargs"
            )
        )

    def _arguments(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        arguments = dict(self.kwargs)
        if arguments.get("multiple_outputs") is None:
            arguments["multiple_outputs"] = _returns_a_dict(self.function)
        label = arguments.get("task_id") or self.function.__name__
        arguments["task_id"] = get_unique_task_id(
            label, arguments.get("dag"), arguments.get("task_group")
        )
        return arguments | {"python_callable": self.function, "op_args": args, "op_kwargs": kwargs}

    def _marked(self, task: AbstractOperator) -> PlainXComArg:
        if not (task.doc or task.doc_md or task.doc_json or task.doc_yaml or task.doc_rst):
            task.doc_md = self.function.__doc__
        if self.is_setup:
            task.as_setup()
        if self.is_teardown:
            task.as_teardown(on_failure_fail_dagrun=self.on_failure_fail_dagrun)
        return task.output


def task_decorator_factory(
    python_callable: Callable[..., Any] | None = None,
    *,
    decorated_operator_class: type[BaseOperator],
    **kwargs: Any,
) -> Any:
    """The body of any `@task.<kind>`, which may be used with or without parentheses."""
    if python_callable is None:
        return lambda function: TaskFunction(function, decorated_operator_class, kwargs)
    return TaskFunction(python_callable, decorated_operator_class, kwargs)


def get_unique_task_id(
    task_id: str, dag: "DAG | None" = None, task_group: "TaskGroup | None" = None
) -> str:
    """`task_id` or, if that is taken, the next free one of `task_id__1`, `task_id__2` and so on."""
    dag, group = scope.surroundings(dag, task_group)
    return dag._ids.unused(group.prefix, task_id) if dag and group else task_id


def _returns_a_dict(function: Callable[..., Any]) -> bool:
    annotation = getattr(function, "__annotations__", {}).get("return")
    if isinstance(annotation, str):
        # Not evaluated: it may use names that exist only for type checkers.
        if _DICT_ANNOTATION.fullmatch(annotation):
            return True
        annotation = getattr(inspect.unwrap(function), "__globals__", {}).get(annotation)
    kind = typing.get_origin(annotation) or annotation
    return isinstance(kind, type) and issubclass(kind, Mapping)
