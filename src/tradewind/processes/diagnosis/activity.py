"""Whether a process tree has done anything between two looks."""

import time
import zlib
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache

import psutil

from tradewind.processes.diagnosis.threads import threads_of


def family(pid: int, *, afresh: bool = False) -> list[int]:
    """The process, and then its descendants, parents first."""
    children = _children_as_of(time.monotonic() if afresh else int(time.monotonic()))
    found = [pid]
    for parent in found:
        found += [child for child in children.get(parent, ()) if child not in found]
    return found


def fingerprint(pid: int) -> int:
    """Changes if any thread in the tree has run, as it must to write, compute or do I/O.

    Byte counts would not do: Linux leaves out of them what goes through `send` and `recv`.
    """
    return zlib.crc32(repr([(each, _progress(each)) for each in family(pid)]).encode())


def _progress(pid: int) -> object:
    if threads := threads_of(pid):
        return [(thread.id, thread.progress) for thread in threads if not thread.is_witness]
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        return process.cpu_times(), process.num_ctx_switches()
    return None


@lru_cache(maxsize=1)
def _children_as_of(moment: float) -> dict[int, list[int]]:
    """This reads every process on the machine, so the looks of one second share it."""
    children = defaultdict(list)
    for pid in psutil.pids():
        with suppress(psutil.Error):
            children[psutil.Process(pid).ppid()].append(pid)
    return children
