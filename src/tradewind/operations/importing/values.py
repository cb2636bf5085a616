"""XComs and runs' confs, from the forms in which Airflow stores them.

Nothing that a value names is imported or called.
"""

import json
import pickletools
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from typing import Any
from uuid import UUID

import pendulum

_PICKLE = b"\x80"
_LARGEST_CONF = 2**24
_FAULTS = ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError


class Unreadable(Exception):
    pass


class Pickled(Unreadable):
    pass


def xcom(stored: bytes | str | None) -> Any:
    if isinstance(stored, bytes) and stored.startswith(_PICKLE):
        raise Pickled
    try:
        return json.loads(stored or "null", object_hook=_restored)
    except _FAULTS:
        raise Unreadable from None


def conf(stored: bytes | str | None) -> bytes | None:
    """As a run's record has it, if it can be read. Before Airflow 3, it is always a pickle."""
    try:
        value = _plain(stored) if isinstance(stored, bytes) else json.loads(stored or "null")
        if isinstance(value, str):  # as Airflow 1.10 keeps one that an operator gave as text
            value = json.loads(value)
        is_small = _length(value := {**(value or {})}, {}) <= _LARGEST_CONF
        return json.dumps(value).encode() if is_small else None
    except _FAULTS:
        return None


def _length(value: Any, known: dict[int, int]) -> int:
    """Of its text, roughly. A few bytes of a pickle can name one list a billion times over."""
    if id(value) not in known:
        if isinstance(value, dict | list):
            parts = [*value, *value.values()] if isinstance(value, dict) else value
            known[id(value)] = 2 + sum(_length(each, known) for each in parts)
        else:
            known[id(value)] = 2 + len(str(value))
    return known[id(value)]


def _restored(found: dict[str, Any]) -> Any:
    """A class that is not one of these stays the dict that describes it."""
    restore = "__data__" in found and _CLASSES.get(str(found.get("__classname__")))
    return restore(found["__data__"]) if restore else found


def _moment(data: dict[str, Any]) -> datetime:
    moment = datetime.fromtimestamp(data["timestamp"], UTC)
    return moment.astimezone(_zone(data["tz"])) if data["tz"] else moment.replace(tzinfo=None)


def _zone(data: Any) -> tzinfo:
    name = data[0] if isinstance(data, list | tuple) else data
    return timezone(timedelta(seconds=name)) if isinstance(name, int) else pendulum.timezone(name)


_CLASSES: dict[str, Callable[[Any], Any]] = {
    "builtins.tuple": tuple,
    "builtins.set": set,
    "builtins.frozenset": frozenset,
    "datetime.date": date.fromisoformat,
    "datetime.datetime": _moment,
    "datetime.timedelta": lambda seconds: timedelta(seconds=seconds),
    "decimal.Decimal": lambda number: Decimal(str(number)),
    "pendulum.date.Date": date.fromisoformat,
    "pendulum.datetime.DateTime": lambda data: pendulum.instance(_moment(data), tz=None),
    "uuid.UUID": UUID,
}

_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_SCALARS = "INT", "INT1", "INT2", "LONG1", "LONG4", "FLOAT", "UNICODE", "UNICODE8", "STRING"
_TAKEN = {"APPEND": 1, "SETITEM": 2, "EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}


def _plain(pickle: bytes) -> Any:
    """Read off its listing, which only goes for dicts, lists, text and numbers."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}
    for opcode, argument, _ in pickletools.genops(pickle):
        name, taken = opcode.name, []
        if name in _TAKEN or name in ("APPENDS", "SETITEMS", "TUPLE"):
            first = len(stack) - _TAKEN[name] if name in _TAKEN else marks.pop()
            taken, stack[first:] = stack[first:], []
        if name in _CONSTANTS or name.endswith(_SCALARS):
            stack.append(_CONSTANTS.get(name, argument))
        elif name in ("EMPTY_DICT", "EMPTY_LIST") or "TUPLE" in name:
            stack.append({} if name == "EMPTY_DICT" else taken)
        elif name.startswith("APPEND"):
            stack[-1].extend(taken)
        elif name.startswith("SETITEM"):
            stack[-1].update(zip(taken[::2], taken[1::2], strict=True))
        elif name == "MARK":
            marks.append(len(stack))
        elif name == "MEMOIZE" or name.endswith("PUT"):
            memo[len(memo) if argument is None else argument] = stack[-1]
        elif name.endswith("GET"):
            stack.append(memo[argument])
        elif name not in ("PROTO", "FRAME", "STOP"):
            raise ValueError(name)
    return stack.pop()
