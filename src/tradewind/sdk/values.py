"""Users' values as bytes: JSON, with a tag on each value that JSON has no type for.

Never pickle: decoding calls nothing but the constructors of plain data and of classes that declare
themselves data. NUL, lone surrogates, NaN and the infinities come back as they went in.
"""

import base64
import dataclasses
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import Path, PurePath
from pkgutil import resolve_name
from typing import Any
from uuid import UUID

import pendulum
from lazy_object_proxy import Proxy  # type: ignore[import-untyped]

_TAG = "$type"

# Each may know a public module that has a class of ours.
PUBLIC_HOMES: list[Callable[[type], str | None]] = []


class Unserializable(TypeError):
    pass


def encode(value: Any, *, inner_tuples: bool = True) -> bytes:
    """Without `inner_tuples`, a tuple in a list or dict becomes a list, as on Airflow 2."""
    try:
        plain = _Flattener(inner_tuples).flatten(value, outermost=True)
    except RecursionError:
        raise Unserializable("The value contains itself, or is nested too deeply.") from None
    return _dump(plain)


def decode(data: bytes) -> Any:
    return json.loads(data.decode("utf-8", "surrogatepass"), object_hook=_restore)


def decode_plainly(data: bytes) -> Any:
    """In JSON's own types. Nothing is imported or constructed, whatever the value names."""
    return json.loads(data.decode("utf-8", "surrogatepass"), object_hook=_simplify)


def split(data: bytes) -> tuple[bytes, ...]:
    """Each item of an encoded list or tuple, or each (key, value) of an encoded dict."""
    match json.loads(data.decode("utf-8", "surrogatepass")):
        case list(items) | {"$type": "tuple", "value": items}:
            return tuple(map(_dump, items))
        case {"$type": "dict", "value": pairs}:
            return tuple(_dump(_tagged("tuple", pair)) for pair in pairs)
        case plain:
            return tuple(_dump(_tagged("tuple", pair)) for pair in plain.items())


def _dump(plain: Any) -> bytes:
    text = json.dumps(plain, ensure_ascii=False, separators=(",", ":"))
    return text.encode("utf-8", "surrogatepass")


@dataclasses.dataclass
class _Flattener:
    inner_tuples: bool

    def flatten(self, value: Any, *, outermost: bool = False) -> Any:
        if value is None or type(value) in (str, int, float, bool):
            return value
        match value:
            case Proxy():
                return self.flatten(value.__wrapped__, outermost=outermost)
            case Enum():
                return self.flatten(value.value)
            case str() | int() | float():
                return value
            case Mapping():
                items = {_key(key): self.flatten(item) for key, item in value.items()}
                return _tagged("dict", list(items.items())) if _TAG in items else items
            case bytes() | bytearray():
                return _tagged("bytes", base64.b64encode(value).decode())
            case tuple() if outermost or self.inner_tuples:
                return _tagged("tuple", [self.flatten(item) for item in value])
            case Sequence():
                return [self.flatten(item) for item in value]
            case set() | frozenset():
                kind = "set" if isinstance(value, set) else "frozenset"
                return _tagged(kind, [_Flattener(True).flatten(item) for item in value])
        return _flatten_scalar(value) or self._flatten_object(value)

    def _flatten_object(self, value: Any) -> Any:
        kind = type(value)
        if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.generic):
            return self.flatten(value.item())
        if not (style := _style_of(kind)):
            raise Unserializable(
                f"A value of type {kind.__qualname__} cannot be stored. Use JSON's types, dates, "
                "a dataclass or a Pydantic model, or save it elsewhere and pass on its address."
            )
        if "<locals>" in kind.__qualname__:
            raise Unserializable(
                f"{kind.__name__} is defined inside a function, where other tasks cannot find it. "
                "Define it at the top level of a module."
            )
        fields = _Flattener(True).flatten(_FIELDS[style](value))
        name = f"{_home_of(kind)}:{kind.__qualname__}"
        return _tagged("object", [name, getattr(kind, "__version__", 0), fields])


