"""The program of the other interpreter: it gets one function from the host, and calls it."""

import __future__

import builtins
import fcntl
import inspect
import linecache
import logging
import os
import pickle
import sys
import threading
import traceback
from contextlib import ExitStack, suppress
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from .link import Link, optional_module

# Annotations may name what the DAG file imports, so they are not evaluated.
_FLAGS = getattr(getattr(__future__, "annotations", None), "compiler_flag", 0)


class _ToHost(Link):
    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor)
        self._lock = threading.Lock()

    def exchange(self, kind: str, value: Any) -> Any:
        """Safe to call from the function's threads and, on Linux, from its forks."""
        with self._lock, ExitStack() as turn:
            if sys.platform == "linux":  # other systems cannot lock a socket
                fcntl.lockf(self.connection, fcntl.LOCK_EX)
                turn.callback(fcntl.lockf, self.connection, fcntl.LOCK_UN)
            self.send(kind, value)
            verdict, data = self.receive()
        if verdict == "error":
            raise _error(*self.unpack(data))
        return self.unpack(data)

    def token_for(self, value: Any) -> "tuple[Any, ...] | None":
        if type(value) is Remote:
            return "remote", value._remote_handle
        return super().token_for(value)

    def value_of(self, kind: str, *parts: Any) -> Any:
        return Remote(self, *parts) if kind == "remote" else super().value_of(kind, *parts)


def _forwarded(operation: str) -> Any:
    def method(remote: "Remote", *args: Any) -> Any:
        return remote._remote_link.exchange("use", (operation, remote, args))

    return method


class Remote:
    """An object that stays with the host, such as `ti` or `macros`. Each use is carried there."""

    _remote_link: _ToHost
    _remote_handle: int

    def __init__(self, link: _ToHost, handle: int) -> None:
        vars(self).update(_remote_link=link, _remote_handle=handle)

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("__", "_remote_")):  # `copy` and its like probe for these
            raise AttributeError(name)
        return self._remote_link.exchange("use", ("getattr", self, (name,)))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._remote_link.exchange("use", ("call", self, (args, kwargs)))

    def __iter__(self) -> Any:
        return iter(self._remote_link.exchange("use", ("list", self, ())))

    def __deepcopy__(self, memo: object) -> "Remote":
        return self

    __setattr__ = _forwarded("setattr")
    __getitem__ = _forwarded("getitem")
    __setitem__ = _forwarded("setitem")
    __contains__ = _forwarded("contains")
    __len__ = _forwarded("len")
    __bool__ = _forwarded("bool")
    __str__ = _forwarded("str")
    __repr__ = _forwarded("repr")


def _error(pickled: bytes, built_in: str, message: str) -> BaseException:
    try:
        error: BaseException = pickle.loads(pickled)
    except Exception:  # its class is not installed here
        error = getattr(builtins, built_in)(message)
    return error


class _Relay:
    """Tradewind's runtime in this process: the host asks on its behalf."""

    def __init__(self, link: _ToHost) -> None:
        self._link = link

    def ask(self, request: Any) -> Any:
        return pickle.loads(self._link.exchange("ask", pickle.dumps(request)))


def _serve_airflow() -> bool:
    """Make `airflow.*` exist, if this interpreter has Tradewind."""
    try:
        import_module("tradewind.compat").install()
        import_module("tradewind.protocol.runtime")
    except (ImportError, SyntaxError):  # PYTHONPATH may show it to a Python too old for it
        return False
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(name)s: %(message)s")
    return True


def _define(job: "dict[str, Any]") -> Any:
    """The function, alone in `__main__`, under the file name and line numbers that it has."""
    source, file = job["source"], job["file"]
    linecache.cache[file] = len(source), None, [f"{line}\n" for line in source.split("\n")], file
    module = sys.modules["__main__"]
    if job["module"]:  # dill looks there for the globals of a lambda
        sys.modules[job["module"]] = module
    names = vars(module)
    names.update(__file__=file, virtualenv_string_args=job["string_args"])
    names.update(os=os, pickle=pickle, sys=sys)  # a function may lean on these, as on Airflow
    exec(compile(source, file, "exec", _FLAGS, dont_inherit=True), names)
    return names[job["name"]]


def _call(link: _ToHost, job: "dict[str, Any]", has_tradewind: bool) -> Any:
    sys.path.extend(job["folders"])
    function = _define(job)
    args, kwargs, context = link.exchange("arguments", None)
    with ExitStack() as stack:
        if has_tradewind:
            from tradewind.protocol.runtime import use_runtime
            from tradewind.sdk.context import set_current_context

            stack.enter_context(use_runtime(_Relay(link)))
            stack.enter_context(set_current_context(context))
        result = function(*args, **kwargs)
        if not inspect.iscoroutine(result):
            return result
        import asyncio

        if hasattr(asyncio, "run"):
            return asyncio.run(result)
        return asyncio.get_event_loop().run_until_complete(result)


def _describe(error: BaseException) -> "tuple[str, str, str]":
    """The error's type, its message, and its traceback without our frames."""
    described = traceback.TracebackException(type(error), error, error.__traceback__)
    ours = (__file__, inspect.getfile(Link))
    described.stack[:] = [frame for frame in described.stack if frame.filename not in ours]
    message = "(its message cannot be printed)"
    with suppress(Exception):
        message = str(error)
    return type(error).__name__, message, "".join(described.format()).rstrip()


def main() -> None:
    _, descriptor, serializer = sys.argv[1:]
    del sys.argv[1:]
    os.set_inheritable(int(descriptor), False)
    link = _ToHost(int(descriptor))
    has_tradewind = _serve_airflow()
    library = optional_module(serializer) or pickle
    job = link.exchange(
        "hello",
        {
            "serializer": library.__name__,
            "has_tradewind": has_tradewind,
            "has_pendulum": find_spec("pendulum") is not None,
        },
    )
    link.serializer = library
    outcome = "raised"
    try:
        result = _call(link, job, has_tradewind)
        outcome = "unsendable"
        link.exchange("returned", result)
    except Exception as error:
        link.exchange(outcome, _describe(error))
        sys.exit(1)
