"""What a host's event loop is doing, in shared memory, which can be read when that is stuck."""

import asyncio
import mmap
from collections.abc import Callable
from contextvars import Context, ContextVar
from pathlib import Path
from typing import Any, NamedTuple

NOBODY = 0

# The wait on whose behalf some code runs. Tasks and threads that a trigger starts inherit it.
current_wait: ContextVar[int] = ContextVar("current_wait", default=NOBODY)

_BEATS, _STEPS, _RUNNING = range(3)
_SIZE = 3 * 8


class Reading(NamedTuple):
    beats: int  # go on while the loop keeps up with its timers
    steps: int  # go on while no one callback is stuck
    running: int  # the wait whose callback is running


class Pulse:
    def __init__(self, path: Path) -> None:
        with path.open("a+b") as file:
            file.truncate(_SIZE)
            self.words = memoryview(mmap.mmap(file.fileno(), _SIZE)).cast("q")

    def read(self) -> Reading:
        return Reading(*self.words)


class PulsingLoop(asyncio.SelectorEventLoop):
    def __init__(self, pulse: Pulse, interval: float) -> None:
        super().__init__()
        self._words, self._interval = pulse.words, interval
        self._beat()

    def call_soon(  # type: ignore[override]
        self, callback: Callable[..., object], *args: Any, context: Context | None = None
    ) -> asyncio.Handle:
        """Every step of every task comes this way."""
        return super().call_soon(self._step, callback, *args, context=context)

    def _step(self, callback: Callable[..., object], *args: Any) -> None:
        self._words[_STEPS] += 1
        self._words[_RUNNING] = current_wait.get()
        callback(*args)
        self._words[_RUNNING] = NOBODY  # not in `finally`: whoever ends the loop is to be named

    def _beat(self) -> None:
        self._words[_BEATS] += 1
        self.call_later(self._interval, self._beat)
