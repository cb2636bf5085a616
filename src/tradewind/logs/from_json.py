"""A log that Airflow 3 has written as JSON lines, in the look of ours."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from tradewind.logs import format
from tradewind.logs.reader import Log

_BEGINNING = b'{"timestamp":'
_LARGEST = 2**24  # it is turned into text at each reading, so a larger one is shown as it is


class _InMemory:
    def __init__(self, data: bytes) -> None:
        self._data, self.size = data, len(data)

    def read(self, start: int, end: int) -> bytes:
        return self._data[start:end]


def readable(log: Log) -> Log:
    if log.size > _LARGEST or log.read(0, len(_BEGINNING)) != _BEGINNING:
        return log
    return _InMemory(b"".join(map(_as_text, log.read(0, log.size).splitlines(keepends=True))))


def _as_text(line: bytes) -> bytes:
    try:
        entry = json.loads(line)
        at = format.moment(datetime.fromisoformat(entry["timestamp"]).timestamp())
        head = format.head(at, str(entry["level"]).upper(), entry.get("logger") or "task")
        lines = [f"{head}{entry['event']}", *_traceback(entry.get("error_detail") or [])]
    except (LookupError, RecursionError, TypeError, ValueError):
        return line
    return "\n".join([*lines, ""]).encode(errors="backslashreplace")


def _traceback(errors: list[dict[str, Any]]) -> Iterator[str]:
    for error in reversed(errors):
        yield "Traceback (most recent call last):"
        for frame in error["frames"]:
            yield f'  File "{frame["filename"]}", line {frame["lineno"]}, in {frame["name"]}'
        yield f"{error['exc_type']}: {error['exc_value']}"
