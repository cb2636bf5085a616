"""The line between a service and its watchdog, which is the service's stdin."""

import faulthandler
import os
import select
import signal
import threading
from collections.abc import Callable
from contextlib import suppress

import msgspec

from tradewind.processes import progress
from tradewind.store.services import BEAT_INTERVAL
from tradewind.telemetry import recording
from tradewind.telemetry.series import Update
from tradewind.watchdog import forks

TICK = 1.0
# Two ways to get a service's stacks. The signal needs no GIL, so it reads the frames of threads
# that may be running, which can crash the process.
ASK_FOR_STACKS, DUMP_SIGNAL = b"?", signal.SIGUSR1

# While the database takes no beats, a loop may be waiting for it, and its wait counts this much.
# Not nothing: the loop may itself be what holds the database's lock.
_WEIGHT_OF_AN_EXCUSED_TICK = 0.1


class Signs(msgspec.Struct, frozen=True):
    turns: dict[str, int]  # by loop
    beats: int  # that the database has taken
    calls: dict[str, int] = {}  # by channel: the last beat at which alerts were due
    trouble: str | None = None  # that keeps it from working, and that a restart would not cure
    metrics: Update = Update()


def hold(
    beats: Callable[[], int],
    calls: Callable[[], dict[str, int]],
    trouble: Callable[[], str | None] = lambda: None,
) -> None:
    """In a service: send signs of life and, if the watchdog dies, stop as if it had asked."""
    os.set_inheritable(forks.EXTRA, False)
    faulthandler.enable(forks.EXTRA)
    faulthandler.register(DUMP_SIGNAL, forks.EXTRA)

    def run() -> None:
        with suppress(OSError):
            while True:
                if not select.select([0], [], [], TICK)[0]:
                    signs = Signs(progress.turns(), beats(), calls(), trouble(), recording.take())
                    _send(msgspec.json.encode(signs) + b"\n")
                elif os.read(0, len(ASK_FOR_STACKS)):
                    faulthandler.dump_traceback(forks.EXTRA)
                else:
                    break
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=run, name="lifeline", daemon=True).start()


def _send(line: bytes) -> None:
    while line:  # a signal may cut a long write short
        line = line[os.write(0, line) :]


def leave_word(text: str) -> None:
    """For the incident that the service's exit is about to become."""
    with suppress(OSError):
        os.write(forks.EXTRA, text.encode(errors="replace"))


class Vitals:
    """In the watchdog: for how long one process has shown no progress."""

    def __init__(self) -> None:
        self.silent_for = 0.0
        self.calls: set[str] = set()  # the channels that it has just asked a courier for
        self.updates: list[Update] = []  # of its metrics, that have just come
        self._signs = Signs({}, 0, trouble="It is starting.")
        self._unread = b""
        self._since_turn: dict[str, list[int]] = {}  # by loop: the ticks, and the beats

    @property
    def trouble(self) -> str | None:
        return self._signs.trouble

    def take(self, data: bytes) -> None:
        """Once for each tick, with all that has come since the last."""
        *lines, self._unread = (self._unread + data).split(b"\n")
        self.silent_for = 0 if data else self.silent_for + TICK
        heard = [msgspec.json.decode(line, type=Signs) for line in lines]
        self.calls, self.updates = set(), [signs.metrics for signs in heard]
        if heard:
            before, now = self._signs, heard[-1]
            stuck = {loop for loop, turns in now.turns.items() if before.turns.get(loop) == turns}
            self._signs = now
            self.calls = {name for name, _ in now.calls.items() - before.calls.items()}
            self._since_turn = {loop: self._since_turn.get(loop, [0, 0]) for loop in stuck}
            for counts in self._since_turn.values():
                counts[0] += 1
                counts[1] += now.beats - before.beats

    def worst(self) -> tuple[str | None, float]:
        """What has stood still for longest, and how long: a loop, or None for the process."""
        stalls: list[tuple[str | None, float]] = [(None, self.silent_for)]
        for loop, (ticks, beats) in self._since_turn.items():
            # One beat may have been on its way when the database went.
            unexcused = max(beats - 1, 0) * BEAT_INTERVAL
            stalls.append((loop, unexcused + ticks * TICK * _WEIGHT_OF_AN_EXCUSED_TICK))
        return max(stalls, key=lambda stall: stall[1])
