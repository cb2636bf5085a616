"""The task's side of a call in another interpreter: it starts the guest, and answers it."""

import logging
import operator
import os
import pickle
import signal
import socket
import subprocess
from collections.abc import Callable, ItemsView, KeysView, Mapping, Sequence, ValuesView
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from enum import Enum
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import pendulum
from lazy_object_proxy import Proxy  # type: ignore[import-untyped]

from tradewind.config import settings
from tradewind.operators.interpreters.link import Link
from tradewind.processes.orders import MARK
from tradewind.protocol.runtime import ask
from tradewind.sdk.context import Context
from tradewind.sdk.exceptions import AirflowException

# Loads this folder under another name, as the guest may lack all that `tradewind` imports.
_BOOTSTRAP = """\
import sys, types
sys.path[:] = filter(None, sys.path)
if sys.version_info < (3, 6): sys.exit('Python %d.%d is too old.' % sys.version_info[:2])
sys.modules['_tradewind'] = types.ModuleType('_tradewind')
sys.modules['_tradewind'].__path__ = [sys.argv[1]]
__import__('_tradewind.guest').guest.main()
"""
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "call": lambda target, args, kwargs: target(*args, **kwargs),
    **{f.__name__: f for f in (getattr, setattr, len, repr, bool, str, list)},
    **{name: getattr(operator, name) for name in ("getitem", "setitem", "contains")},
}
_PLAIN = frozenset({type(None), bool, int, float, str, bytes, tuple, list, dict})
_LOOK_EVERY = 0.2  # a fork of the guest can hold the link open after the guest has died
_OTHER_WAYS = "Pass plain data, or use serializer='cloudpickle' or 'dill'."


class Facts(NamedTuple):
    """What the guest found in its environment."""

    serializer: str
    has_tradewind: bool
    has_pendulum: bool


class Failure(NamedTuple):
    kind: str
    message: str
    traceback: str


@dataclass
class Ending:
    exit_code: int = 0
    value: Any = None
    failure: Failure | None = None


class _Kept(NamedTuple):
    """Marks a value that the guest must use from afar, although it could be copied."""

    value: Any


class _ToGuest(Link):
    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor)
        self.facts: Facts | None = None
        self._kept: dict[int, Any] = {}

    def token_for(self, value: Any) -> tuple[Any, ...] | None:
        kind = type(value)
        if kind in _PLAIN:
            return None
        if kind is Proxy:
            return "copy", value.__wrapped__
        if kind is _Kept:
            return self._keep(value.value)
        if _is_ours(kind):
            if isinstance(value, Enum):
                return "copy", value.value
            if isinstance(value, Sequence) and not isinstance(value, tuple):
                return "copy", list(value)
            if isinstance(value, Mapping) and not isinstance(value, Context):
                return "copy", dict(value)
            return self._keep(value)
        if isinstance(value, ModuleType) and value.__name__.startswith("tradewind."):
            return self._keep(value)
        if self.facts and not self.facts.has_pendulum:
            if kind is pendulum.Date:
                return "copy", date(value.year, value.month, value.day)
            if isinstance(value, pendulum.Duration):
                return "copy", timedelta(seconds=value.total_seconds())
        return super().token_for(value)

    def value_of(self, kind: str, *parts: Any) -> Any:
        return self._kept[parts[0]] if kind == "remote" else super().value_of(kind, *parts)

    def _keep(self, value: Any) -> tuple[str, int]:
        self._kept[id(value)] = value
        return "remote", id(value)


