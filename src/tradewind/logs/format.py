"""The look of a log line, in services and in tasks."""

import json
import logging
import re
import sys
import time
from typing import TextIO

from tradewind.config import settings
from tradewind.logs import structured
from tradewind.model.secrets import known

LINE = re.compile(
    r"\[(?P<at>[-\d]{10}T[:.\d]{12}Z)\] (?P<level>[A-Z]+) (?P<source>\S+)"
    r"(?: \{(?P<file>[^{}\n]+):(?P<number>0|[1-9][0-9]{0,8})\})?: "
)


def moment(at: float) -> str:
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(at))}.{int(at % 1 * 1000):03}Z"


def head(at: str, level: str, source: str, place: str | None = None) -> str:
    return f"[{at}] {level} {source} {{{place}}}: " if place else f"[{at}] {level} {source}: "


def line(at: float, level: int, source: str, message: str, place: str | None = None) -> str:
    return head(moment(at), logging.getLevelName(level), source, place) + message


def of_service(service: str) -> logging.Formatter:
    return _Json(service) if settings.JSON_LOGS.get() else _Text(service)


def log_to_stderr(
    source: str | None = None, level: str | None = None, stream: TextIO | None = None
) -> None:
    """Each line names `source`, which is a service, or else its logger."""
    handler = logging.StreamHandler(stream or sys.stderr)
    handler.setFormatter(of_service(source) if source else _Text(None))
    logging.basicConfig(handlers=[handler], level=level or settings.LOGGING_LEVEL.get(), force=True)
    logging.getLogger("watchfiles").setLevel(logging.WARNING)


class _Text(logging.Formatter):
    def __init__(self, source: str | None) -> None:
        super().__init__()
        self._source, self._has_places = source, not source and structured.wants_places()

    def format(self, record: logging.LogRecord) -> str:
        return known.hide(super().format(record))

    def formatMessage(self, record: logging.LogRecord) -> str:
        place = f"{record.filename}:{record.lineno}" if self._has_places else None
        source = self._source or record.name
        return line(record.created, record.levelno, source, record.message, place)


class _Json(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service, self._fields = service, structured.fields()

    def format(self, record: logging.LogRecord) -> str:
        message = known.hide(super().format(record))  # with its traceback, if it has one
        values = vars(record) | {"asctime": moment(record.created)}
        chosen = {name: values.get(name) for name in self._fields if name not in ("args", "msg")}
        whole = chosen | {"service": self._service, "logger": record.name, "message": message}
        return json.dumps(whole, default=lambda value: known.hide(str(value)))
