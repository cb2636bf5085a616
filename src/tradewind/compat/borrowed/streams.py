"""Between streams and loggers."""

import io
import logging
import re
from contextlib import AbstractContextManager, redirect_stderr, redirect_stdout

_ESCAPE_CODE = re.compile(r"\x1b[@-_][0-?]*[ -/]*[@-~]")


def remove_escape_codes(text: str) -> str:
    return _ESCAPE_CODE.sub("", text)


class StreamLogWriter(io.TextIOBase):
    """A file whose lines go to a logger."""

    def __init__(self, logger: logging.Logger, level: int) -> None:
        self.logger, self.level = logger, level
        self._pending = ""

    def write(self, message: str) -> int:
        self._pending += message
        if message.endswith("\n"):
            self.flush()
        return len(message)

    def flush(self) -> None:
        text, self._pending = self._pending.rstrip(), ""
        if text:
            self.logger.log(self.level, "%s", remove_escape_codes(text))


def stdout_to_log(logger: logging.Logger, level: int) -> AbstractContextManager[object]:
    return redirect_stdout(StreamLogWriter(logger, level))


def stderr_to_log(logger: logging.Logger, level: int) -> AbstractContextManager[object]:
    return redirect_stderr(StreamLogWriter(logger, level))
