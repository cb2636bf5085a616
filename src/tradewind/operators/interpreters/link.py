"""Values as they travel between host and guest. Both ends load this, so it keeps to Python 3.6."""

import io
import pickle
from datetime import datetime, timedelta, timezone
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

_PROTOCOL = 4  # the newest that Python 3.6 reads


class Link:
    """One end. A value that the other could not load travels as a token: a tuple, kind first."""

    def __init__(self, descriptor: int) -> None:
        self.connection = Connection(descriptor)
        self.serializer: Any = pickle

    def send(self, kind: str, value: Any) -> None:
        buffer = io.BytesIO()
        hooks = {"persistent_id": staticmethod(self.token_for)}
        type("Pickler", (self.serializer.Pickler,), hooks)(buffer, _PROTOCOL).dump(value)
        self.connection.send_bytes(pickle.dumps((kind, buffer.getvalue()), _PROTOCOL))

    def receive(self) -> "tuple[str, bytes]":
        """A message's kind, and its value for `unpack`."""
        kind, data = pickle.loads(self.connection.recv_bytes())
        return kind, data

    def unpack(self, data: bytes) -> Any:
        base = getattr(self.serializer, "Unpickler", pickle.Unpickler)
        hooks = {"persistent_load": staticmethod(lambda token: self.value_of(*token))}
        return type("Unpickler", (base,), hooks)(io.BytesIO(data)).load()

    def token_for(self, value: Any) -> "tuple[Any, ...] | None":
        # Pickled, a time would need the same pendulum, and the same kind of zone, at both ends.
        if not issubclass(type(value), datetime):
            return None
        is_pendulum = type(value).__module__.startswith("pendulum")
        if not is_pendulum and (type(value) is not datetime or _is_plain(value.tzinfo)):
            return None
        zone = getattr(value.tzinfo, "key", None) or getattr(value.tzinfo, "name", None)
        offset = value.utcoffset()
        seconds = None if offset is None else offset.total_seconds()
        return "time", (*value.timetuple()[:6], value.microsecond), seconds, zone, is_pendulum

    def value_of(self, kind: str, *parts: Any) -> Any:
        return _time(*parts) if kind == "time" else parts[0]


def optional_module(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        return None


def _is_plain(zone: object) -> bool:
    return zone is None or isinstance(zone, timezone)


def _time(fields: Any, offset: "float | None", zone: "str | None", was_pendulum: bool) -> datetime:
    pendulum = optional_module("pendulum") if was_pendulum else None
    moment: datetime = datetime(*fields)
    if offset is not None:
        moment = moment.replace(tzinfo=timezone(timedelta(seconds=offset)))
    if pendulum:
        moment = pendulum.instance(moment, tz=None)
    if zone is None:
        return moment
    try:
        named = pendulum.timezone(zone) if pendulum else import_module("zoneinfo").ZoneInfo(zone)
    except (ImportError, LookupError, ValueError):  # the offset alone still names the moment
        return moment
    return moment.astimezone(named)
