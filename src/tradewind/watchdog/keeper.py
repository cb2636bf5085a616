"""Keeping one service alive, and making progress."""

import logging
import signal
import time
import uuid
from collections.abc import Callable
from typing import NamedTuple

from tradewind.config import settings
from tradewind.processes.exits import describe_exit
from tradewind.processes.identity import Identity
from tradewind.telemetry import recording
from tradewind.telemetry.totals import Totals
from tradewind.watchdog import incidents
from tradewind.watchdog.child import Child

_FIRST_DELAY = 0.2
_LONGEST_DELAY = 30.0
_STEADY_AFTER = 15.0  # a service that has lived this long is not in a crash loop
_PATIENCE_RESETS_AFTER = 3600.0
_MOST_DOUBLINGS = 5
_STATEMENTS_OF_PATIENCE = 2.5
_POLL = 0.01

log = logging.getLogger(__name__)


class Duty(NamedTuple):
    """What a service is told when it is started."""

    name: str
    id: str  # the same after a restart
    restarts: int


class Keeper:
    def __init__(
        self,
        name: str,
        service: Callable[[Duty], object],
        *,
        holds_work: bool = False,
        stops_last: bool = False,
        listener: int | None = None,
    ) -> None:
        """A service that `holds_work` is rather woken than restarted.

        Its `listener` stays open between its lives, so that clients wait and are not refused.
        """
        self.duty = Duty(name, uuid.uuid4().hex, 0)
        self.totals = Totals()
        self.stops_last = stops_last
        self._service, self._holds_work, self._listener = service, holds_work, listener
        self._timeout = settings.STALL_TIMEOUT.get()
        # A loop may wait this long for a lock, though the database takes the service's beats.
        statement = settings.STATEMENT_TIMEOUT.get() if settings.STATEMENT_TIMEOUT.given() else 0
        self._loop_timeout = max(self._timeout, _STATEMENTS_OF_PATIENCE * statement)
        self._child: Child | None = None
        self._dying: list[Child] = []  # one that is stuck in the kernel may never die
        self._started_at = self._restart_at = self._delay = 0.0
        self._doublings = 0

    @property
    def pid(self) -> int | None:
        return self._child.pid if self._child else None

    @property
    def status(self) -> str:
        if not self._child:
            return "down"
        loop, stalled_for = self._child.vitals.worst()
        limit = self._loop_timeout / 2 if loop else self._timeout / 4
        return "stalled" if stalled_for >= limit else "running"

    @property
    def calls(self) -> set[str]:
        """The channels on which the service has just found alerts to be due."""
        return self._child.vitals.calls if self._child else set()

    @property
    def trouble(self) -> str | None:
        return self._child.vitals.trouble if self._child else None

    def tend(self) -> float | None:
        """Start the service if that is due. Returns the seconds until it will be, if it is down."""
        self._dying = [child for child in self._dying if child.exit_code() is None]
        if (child := self._child) and (code := child.exit_code()) is not None:
            self._restart(describe_exit(code), child.last_words(), is_incident=code != 0)
        if not self._child and time.monotonic() >= self._restart_at:
            self._started_at = time.monotonic()
            try:
                self._child = Child(self._serve, self._listener)
            except OSError as error:
                self._restart(f"cannot be started: {error.strerror}", "")
        return None if self._child else max(self._restart_at - time.monotonic(), 0)

    def inspect(self) -> None:
        """To be called every `lifeline.TICK`."""
        if not (child := self._child):
            return
        self._listen_to(child)
        loop, stalled_for = child.vitals.worst()
        if time.monotonic() - self._started_at > _PATIENCE_RESETS_AFTER:
            self._doublings = 0
        # A loop may only be slow, and would never finish if each life were as short as the last.
        if stalled_for < (self._loop_timeout * 2**self._doublings if loop else self._timeout):
            return
        if was_stopped := Identity.of(child.pid).is_stopped_here():
            what = f"had been stopped by a signal for {stalled_for:.0f} s"
        else:
            what = f"made no progress{f' in {loop}' if loop else ''} for {stalled_for:.0f} s"
        if was_stopped and self._holds_work:
            child.vitals.silent_for = 0
            stacks = child.ask_for_stacks()
            self._report(f"{what}. It has been woken, and its tasks carry on.", stacks)
            return
        self._doublings = min(self._doublings + bool(loop), _MOST_DOUBLINGS)
        self._restart(what, child.kill_for_stacks())

    def ask_to_stop(self) -> None:
        if self._child:
            self._child.signal(signal.SIGTERM)
            self._child.signal(signal.SIGCONT)

    def kill(self) -> None:
        if self._child:
            self._child.signal(signal.SIGKILL)

    def await_stop(self, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        while self._child and self._child.exit_code() is None:
            if time.monotonic() > deadline:
                stacks = self._child.kill_for_stacks()
                self._report(f"did not stop in {timeout:g} s, and is killed.", stacks)
                return
            time.sleep(_POLL)

    def _serve(self) -> None:
        recording.keep_to(self.totals.bounds)
        self._service(self.duty)

    def _listen_to(self, child: Child) -> None:
        child.take_vitals()
        self.totals.tick(child.vitals.updates)

    def _restart(self, what: str, stacks: str, is_incident: bool = True) -> None:
        now = time.monotonic()
        was_steady = now - self._started_at > _STEADY_AFTER
        self._delay = 0 if was_steady else min(2 * self._delay or _FIRST_DELAY, _LONGEST_DELAY)
        self._restart_at = now + self._delay
        self.duty = self.duty._replace(restarts=self.duty.restarts + 1)
        what = f"{what}. Restarting it in {self._delay:g} s."
        if is_incident:
            self._report(what, stacks)
        else:
            log.warning("The %s %s", self.duty.name, what)
        if self._child:
            self._listen_to(self._child)  # for the last that it counted
            self.totals.drop_gauges()
            self._child.close()
            self._dying.append(self._child)
            self._child = None

    def _report(self, what: str, stacks: str) -> None:
        incidents.record(self.duty.name, self.pid or 0, f"The {self.duty.name} {what}", stacks)
