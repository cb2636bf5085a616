"""Limiting how many jobs start at once, without letting one that lasts hold up the rest."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager
from functools import partial

Leave = Callable[[], None]


class Pacer:
    """A job gives up its place after `counted_for` seconds. Groups of jobs take turns."""

    def __init__(self, at_once: int, counted_for: float = 1.0) -> None:
        self._at_once, self._counted_for = at_once, counted_for
        self._inside: dict[object, asyncio.TimerHandle] = {}
        # By group, and first that whose turn is next.
        self._queues: dict[Hashable, deque[asyncio.Future[Leave]]] = {}

    @property
    def is_crowded(self) -> bool:
        return bool(self._queues)

    @asynccontextmanager
    async def turn(self, group: Hashable = None) -> AsyncIterator[None]:
        leave = await self.enter(group)
        try:
            yield
        finally:
            leave()

    async def enter(self, group: Hashable = None) -> Leave:
        """Call the result when the job has ended."""
        if len(self._inside) < self._at_once:
            return self._admit()
        turn: asyncio.Future[Leave] = asyncio.get_running_loop().create_future()
        self._queues.setdefault(group, deque()).append(turn)
        try:
            return await turn
        except asyncio.CancelledError:
            if not turn.cancelled():  # it had just been given its place
                turn.result()()
            raise

    def _admit(self) -> Leave:
        leave = partial(self._leave, place := object())
        self._inside[place] = asyncio.get_running_loop().call_later(self._counted_for, leave)
        return leave

    def _leave(self, place: object) -> None:
        if timer := self._inside.pop(place, None):
            timer.cancel()
        while self._queues and len(self._inside) < self._at_once:
            queue = self._queues.pop(group := next(iter(self._queues)))
            if not (turn := queue.popleft()).cancelled():
                turn.set_result(self._admit())
            if queue:
                self._queues[group] = queue
