"""A lock between processes, which the kernel frees when its holder dies."""

import fcntl
import os
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def file_lock(path: Path, timeout: float | None) -> Iterator[None]:
    """Also excludes this process's other threads. Raises `TimeoutError`."""
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o666)
    holder = os.getpid()
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if timeout == 0:
                raise TimeoutError(f"another process holds {path}") from None
            _queue_for(descriptor, path, timeout)
        yield
    finally:
        if os.getpid() == holder:  # or a fork's copy of the descriptor would keep the lock
            fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)


def _queue_for(descriptor: int, path: Path, timeout: float | None) -> None:
    # `flock` has no deadline, so a thread does the waiting. If we give up, its copy of the
    # descriptor is the last one, and closing that lets go of the lock as soon as it is granted.
    granted: Future[None] = Future()

    def wait(copy: int) -> None:
        try:
            fcntl.flock(copy, fcntl.LOCK_EX)
        finally:
            os.close(copy)
        granted.set_result(None)

    threading.Thread(target=wait, args=(os.dup(descriptor),), daemon=True).start()
    try:
        granted.result(timeout)
    except TimeoutError:
        raise TimeoutError(f"another process has held {path} for {timeout:g} s") from None
