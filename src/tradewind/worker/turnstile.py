"""Letting attempts begin a few at a time, and the runs take turns.

A beginning is all CPU. More of them at once than there are cores would end no sooner, and would
keep the scheduler and every small DAG waiting for a core.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from functools import partial

Leave = Callable[[], None]

COUNTED_FOR = 0.03  # seconds, after which an attempt is taken to have begun


class Turnstile:
    def __init__(self, at_once: int) -> None:
        self._at_once, self._loop = at_once, asyncio.get_running_loop()
        self._inside: dict[object, asyncio.TimerHandle] = {}
        self._queues: dict[
            int, deque[asyncio.Future[Leave]]
        ] = {}  # by run, whose turn is next first

    @property
    def is_crowded(self) -> bool:
        return bool(self._queues)

    async def enter(self, run: int) -> Leave:
        """Call the result when the attempt has ended. One that lasts leaves by itself."""
        if len(self._inside) < self._at_once:
            return self._admit()
        turn: asyncio.Future[Leave] = self._loop.create_future()
        self._queues.setdefault(run, deque()).append(turn)
        return await turn

    def _admit(self) -> Leave:
        leave = partial(self._leave, place := object())
        self._inside[place] = self._loop.call_later(COUNTED_FOR, leave)
        return leave

    def _leave(self, place: object) -> None:
        if timer := self._inside.pop(place, None):
            timer.cancel()
        while self._queues and len(self._inside) < self._at_once:
            queue = self._queues.pop(run := next(iter(self._queues)))
            if not (turn := queue.popleft()).cancelled():
                turn.set_result(self._admit())
            if queue:
                self._queues[run] = queue
