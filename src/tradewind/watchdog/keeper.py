"""Keeping one service's process alive."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable

from tradewind.processes.exits import describe_exit
from tradewind.watchdog import forks

_FIRST_DELAY = 0.2
_LONGEST_DELAY = 30.0
_STEADY_AFTER = 20.0  # a service that has lived this long is not in a crash loop
_POLL = 0.01

log = logging.getLogger(__name__)


class Keeper:
    def __init__(self, name: str, service: Callable[[], object]) -> None:
        self.name = name
        self.restarts = 0
        self.pid: int | None = None
        self._service = service
        self._lifeline = -1
        self._started_at = self._restart_at = self._delay = 0.0

    def tend(self) -> float | None:
        """Start the service if that is due. Returns the seconds until it will be, if it is down."""
        now = time.monotonic()
        if (code := self._reap()) is not None:
            self._plan_restart(now, describe_exit(code))
        if not self.pid and now >= self._restart_at:
            self._started_at = now
            try:
                self._start()
            except OSError as error:
                self._plan_restart(now, f"cannot be started: {error.strerror}")
        return None if self.pid else self._restart_at - now

    def ask_to_stop(self) -> None:
        if self.pid:
            os.kill(self.pid, signal.SIGTERM)

    def kill(self) -> None:
        if self.pid:
            os.kill(self.pid, signal.SIGKILL)

    def await_stop(self, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        while self.pid and self._reap() is None:
            if time.monotonic() > deadline:
                log.error("The %s did not stop in %g s, and is killed.", self.name, timeout)
                self.kill()
                return
            time.sleep(_POLL)

    def _start(self) -> None:
        theirs, ours = os.pipe()
        try:
            self.pid, self._lifeline = forks.fork(self._service, stdin=theirs), ours
        finally:
            os.close(theirs)
            if not self.pid:
                os.close(ours)

    def _reap(self) -> int | None:
        if not self.pid or (code := forks.exit_code(self.pid)) is None:
            return None
        self.pid = None
        os.close(self._lifeline)
        return code

    def _plan_restart(self, now: float, what: str) -> None:
        was_steady = now - self._started_at > _STEADY_AFTER
        self._delay = 0 if was_steady else min(2 * self._delay or _FIRST_DELAY, _LONGEST_DELAY)
        self._restart_at = now + self._delay
        self.restarts += 1
        log.error("The %s %s. Restarting it in %g s.", self.name, what, self._delay)


def stop_with_keeper() -> None:
    """In a service: when the keeper dies, which closes our stdin, stop as if it had asked."""

    def watch() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, name="lifeline", daemon=True).start()
