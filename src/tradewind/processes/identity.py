"""Naming a process in a way that outlasts the reuse of its pid."""

import getpass
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Self

from msgspec import Struct


class Identity(Struct, frozen=True):
    machine: str
    pid: int
    started: str

    @classmethod
    def own(cls) -> Self:
        return cls.of(os.getpid())

    @classmethod
    def of(cls, pid: int) -> Self:
        return cls(machine(), pid, _start_of(pid) or "")

    def is_alive_here(self) -> bool:
        return self.machine == machine() and _start_of(self.pid) == self.started

    def is_stopped_here(self) -> bool:
        """By a signal, such as SIGSTOP."""
        import psutil  # which would weigh on every attempt

        with suppress(psutil.Error):
            if self.is_alive_here():
                return psutil.Process(self.pid).status() == psutil.STATUS_STOPPED
        return False

    def is_known_dead(self) -> bool:
        """Of a process on another machine, or from before a reboot, nothing is known."""
        return self.machine == machine() and _start_of(self.pid) != self.started


if sys.platform == "linux":

    @cache
    def machine() -> str:
        """The space in which pids mean something: one boot of one machine or container."""
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot}/{Path('/proc/self/ns/pid').stat().st_ino}"

    def _start_of(pid: int) -> str | None:
        # Not psutil: every attempt does this, and its start times move when the clock is set.
        try:
            with open(f"/proc/{pid}/stat", "rb", buffering=0) as stat:  # noqa: PTH123
                fields = stat.read().rpartition(b")")[2].split()
        except (FileNotFoundError, ProcessLookupError):
            return None
        return None if fields[0] == b"Z" else fields[19].decode()

else:
    import psutil

    @cache
    def machine() -> str:
        return f"{os.uname().nodename}/{psutil.boot_time():.0f}"

    def _start_of(pid: int) -> str | None:
        try:
            process = psutil.Process(pid)
            return None if process.status() == psutil.STATUS_ZOMBIE else str(process.create_time())
        except psutil.NoSuchProcess:
            return None


@cache
def login_name() -> str:
    try:
        return getpass.getuser().encode(errors="backslashreplace").decode()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
