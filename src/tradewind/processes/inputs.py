"""What an import depended on, and so when it has to be repeated."""

import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import source_from_cache
from inspect import getattr_static
from itertools import takewhile
from typing import Any, Self

from msgspec import Struct

from tradewind.processes import stamps

_READS = frozenset({"open", "os.listdir", "os.scandir"})
_QUESTIONS = frozenset({
    "os.fork", "os.posix_spawn", "os.system", "socket.connect", "socket.sendto", "sqlite3.connect",
    "subprocess.Popen", "tradewind.request",
})  # fmt: skip
_NOT_FILES = ("/proc/", "/sys/", "/dev/")
# Their native code leaves files and the network to Python.
_ONLY_COMPUTE = frozenset({
    "_cyutility", "charset_normalizer", "greenlet", "numpy", "pandas", "pydantic_core", "regex",
    "rpds", "simplejson", "sqlalchemy", "wrapt", "yaml",
})  # fmt: skip
_MOST_FILES = 500  # each is looked at before every attempt
_CHEAP = 0.03  # seconds of CPU
_CHEAP_TOGETHER = 0.3
_LONGEST_REST = 900.0


class Inputs(Struct, frozen=True):
    files: dict[str, stamps.Stamp] = {}  # the user's own modules, data files and folders
    cost: float = 0.0  # seconds of CPU
    is_complete: bool = False  # as far as can be seen, only `files` and the clock matter

    def after(self, earlier: "Inputs") -> "Inputs":
        """Those of an import that began with what an `earlier` one had loaded."""
        is_complete = earlier.is_complete and self.is_complete
        return Inputs(earlier.files | self.files, self.cost, is_complete)

    def rest(self, interval: float) -> float:
        """How long the import stays good if its files do not change."""
        if not self.is_complete:
            return interval
        return max(interval, min(interval * self.cost / _CHEAP, _LONGEST_REST))


def rest_together(imports: Iterable[Inputs], interval: float) -> float:
    """Likewise for many complete imports: each may be cheap, and a round of them all is not."""
    cost = sum(each.cost for each in imports)
    return min(interval * cost / _CHEAP_TOGETHER, _LONGEST_REST)


class InputWatch:
    """Wraps an import, and then has its `inputs`."""

    inputs: Inputs

    def __enter__(self) -> Self:
        self._read: dict[str, stamps.Stamp] = {}
        self._loaded: dict[str, stamps.Stamp] = {}  # modules, as they were just before
        # Not all of their names: in a fork, to touch those would copy three hundred pages.
        self._last_module, self._began = next(reversed(sys.modules)), time.process_time()
        self._events, self._has_asked = _READS | _QUESTIONS, False
        sys.addaudithook(self._on_event)
        return self

    def __exit__(self, *_: object) -> None:
        self._events = frozenset()  # a hook cannot be removed
        modules = _imported_since(self._last_module)
        may_have_asked = self._has_asked or any(map(_is_unwatchable, modules))
        # Watching a file that the import itself rewrites would repeat the import for ever.
        steady = {path: old for path, old in self._read.items() if stamps.stamp(path) == old}
        watched = steady if len(steady) <= _MOST_FILES else {}
        saw_all = len(watched) == len(self._read) and not stamps.any_changed(self._loaded)
        self.inputs = Inputs(
            files=watched | stamps.of_own_modules(modules),
            cost=time.process_time() - self._began,
            is_complete=saw_all and not may_have_asked,
        )

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in self._events:
            return
        if event in _QUESTIONS:
            self._has_asked = True
        elif not (event == "open" and arguments[2] & os.O_WRONLY):
            self._note(arguments[0], reader=str(sys._getframe(1).f_globals.get("__name__")))

    def _note(self, target: Any, reader: str) -> None:
        if reader.startswith("importlib"):  # it lists the DAG folder, which every new file changes
            self._note_module(str(target))
            return
        with suppress(TypeError, OSError):  # a descriptor, or no working folder
            path = os.path.abspath(os.fsdecode("." if target is None else target))  # noqa: PTH100
            if path.isprintable() and not path.startswith(_NOT_FILES + stamps.INSTALLED):
                self._read.setdefault(path, stamps.stamp(path))

    def _note_module(self, opened: str) -> None:
        """Its bytecode is looked for before its source is read."""
        if opened.endswith(".pyc") and not opened.startswith(stamps.INSTALLED):
            with suppress(ValueError):  # it has no source
                path = source_from_cache(opened)
                self._loaded.setdefault(path, stamps.stamp(path))


def _imported_since(module: str) -> list[str]:
    """All, if that one has been removed."""
    while True:
        with suppress(RuntimeError):  # a thread of the file's has just imported another
            return list(takewhile(module.__ne__, reversed(sys.modules)))


def _is_unwatchable(module: str) -> bool:
    """A native library, such as a database's driver, reads and connects with no audit event."""
    if module.partition(".")[0] in _ONLY_COMPUTE:
        return False
    path = str(getattr_static(sys.modules.get(module), "__file__", ""))
    return path.endswith(tuple(EXTENSION_SUFFIXES)) and "lib-dynload" not in path
