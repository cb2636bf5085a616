"""Importing a file while noting how long it takes, and what it depends on."""

import inspect
import re
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import cast

from tradewind.loader import extensions
from tradewind.loader.files import LoadedFile, load_file
from tradewind.model.text import storable
from tradewind.parser.messages import Examination, Examined
from tradewind.protocol.requests import GetConnection, GetPinnedRules, GetVariable, Reply, Request
from tradewind.protocol.runtime import Runtime, use_runtime
from tradewind.sdk.mapped import MappedOperator
from tradewind.sdk.node import AbstractOperator

# These run their functions in another interpreter, with other libraries.
_ELSEWHERE = re.compile("Virtualenv|ExternalPython|Docker|Kubernetes")


def examine(
    path: Path, source: bytes, asked: Examination, runtime: Runtime
) -> tuple[LoadedFile, Examined]:
    found, importer = Examined(), threading.get_ident()

    def note_the_line() -> None:
        frames = traceback.walk_stack(sys._current_frames()[importer])
        lines = (line for frame, line in frames if frame.f_code.co_filename == str(path))
        found.slow_line = next(lines, None)

    with use_runtime(_Witness(runtime, asked, found)):
        extensions.load()  # whose time is not the file's
        folders, began = set(sys.path), time.monotonic()
        timer = threading.Timer(asked.slow_after, note_the_line)
        timer.start()
        loaded = load_file(path, source)
        timer.cancel()
    found.seconds = time.monotonic() - began
    found.folders = [storable(str(each)) for each in sys.path if each not in folders]
    tasks = [task for dag in loaded.dags.values() for task in dag.tasks]
    found.code = sorted({place for task in tasks for place in _code_of(task)})
    for task in tasks:
        for conn_id in _connections_of(task):
            found.connections.setdefault(storable(conn_id), task._line)
    return loaded, found


def _code_of(task: AbstractOperator) -> Iterator[tuple[str, str]]:
    kind: type = task.operator_class if isinstance(task, MappedOperator) else type(task)
    yield from _code_of_class(kind)
    if not any(_ELSEWHERE.search(each.__name__) for each in kind.__mro__):
        yield from _home_of(_arguments(task).get("python_callable"))


@cache
def _code_of_class(kind: type) -> set[tuple[str, str]]:
    members = (member for each in kind.__mro__ for member in vars(each).values())
    return {place for member in members for place in _home_of(member)}


def _home_of(function: object) -> Iterator[tuple[str, str]]:
    if type(function) is partial:
        yield from _home_of(function.func)
    elif type(function) is FunctionType:
        code = getattr(inspect.unwrap(function), "__code__", function.__code__)
        if "site-packages" not in code.co_filename:  # which may lie in the DAG folder
            yield storable(code.co_filename), code.co_qualname.partition(".")[0]


def _arguments(task: AbstractOperator) -> dict[str, object]:
    return task.partial_kwargs if isinstance(task, MappedOperator) else vars(task)


def _connections_of(task: AbstractOperator) -> Iterator[str]:
    for name, value in _arguments(task).items():
        # Not `isinstance`, which would make a lazy proxy do its work.
        if name.endswith("conn_id") and type(value) is str and value and "{{" not in value:
            yield value


class _Witness:
    def __init__(self, runtime: Runtime, asked: Examination, found: Examined) -> None:
        self._runtime, self._asked, self._found = runtime, asked, found

    def ask(self, request: Request[Reply]) -> Reply:
        if isinstance(request, GetPinnedRules):
            return cast(Reply, self._asked.pinned_rules)
        reply = self._runtime.ask(request)
        if isinstance(request, GetVariable):
            self._found.variables_read[storable(request.key)] = reply is not None
        elif isinstance(request, GetConnection):
            self._found.connections_read[storable(request.key)] = reply is not None
        return reply
