"""Reading a log, wherever it is kept."""

import errno
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Protocol

from tradewind.config import settings

_PIECE = 2**20


class Log(Protocol):
    """A log as it stood when it was found."""

    @property
    def size(self) -> int: ...

    def read(self, start: int, end: int) -> bytes: ...


class LocalLog:
    """Raises `OSError`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with open_log(path) as file:
            self.size = os.fstat(file.fileno()).st_size

    def read(self, start: int, end: int) -> bytes:
        with open_log(self._path) as file:
            return os.pread(file.fileno(), end - start, start)


def open_log(path: Path) -> BinaryIO:
    """A link that a task has left in its log's place leads nobody out of the log folder."""
    real = Path(os.path.realpath(path, strict=True))
    if not real.is_relative_to(settings.LOG_FOLDER.get().resolve()) or not real.is_file():
        raise PermissionError(errno.EACCES, "It is not a file inside the log folder", path)
    return real.open("rb")


def pieces(log: Log, start: int = 0) -> Iterator[bytes]:
    for at in range(start, log.size, _PIECE):
        yield log.read(at, min(at + _PIECE, log.size))


def tail(log: Log, lines: int, most_bytes: int) -> str:
    """The last lines, however long the log is."""
    text = log.read(max(log.size - most_bytes, 0), log.size).decode(errors="replace")
    return "\n".join(text.splitlines()[-lines:])
