"""Noticing that a function has left something in memory which a new process would not have."""

import gc
import io
import logging
import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from datetime import date, time, timedelta, tzinfo
from functools import cache
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType

_MOST_OBJECTS = 50_000
# What these keep is a cache, or is outside the process.
_INERT = (logging.Logger, PurePath, date, time, timedelta, tzinfo, io.TextIOBase, CodeType)
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_UNKNOWABLE = object()


class Snapshot:
    """Every object that can be reached from some roots. Holding them keeps their identities."""

    def __init__(self, roots: Iterable[object]) -> None:
        self._environment = dict(os.environ)
        self._objects = list(roots)
        seen: set[int] = set()
        for found in self._objects:  # which grows on the way
            if len(self._objects) > _MOST_OBJECTS:
                self._objects.append(_UNKNOWABLE)
                break
            if id(found) not in seen:
                seen.add(id(found))
                self._objects.extend(_parts_of(found))

    def matches(self, other: "Snapshot") -> bool:
        return (
            self._environment == other._environment
            and list(map(id, self._objects)) == list(map(id, other._objects))
            and id(_UNKNOWABLE) not in map(id, self._objects)
        )


def texts_in(value: object) -> Iterator[str]:
    if type(value) is str:
        yield value
    elif type(value) in (list, tuple, dict):
        for part in gc.get_referents(value):
            yield from texts_in(part)


def _parts_of(value: object) -> Iterable[object]:
    kind = type(value)  # not `isinstance`, which would make a lazy proxy do its work
    if issubclass(kind, _INERT) or kind.__module__.startswith("tradewind."):
        return ()
    if type(value) is FunctionType:
        return _used_by(value)
    if issubclass(kind, ModuleType | type):
        home = getattr(value, "__name__" if issubclass(kind, ModuleType) else "__module__", "")
        names = vars(value).items() if _is_users(home) else ()
        return [part for name, part in names if not name.startswith("__")]
    if hasattr(kind, "__next__") or kind is bytearray:  # they change without a trace
        return [_UNKNOWABLE]
    return gc.get_referents(value)


def _used_by(function: FunctionType) -> Iterator[object]:
    yield from (*(function.__closure__ or ()), function.__defaults__, function.__kwdefaults__)
    yield from vars(function).values()
    if _is_users(function.__globals__.get("__name__", "")):
        for name in _names_in(function.__code__):
            yield function.__globals__.get(name)
            if name in sys.modules and _is_users(name):  # which it may import for itself
                yield sys.modules[name]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


@cache
def _is_users(module: str) -> bool:
    path = getattr(sys.modules.get(module), "__file__", None)
    return isinstance(path, str) and not path.startswith(_INSTALLED) and not _is_ours(module)


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == "tradewind"
