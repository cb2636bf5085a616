"""Trying a plugin in a fork first, so that one which crashes or hangs takes no DAG with it.

The verdict is kept on disk, so a plugin is tried once for each change and not for each parse.
"""

import os
import signal
import time
import zlib
from collections.abc import Callable
from contextlib import suppress

from tradewind.config import settings
from tradewind.config.sources import scratch
from tradewind.processes.exits import describe_exit

_SHARE_OF_IMPORT_TIME = 1 / 3
_RETRY_AFTER = 300.0  # seconds. What a plugin hung on may have come back.


def fault_of(name: str, version: object, load: Callable[[], object]) -> str | None:
    """Why `load` must not be called in this process. An exception is no such reason."""
    limit = max(settings.IMPORT_TIMEOUT.get(), 0) * _SHARE_OF_IMPORT_TIME
    record = scratch() / "run" / f"plugin-{zlib.crc32(os.fsencode(name)):08x}"
    tried = f"{version} {limit}"
    with suppress(OSError):
        earlier, _, fault = record.read_text().partition("\n")
        if earlier == tried and (not fault or time.time() < record.stat().st_mtime + _RETRY_AFTER):
            return fault or None
    fault = _try(load, limit)
    with suppress(OSError):
        record.parent.mkdir(parents=True, exist_ok=True)
        draft = record.with_suffix(f".{os.getpid()}")
        draft.write_text(f"{tried}\n{fault}")
        draft.replace(record)
    return fault or None


def _try(load: Callable[[], object], limit: float) -> str:
    returned, tell = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            for output in (1, 2):  # it will say it all again
                os.dup2(os.open(os.devnull, os.O_WRONLY), output)
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.setitimer(signal.ITIMER_REAL, limit)
            load()
        finally:
            os.write(tell, b".")
            os._exit(0)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    os.write(tell, b"?")  # so that the read cannot block
    has_returned = os.read(returned, 1) == b"."
    os.close(returned)
    os.close(tell)
    if has_returned:
        return ""
    if code == -signal.SIGALRM:
        return (
            f"Importing it took more than {limit:.3g} s, a third of {settings.IMPORT_TIMEOUT}. "
            "Move slow work into the functions that need it."
        )
    return f"The process that imported it {describe_exit(code)}."
