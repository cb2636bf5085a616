"""Database sessions, which cost nothing until they are queried.

Much code opens one only to pass it to a method that needs none here.
"""

import inspect
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import TYPE_CHECKING, Any, Self, TypeVar

from tradewind.sdk import loose_ends

if TYPE_CHECKING:
    from sqlalchemy import orm

R = TypeVar("R")

NEW_SESSION: Any = None

log = logging.getLogger("airflow.task")

_of_thread = threading.local()


class _Scoped(type):
    """`Session()` is the thread's own session, and `Session.query` is short for its `query`."""

    def __call__(cls, **options: Any) -> Any:
        if options:
            return cls.unshared(**options)
        if not hasattr(_of_thread, "session"):
            _of_thread.session = cls.unshared()
        return _of_thread.session

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(cls(), name)

    def unshared(cls, **options: Any) -> Any:
        return super().__call__(**options)

    def remove(cls) -> None:
        cls().close()
        del _of_thread.session


class Session(metaclass=_Scoped):
    def __init__(self, **options: Any) -> None:
        self._options = options
        self._real: orm.Session | None = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if self._real is None and name in _IDLE_WHEN_UNUSED:
            return self._deferred(name)
        return getattr(self._used(), name)

    def __setattr__(self, name: str, value: object) -> None:
        object.__setattr__(self if name.startswith("_") else self._used(), name, value)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _deferred(self, name: str) -> Callable[[], None]:
        return lambda: None if self._real is None else getattr(self._real, name)()

    def _used(self) -> "orm.Session":
        if self._real is None:
            from tradewind.compat.orm import sessions

            self._real = sessions.Session(**self._options)
            if _end_own not in loose_ends.to_tie:
                loose_ends.to_tie.append(_end_own)
        return self._real


_IDLE_WHEN_UNUSED = {"close", "commit", "expire_all", "expunge_all", "flush", "rollback"}


def _end_own(has_failed: bool) -> None:
    """Airflow stored a task's state through the thread's session, and so committed the rest too."""
    with Session() as session:
        if has_failed and session._real and session.has_half_done_work():
            log.warning("The session's uncommitted writes are rolled back, as the code has failed.")
        else:
            session.commit()


@contextmanager
def create_session(scoped: bool = True) -> Iterator[Session]:
    with Session() if scoped else Session.unshared() as session:
        yield session
        session.commit()


def provide_session(func: Callable[..., R]) -> Callable[..., R]:
    """Give `func` a `session`, unless its caller does."""
    names = list(inspect.signature(func).parameters)
    if "session" not in names:
        raise ValueError(f"@provide_session needs {func.__qualname__} to take a `session`. Add it.")
    position = names.index("session")

    @wraps(func)
    def call(*args: Any, **kwargs: Any) -> R:
        if len(args) > position or kwargs.get("session") is not None:
            return func(*args, **kwargs)
        with create_session() as session:
            return func(*args, **kwargs | {"session": session})

    return call
