"""A service's own log, which drops lines rather than stop the service when nobody reads it."""

import io
import logging
import os
import select
from contextlib import suppress
from typing import TextIO, cast

from tradewind.logs.format import log_to_stderr, of_service

_STDERR = 2
_PATIENCE = 1.0


def log_without_waiting(source: str) -> None:
    log_to_stderr(source, stream=cast(TextIO, _Stderr(source)))
    for chatty in ("httpx", "kombu"):  # or each call and connection would leave a line
        logging.getLogger(chatty).setLevel(logging.WARNING)


class _Stderr(io.TextIOBase):
    def __init__(self, source: str) -> None:
        self._source, self._dropped = source, 0

    def write(self, text: str) -> int:
        data = (self._gap() + text).encode(errors="backslashreplace")
        patience = 0 if self._dropped else _PATIENCE
        with suppress(OSError):
            while data and select.select([], [_STDERR], [], patience)[1]:
                data = data[os.write(_STDERR, data[: select.PIPE_BUF]) :]
        self._dropped = self._dropped + 1 if data else 0
        return len(text)

    def _gap(self) -> str:
        if not self._dropped:
            return ""
        said = f"({self._dropped} lines were dropped, as the log was not being read.)"
        record = logging.LogRecord(__name__, logging.WARNING, __file__, 0, said, None, None)
        return of_service(self._source).format(record) + "\n"
