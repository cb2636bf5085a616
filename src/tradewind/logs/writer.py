"""Writing a process's output to its log."""

import fcntl
import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tradewind.logs.format import line
from tradewind.logs.journal import Pen, is_swept

_RACES = 3

log = logging.getLogger(__name__)


class LogWriter:
    """A log that cannot be written is reported once, and fails nothing."""

    def __init__(
        self,
        path: Path,
        *,
        afresh: bool = False,
        echo: Callable[[bytes], None] | None = None,
        pen: Pen | None = None,
    ) -> None:
        """With a `pen`, what is written is also shipped."""
        self._path, self._echo, self._pen = path, echo, pen
        self._descriptor: int | None = None
        self.has_failed = False
        # Again with the first output, as a command and the parser may import one file at once.
        self._truncation = os.O_TRUNC if afresh else 0
        if afresh and os.path.lexists(path):
            try:
                os.close(self._open(os.O_WRONLY | os.O_TRUNC))
            except OSError as error:
                self._report(error)

    def write(self, data: bytes) -> None:
        """`b""` closes the file until there is more to write."""
        if self._echo:
            self._echo(data)
        if not data:
            self._close()
            return
        written = 0
        try:
            written = self._append(data)
        except OSError as error:
            self._report(error)
        if self._pen:
            self._pen.skip(len(data) - written)

    def note(self, level: int, message: str) -> None:
        """Add a line of the supervisor's own."""
        self.write(f"{line(time.time(), level, 'tradewind', message)}\n".encode(errors="replace"))
        self.write(b"")

    def _append(self, data: bytes) -> int:
        # The shipper can read only a file that still has its name.
        while self._descriptor is None or (self._pen and not os.fstat(self._descriptor).st_nlink):
            self._close()
            may_be_swept = self._pen and is_swept()
            # On NFS, only a reader may share a lock.
            access = os.O_RDWR if may_be_swept else os.O_WRONLY
            self._descriptor, self._truncation = self._open(access | self._truncation), 0
            if may_be_swept:
                with suppress(OSError):  # where there are no locks, nothing is deleted
                    fcntl.flock(self._descriptor, fcntl.LOCK_SH)
        written = os.write(self._descriptor, data)
        if self._pen:
            self._pen.enter(data[:written], os.lseek(self._descriptor, 0, os.SEEK_CUR) - written)
        return written

    def _open(self, flags: int) -> int:
        for _ in range(_RACES):  # with the shipper, which removes the folders that it has emptied
            with suppress(FileNotFoundError, FileExistsError):
                return self._create(flags)
        return self._create(flags)

    def _create(self, flags: int) -> int:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        return os.open(self._path, flags | os.O_CREAT | os.O_APPEND, 0o666)

    def _close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def _report(self, error: OSError) -> None:
        if not self.has_failed:
            self.has_failed = True
            log.error("Output is being lost: cannot write %s: %s", self._path, error.strerror)