class Host:
    """One call. The guest writes straight to the task's log, as a function in this process does."""

    def __init__(
        self, job: Mapping[str, Any], arguments: object, on_hello: Callable[[Facts], None]
    ) -> None:
        self._job, self._arguments, self._on_hello = job, arguments, on_hello
        self._ending = Ending()

    def run(self, python: str, serializer: str, env: Mapping[str, str]) -> Ending:
        if MARK in os.environ:  # by which the worker finds what an attempt left behind
            env = {**env, MARK: os.environ[MARK]}
        near, far = socket.socketpair()
        link = _ToGuest(near.detach())
        with link.connection:
            with far:
                arguments = [str(Path(__file__).parent), str(far.fileno()), serializer]
                process = subprocess.Popen(
                    [python, "-u", "-c", _BOOTSTRAP, *arguments],
                    env=env,
                    pass_fds=[far.fileno()],
                    start_new_session=True,  # so that one signal reaches all that it starts
                )
            try:
                self._attend(link, process)
                self._ending.exit_code = process.wait()
            finally:
                _stop(process)
        if link.facts is None:
            raise AirflowException(
                f"{python} exited with code {process.returncode} before it could be given the "
                "function. It must be Python 3.6 or newer. The log has what it printed."
            )
        return self._ending

    def _attend(self, link: _ToGuest, process: subprocess.Popen[bytes]) -> None:
        with suppress(EOFError, ConnectionError):
            while True:
                has_ended = process.poll() is not None
                if link.connection.poll(0 if has_ended else _LOOK_EVERY):
                    self._answer(link, *link.receive())
                elif has_ended:
                    return

    def _answer(self, link: _ToGuest, kind: str, data: bytes) -> None:
        match kind:
            case "hello":
                link.facts = Facts(**link.unpack(data))
                self._on_hello(link.facts)
                link.send("value", self._job)
                link.serializer = import_module(link.facts.serializer)
            case "arguments":
                self._send_arguments(link)
            case "use" | "ask":
                try:
                    request = link.unpack(data)
                    link.send("value", _use(*request) if kind == "use" else _relay(request))
                except Exception as error:
                    link.send("error", _portable(error))
            case "returned":
                self._ending.value = _result(link, data)
                link.send("value", None)
            case _:
                failure = Failure(*link.unpack(data))
                if kind == "unsendable":
                    why = f"The function's result cannot be sent back: {failure.message}."
                    failure = failure._replace(message=f"{why} {_OTHER_WAYS}", traceback="")
                self._ending.failure = failure
                link.send("value", None)

    def _send_arguments(self, link: _ToGuest) -> None:
        try:
            link.send("value", self._arguments)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise AirflowException(
                f"An argument cannot be sent to the other interpreter: {error}. {_OTHER_WAYS}"
            ) from None


def _stop(process: subprocess.Popen[bytes]) -> None:
    """End the guest, if it still runs. It gets a part of the task's own time to tidy up."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        if process.poll() is None:
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, number)
                process.wait(settings.STOP_GRACE.get() / 4)


def _is_ours(kind: type) -> bool:
    return any(str(base.__module__).startswith("tradewind.") for base in kind.__mro__)


def _use(operation: str, target: Any, args: tuple[Any, ...]) -> Any:
    value = _OPERATIONS[operation](target, *args)
    if isinstance(value, KeysView | ItemsView | ValuesView):
        return list(value)
    stays = callable(value) or isinstance(value, ModuleType | logging.Logger)
    return _Kept(value) if stays and type(value) is not Proxy else value


def _relay(request: bytes) -> bytes:
    return pickle.dumps(ask(pickle.loads(request)))


def _portable(error: Exception) -> tuple[bytes, str, str]:
    """The error, and the nearest built-in kind for a guest that lacks its class."""
    pickled = b""
    with suppress(Exception):
        pickled = pickle.dumps(error, 4)
    built_in = next(base for base in type(error).__mro__ if base.__module__ == "builtins")
    return pickled, built_in.__name__, str(error)


def _result(link: _ToGuest, data: bytes) -> Any:
    try:
        return link.unpack(data)
    except Exception as error:
        raise AirflowException(
            f"The function's result cannot be loaded in the worker's environment: {error!r}. "
            "Return plain data, or install the package of its class on the worker too."
        ) from None
