"""Readying a process for another attempt, under `task_isolation = reuse`."""

import logging
import os
import signal
import sys
import threading
from contextlib import suppress

from tradewind.sdk import leftovers

MOST_ATTEMPTS = 1000  # which bounds what a task can leak

log = logging.getLogger("tradewind")


class Slate:
    """What a process was like before its first attempt."""

    def __init__(self) -> None:
        self._environment, self._folder = dict(os.environb), _folder()
        self._streams, self._attempts = _streams(), 0
        leftovers.noted.clear()  # what the import has done, every process begins with

    def wipe(self) -> bool:
        """Undo what an attempt has done to the process. False if it is to end instead."""
        self._attempts += 1
        if leftover := self._leftover():
            log.info("Its process is not used again, as it %s.", leftover)
            return False
        for name in os.environb.keys() - self._environment.keys():
            del os.environb[name]
        os.environb.update(self._environment.items() - os.environb.items())
        signal.setitimer(signal.ITIMER_REAL, 0)
        with suppress(OSError):
            os.chdir(self._folder)
        return self._attempts < MOST_ATTEMPTS and _folder() == self._folder

    def _leftover(self) -> str | None:
        if threading.active_count() > 1:
            return "has left a thread running"
        if _has_children():  # as a subreaper, it has adopted any daemon
            return "has left a process running"
        if _streams() != self._streams:
            return "has redirected its output"
        return next(iter(leftovers.noted), None)


def _folder() -> str:
    """Empty if it has been removed, as a deployment may do to a running worker's."""
    try:
        return os.getcwd()  # noqa: PTH109
    except OSError:
        return ""


def _streams() -> list[object]:
    found: list[object] = [sys.stdout, sys.stderr]
    with suppress(OSError):
        found += [os.fstat(descriptor).st_ino for descriptor in (1, 2)]
    return found


def _has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True