def _home_of(kind: type) -> str:
    """A public module where there is one: the value may outlive the layout of our own."""
    if not kind.__module__.startswith("tradewind."):
        return kind.__module__
    return next(filter(None, (find(kind) for find in PUBLIC_HOMES)), kind.__module__)


def _tagged(kind: str, value: Any) -> dict[str, Any]:
    return {_TAG: kind, "value": value}


def _key(key: Any) -> str:
    """As on Airflow, the keys of a dict come back as text."""
    if isinstance(key, str):
        return key
    return json.dumps(key) if key is None or isinstance(key, int | float) else str(key)


def _flatten_scalar(value: Any) -> dict[str, Any] | None:
    match value:
        case datetime():
            kind = "pendulum" if isinstance(value, pendulum.DateTime) else "datetime"
            return _tagged(kind, [value.isoformat(), getattr(value.tzinfo, "key", None)])
        case date():
            return _tagged("date", value.isoformat())
        case time():
            return _tagged("time", value.isoformat())
        case timedelta():
            plain = timedelta.__add__(timedelta(), value)  # pendulum's redefines the three parts
            return _tagged("timedelta", [plain.days, plain.seconds, plain.microseconds])
        case Decimal():
            return _tagged("decimal", str(value))
        case UUID():
            return _tagged("uuid", str(value))
        case PurePath():
            return _tagged("path", str(value))
    return None


def _style_of(kind: type) -> str | None:
    if hasattr(kind, "serialize") and hasattr(kind, "deserialize"):
        return "own"
    if hasattr(kind, "model_validate"):
        return "pydantic"
    if dataclasses.is_dataclass(kind):
        return "dataclass"
    return "attrs" if hasattr(kind, "__attrs_attrs__") else None


_FIELDS: dict[str, Callable[[Any], Any]] = {
    "own": lambda value: value.serialize(),
    "pydantic": lambda value: value.model_dump(mode="json", by_alias=True),
    "dataclass": lambda value: {
        field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init
    },
    "attrs": lambda value: {
        field.alias: getattr(value, field.name) for field in value.__attrs_attrs__ if field.init
    },
}


def _restore_object(name: str, version: int, fields: Any) -> Any:
    kind = resolve_name(name)
    match _style_of(kind) if isinstance(kind, type) else None:
        case "own":
            return kind.deserialize(fields, version)
        case "pydantic":
            return kind.model_validate(fields)
        case None:
            raise Unserializable(f"The stored value names {name}, which is not a class of data.")
    return kind(**fields)


def _restore_datetime(text: str, zone: str | None) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment.astimezone(pendulum.timezone(zone)) if zone else moment


_RESTORERS: dict[str, Callable[[Any], Any]] = {
    "dict": dict,
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "bytes": base64.b64decode,
    "datetime": lambda parts: _restore_datetime(*parts),
    "pendulum": lambda parts: pendulum.instance(_restore_datetime(*parts), tz=None),
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "timedelta": lambda parts: timedelta(*parts),
    "decimal": Decimal,
    "uuid": UUID,
    "path": Path,
    "object": lambda parts: _restore_object(*parts),
}


def _restore(found: dict[str, Any]) -> Any:
    if _TAG not in found:
        return found
    if not (restore := _RESTORERS.get(found[_TAG])):
        raise Unserializable(
            f"The stored value has the type {found[_TAG]!r}, so a later release wrote it. "
            "Upgrade Tradewind here."
        )
    return restore(found["value"])


def _simplify(found: dict[str, Any]) -> Any:
    if _TAG not in found:
        return found
    match found[_TAG], found["value"]:
        case "dict", pairs:
            return dict(pairs)
        case "datetime" | "pendulum", [text, _]:
            return text
        case "timedelta", parts:
            return timedelta(*parts).total_seconds()
        case "object", [name, version, fields]:
            return {
                "__classname__": name.replace(":", "."),
                "__version__": version,
                "__data__": fields,
            }
        case _:
            return found["value"]
