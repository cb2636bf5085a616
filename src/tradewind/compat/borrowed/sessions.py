"""Database sessions, which can be opened and handed on, but not queried.

Much code opens one only to pass it to a method that needs none here.
"""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, NoReturn, Self, TypeVar

from tradewind.sdk.exceptions import UnsupportedFeature

R = TypeVar("R")

NEW_SESSION: Any = None


def _refuse(name: str) -> NoReturn:
    if name.startswith("_"):
        raise AttributeError(name)
    raise UnsupportedFeature(
        f"session.{name} is not supported by Tradewind, as DAG code cannot query its database. "
        "Use DagRun.find, ti.xcom_pull, Variable, BaseHook.get_connection or the `tradewind` "
        "command."
    )


class _AlsoASession(type):
    """In Airflow, `Session.query` is short for `Session().query`."""

    def __getattr__(cls, name: str) -> NoReturn:
        _refuse(name)


class Session(metaclass=_AlsoASession):
    def __init__(self, **options: Any) -> None:
        """The options tune queries, all of which are refused."""

    def __getattr__(self, name: str) -> NoReturn:
        _refuse(name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @staticmethod
    def close() -> None:
        """Nothing can have been added, so nothing is left to write or to undo."""

    commit = flush = rollback = remove = expunge_all = close


def create_session(scoped: bool = True) -> Session:
    return Session()


def provide_session(func: Callable[..., R]) -> Callable[..., R]:
    """Give `func` a `session`, unless its caller does."""
    names = list(inspect.signature(func).parameters)
    if "session" not in names:
        raise ValueError(f"@provide_session needs {func.__qualname__} to take a `session`. Add it.")
    position = names.index("session")

    @wraps(func)
    def call(*args: Any, **kwargs: Any) -> R:
        if len(args) <= position:
            kwargs.setdefault("session", Session())
        return func(*args, **kwargs)

    return call
