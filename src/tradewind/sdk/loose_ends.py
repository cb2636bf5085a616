"""What is left to do whenever a piece of user code ends: a task, a callback or a file's import."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from tradewind.sdk import tracebacks

log = logging.getLogger("airflow.task")

# Each is told whether the code has failed. Empty unless a database session has been used.
to_tie: list[Callable[[bool], None]] = []

_within = threading.local()


@contextmanager
def tied_up() -> Iterator[None]:
    """An error in doing so is the code's own, unless that has already failed."""
    pid = os.getpid()
    if getattr(_within, "pid", None) == pid:  # as when a task fills a DagBag: it has not ended
        yield
        return
    _within.pid = pid
    try:
        yield
    except BaseException:
        try:
            _tie(pid, has_failed=True)
        except Exception as error:
            log.error("Its session has failed too. %s", tracebacks.summary(error))
        raise
    try:
        _tie(pid, has_failed=False)
    except Exception as error:
        raise error.with_traceback(None) from None  # none of its frames is the user's


def _tie(pid: int, *, has_failed: bool) -> None:
    _within.pid = None
    if os.getpid() == pid:  # and not a fork of the code's that is on its way out
        with ExitStack() as each:  # the last first, and all of them whatever one raises
            for tie in to_tie:
                each.callback(tie, has_failed)
