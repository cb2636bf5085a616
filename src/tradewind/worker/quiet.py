"""Since when an attempt has done nothing. It is kept beside the spool, for `tasks inspect`."""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tradewind.processes.diagnosis import activity, report
from tradewind.processes.diagnosis.report import Diagnosis


class Quiet(NamedTuple):
    fingerprint: int
    since: float  # by the monotonic clock, which the processes of a machine share

    def keep(self, entry: str) -> None:
        with suppress(OSError):
            _path(entry).write_text(f"{self.fingerprint} {self.since}")


def forget(entry: str) -> None:
    with suppress(OSError):
        _path(entry).unlink()


def diagnose(entry: str, pid: int) -> Diagnosis:
    """Blocks: mostly for milliseconds, and for a second if the GIL is held."""
    quiet_for = None
    with suppress(OSError, ValueError):
        fingerprint, since = _path(entry).read_text().split()
        if int(fingerprint) == activity.fingerprint(pid):
            quiet_for = time.monotonic() - float(since)
    return report.diagnose(pid, quiet_for)


def _path(entry: str) -> Path:
    return Path(f"{entry}.quiet")
