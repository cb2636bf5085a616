"""What authors of their own operators, decorators and DAG factories borrow."""

import inspect
from collections.abc import Callable, Collection, Mapping, MutableMapping
from dataclasses import dataclass
from functools import wraps
from typing import Any, Self, TypeVar

from tradewind.sdk import scope
from tradewind.sdk.callables import determine_kwargs
from tradewind.sdk.context import Context
from tradewind.sdk.dag import DAG
from tradewind.sdk.operator import BaseOperator
from tradewind.sdk.task_group import TaskGroup

R = TypeVar("R")


class BaseAsyncOperator(BaseOperator):
    """Subclass it, and write `async def aexecute`."""

    is_async = True

    async def aexecute(self, context: Context) -> Any:
        raise NotImplementedError(f"{self.task_type} must define aexecute(self, context).")

    def execute(self, context: Context) -> Any:
        import asyncio

        return asyncio.run(self.aexecute(context))


class DagContext:
    """The DAG whose `with` block is open."""

    get_current = get_current_dag = staticmethod(scope.current_dag)

    @staticmethod
    def push(dag: DAG) -> None:
        dag.__enter__()

    @staticmethod
    def pop() -> DAG:
        dag = scope.open_dags[-1]
        dag.__exit__(None, None, None)
        return dag

    push_context_managed_dag, pop_context_managed_dag = push, pop


class TaskGroupContext:
    @staticmethod
    def get_current(dag: DAG | None = None) -> TaskGroup | None:
        """The group that a new task would join."""
        return scope.surroundings(dag, None)[1]

    get_current_task_group = get_current


def context_merge(context: MutableMapping[str, Any], *args: Any, **kwargs: Any) -> None:
    context.update(*args, **kwargs)


def make_kwargs_callable(func: Callable[..., R]) -> Callable[..., R]:
    """`func`, but dropping the keyword arguments that it does not take."""

    @wraps(func)
    def call(*args: Any, **kwargs: Any) -> R:
        return func(*args, **determine_kwargs(func, args, kwargs))

    return call


@dataclass
class KeywordParameters:
    """`determine_kwargs`, in two steps."""

    _kwargs: Mapping[str, Any]

    @classmethod
    def determine(
        cls, func: Callable[..., Any], args: Collection[Any], kwargs: Mapping[str, Any]
    ) -> Self:
        return cls(determine_kwargs(func, args, kwargs))

    def unpacking(self) -> Mapping[str, Any]:
        return self._kwargs

    serializing = unpacking


def is_async_callable(func: Any) -> bool:
    candidates = inspect.unwrap(func), type(func).__call__
    return any(map(inspect.iscoroutinefunction, candidates))
