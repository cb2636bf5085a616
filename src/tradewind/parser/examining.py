"""Importing a file while noting how long it takes, and what it depends on."""

import sys
import threading
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from tradewind.loader import extensions
from tradewind.loader.files import LoadedFile, load_file
from tradewind.model.text import storable
from tradewind.parser.messages import Examination, Examined
from tradewind.protocol.requests import GetConnection, GetPinnedRules, GetVariable, Reply, Request
from tradewind.protocol.runtime import Runtime, use_runtime
from tradewind.sdk.mapped import MappedOperator
from tradewind.sdk.node import AbstractOperator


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
    for task in (task for dag in loaded.dags.values() for task in dag.tasks):
        for conn_id in _connections_of(task):
            found.connections.setdefault(storable(conn_id), task._line)
    return loaded, found


def _connections_of(task: AbstractOperator) -> Iterator[str]:
    given = task.partial_kwargs if isinstance(task, MappedOperator) else vars(task)
    for name, value in given.items():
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
