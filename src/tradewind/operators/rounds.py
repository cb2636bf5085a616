"""Polling for many triggers at once, so that ten thousand waits cost one look for each interval."""

import asyncio
import contextvars
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

Q = TypeVar("Q")
A = TypeVar("A")

_TIME_TO_GATHER = 0.2  # newcomers, who are asked about without waiting for the next round
_SHORTEST_INTERVAL = 0.05

_under_way: dict[Hashable, "_Rounds"] = {}


async def first_answer(
    look: Callable[[Sequence[Q]], Sequence[A | None]], question: Q, interval: float, group: Hashable
) -> A:
    """`look` may block. It gets every question of a group, and gives None for "not yet"."""
    key = asyncio.get_running_loop(), look, interval, group
    rounds = _under_way.get(key) or _under_way.setdefault(key, _Rounds(look, interval))
    answer: asyncio.Future[A] = asyncio.get_running_loop().create_future()
    rounds.waiting[answer] = question
    rounds.newcomers.append(answer)
    rounds.has_news.set()
    try:
        return await answer
    finally:
        del rounds.waiting[answer]
        if not rounds.waiting:
            _under_way.pop(key).task.cancel()


class _Rounds:
    def __init__(self, look: Callable[[Any], Sequence[Any]], interval: float) -> None:
        self.waiting: dict[asyncio.Future[Any], Any] = {}
        self.newcomers: list[asyncio.Future[Any]] = []
        self.has_news = asyncio.Event()
        self._look, self._interval = look, max(interval, _SHORTEST_INTERVAL)
        # Not in the context of whichever trigger came first: this is no one trigger's work.
        self.task = asyncio.create_task(self._run(), context=contextvars.Context())

    async def _run(self) -> None:
        loop = asyncio.get_running_loop()
        thread = ThreadPoolExecutor(
            1
        )  # its own, so that a look which hangs holds up no other group
        try:
            while True:
                next_round = loop.time() + self._interval
                while await self._newcomers_before(next_round):
                    await self._ask(self.newcomers, thread)
                await self._ask(list(self.waiting), thread)
        finally:
            thread.shutdown(wait=False)

    async def _newcomers_before(self, moment: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout_at(moment):
                await self.has_news.wait()
                await asyncio.sleep(_TIME_TO_GATHER)
                return True
        return False

    async def _ask(self, askers: list[asyncio.Future[Any]], thread: ThreadPoolExecutor) -> None:
        self.newcomers = []
        self.has_news.clear()
        if not (askers := [asker for asker in askers if not asker.done()]):
            return
        questions = [self.waiting[asker] for asker in askers]
        try:
            answers = await asyncio.wrap_future(thread.submit(self._look, questions))
        except Exception as error:
            answers = [error] * len(askers)
        for asker, answer in zip(askers, answers, strict=True):
            if answer is not None and not asker.done():
                (asker.set_exception if isinstance(answer, Exception) else asker.set_result)(answer)
