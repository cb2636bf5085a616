"""What is left to do whenever a piece of user code ends: a task, a callback or a file's import."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tradewind.sdk import tracebacks

log = logging.getLogger("airflow.task")

# Empty unless a database session has been used.
to_tie: list[Callable[[], None]] = []


@contextmanager
def tied_up() -> Iterator[None]:
    """An error in doing so is the code's own, unless that has already failed."""
    try:
        yield
    except BaseException:
        try:
            _tie()
        except Exception as error:
            log.error("Its session could not be committed either. %s", tracebacks.summary(error))
        raise
    _tie()


def _tie() -> None:
    for tie in to_tie:
        tie()
