"""Starting, metering and stopping process trees. Linux only."""

from __future__ import annotations

import ctypes
import os
import signal
import socket
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

PR_SET_CHILD_SUBREAPER = 36
TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")


class RaceError(Exception):
    """The benchmark could not be carried out."""


class Process(NamedTuple):
    pid: int
    parent: int
    cpu_s: float  # includes the children it has waited for
    zombie: bool


def adopt_orphans() -> None:
    """Keep daemonised descendants under this process, where they are metered and stopped."""
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise RaceError("could not become a child subreaper")


def environment(executable: Path) -> dict[str, str]:
    """This process's, without settings that would tilt a race or let it reach another host."""
    dropped = "AIRFLOW", "TRADEWIND", "PREFECT", "DBOS", "DAGSTER", "AWS_", "OTEL_"
    dropped += ("PYTHONDONTWRITEBYTECODE",)  # it would make every import a compilation
    return {name: value for name, value in os.environ.items() if not name.startswith(dropped)} | {
        "PATH": f"{executable.parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        "NO_PROXY": "127.0.0.1,localhost",
        "no_proxy": "127.0.0.1,localhost",
        "AWS_ACCESS_KEY_ID": "none",
        "AWS_SECRET_ACCESS_KEY": "none",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_GCE_CHECK": "true",
        "DO_NOT_TRACK": "1",
    }


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def descendants(root: int, skip: Collection[int] = (), *, inclusive: bool = False) -> list[Process]:
    """List the processes under `root`, leaving out the subtrees that start at `skip`."""
    found: list[Process] = []
    children: dict[int, list[Process]] = {}
    for name in filter(str.isdigit, (entry.name for entry in Path("/proc").iterdir())):
        with suppress(OSError, IndexError):  # it has just exited
            stat = Path(f"/proc/{name}/stat").read_bytes().rpartition(b")")[2].split()
            cpu_s = sum(map(int, stat[11:15])) / TICKS_PER_SECOND
            process = Process(int(name), int(stat[1]), cpu_s, stat[0] == b"Z")
            if process.pid not in skip:
                children.setdefault(process.parent, []).append(process)
            if inclusive and process.pid == root:
                found.append(process)
    pending = [root]
    while pending:
        level = children.pop(pending.pop(), [])
        found += level
        pending += [process.pid for process in level]
    return found


def cpu_seconds(tree: Iterable[Process]) -> float:
    return sum(process.cpu_s for process in tree)


def pss_mb(tree: Iterable[Process]) -> float:
    kilobytes = 0
    for process in tree:
        with suppress(OSError, IndexError):
            rollup = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
            kilobytes += int(rollup.partition("\nPss:")[2].split()[0])
    return kilobytes / 1024


def machine_cpu_seconds() -> float:
    ticks = [int(value) for value in Path("/proc/stat").read_text().split()[1:8]]
    user, nice, system, _idle, _iowait, irq, softirq = ticks
    return (user + nice + system + irq + softirq) / TICKS_PER_SECOND


def stop(groups: Iterable[int], spare: Collection[int], grace_s: float = 5) -> None:
    """Terminate `groups`, then kill and reap every descendant outside the `spare` subtrees."""
    for group in groups:
        with suppress(ProcessLookupError):
            os.killpg(group, signal.SIGTERM)
    began = time.monotonic()
    while left := descendants(os.getpid(), spare):
        waited = time.monotonic() - began
        if waited > grace_s + 30:
            raise RaceError(f"could not stop processes {[process.pid for process in left]}")
        for process in left:
            with suppress(ProcessLookupError, ChildProcessError):
                if waited > grace_s:
                    os.kill(process.pid, signal.SIGKILL)
                if process.zombie:
                    os.waitpid(process.pid, os.WNOHANG)
        time.sleep(0.05)
