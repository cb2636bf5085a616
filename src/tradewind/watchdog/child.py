"""One life of a service, seen from the watchdog."""

import os
import select
import signal
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from tradewind.watchdog import forks
from tradewind.watchdog.lifeline import ASK_FOR_STACKS, DUMP_SIGNAL, Vitals

_TIME_TO_BEGIN_DUMP, _TIME_TO_END_DUMP = 1.0, 0.1
_MOST_AT_ONCE = 2**16
_ROOM_FOR_SIGNS = 2**18  # a busy second's metrics, which macOS's usual 8 KB would hold up


class Child:
    def __init__(self, service: Callable[[], object], listener: int | None = None) -> None:
        with ExitStack() as theirs, ExitStack() as ours:
            self._lifeline, its_lifeline = socket.socketpair()
            ours.enter_context(self._lifeline)
            theirs.enter_context(its_lifeline)
            its_lifeline.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _ROOM_FOR_SIGNS)
            # Not a socket: a stack is written a word at a time, which would soon fill one.
            self._stacks, its_stacks = os.pipe()
            ours.callback(os.close, self._stacks)
            theirs.callback(os.close, its_stacks)
            for end in (self._lifeline.fileno(), self._stacks, its_stacks):
                os.set_blocking(end, False)
            self.pid = forks.fork(service, its_lifeline.fileno(), its_stacks, listener)
            self._ends = ours.pop_all()
        self.vitals = Vitals()
        self._exit_code: int | None = None

    def exit_code(self) -> int | None:
        if self._exit_code is None:
            self._exit_code = forks.exit_code(self.pid)
        return self._exit_code

    def signal(self, number: signal.Signals) -> None:
        if self._exit_code is None:
            os.kill(self.pid, number)

    def take_vitals(self) -> None:
        self.vitals.take(_read(self._lifeline.fileno(), _ROOM_FOR_SIGNS))

    def ask_for_stacks(self) -> str:
        """Also wakes a process that a signal has stopped, as it could not write them otherwise."""
        with suppress(OSError):
            self._lifeline.send(ASK_FOR_STACKS)
        self.signal(signal.SIGCONT)
        return self._await_stacks()

    def kill_for_stacks(self) -> str:
        """One that does not answer, perhaps for want of the GIL, is made to write them."""
        if not (stacks := self.ask_for_stacks()):
            self.signal(DUMP_SIGNAL)
            stacks = self._await_stacks()
        self.signal(signal.SIGKILL)
        return stacks

    def _await_stacks(self) -> str:
        select.select([self._stacks], [], [], _TIME_TO_BEGIN_DUMP)
        time.sleep(_TIME_TO_END_DUMP)
        return self.last_words()

    def last_words(self) -> str:
        return _read(self._stacks).decode(errors="replace")

    def close(self) -> None:
        self._ends.close()


def _read(end: int, most: int = _MOST_AT_ONCE) -> bytes:
    with suppress(OSError):
        return os.read(end, most)
    return b""
