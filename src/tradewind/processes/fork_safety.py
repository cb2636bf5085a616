"""Whether forks of a process that has imported a DAG file behave as fresh imports would."""

import os
import random
import sys
import threading
from contextlib import suppress
from pathlib import Path

_FORK_SAFE_THREADS = ("jemalloc",)  # pyarrow's allocator


class Baseline:
    """Taken before the import."""

    def __init__(self) -> None:
        self._descriptors = _descriptors()
        self._generator = random.getstate()

    def hazard(self, culprit: str) -> str | None:
        if threading.active_count() > 1 or _keeps_native_threads():
            return f"{culprit} leaves a thread running"
        if _descriptors() > self._descriptors:
            return f"{culprit} leaves a file or a connection open"
        if random.getstate() != self._generator or _has_seeded_numpy():
            return f"{culprit} seeds or uses a random generator"
        return None


def reseed() -> None:
    """Python reseeds `random` in a fork, but numpy's numbers would repeat in each."""
    if numpy_random := sys.modules.get("numpy.random"):
        if generator := getattr(numpy_random, "get_bit_generator", None):
            numpy_random.set_bit_generator(type(generator())())  # which does not look seeded
        else:
            numpy_random.seed()


def _descriptors() -> int:
    return len(os.listdir("/dev/fd"))  # noqa: PTH208


def _keeps_native_threads() -> bool:
    if _native_threads() > 1:
        # Libraries that are ready for a fork, such as numpy's BLAS, end their threads before one.
        if (pid := os.fork()) == 0:
            os._exit(0)
        os.waitpid(pid, 0)
    return _native_threads() > 1


def _native_threads() -> int:
    count = 0
    with suppress(OSError):
        threads = os.listdir("/proc/self/task")  # noqa: PTH208
        for thread in threads if len(threads) > 1 else ():
            with suppress(OSError):
                name = Path(f"/proc/self/task/{thread}/comm").read_text()
                count += not name.startswith(_FORK_SAFE_THREADS)
    return count


def _has_seeded_numpy() -> bool:
    generator = getattr(sys.modules.get("numpy.random"), "get_bit_generator", None)
    return generator is not None and getattr(generator(), "seed_seq", None) is None
