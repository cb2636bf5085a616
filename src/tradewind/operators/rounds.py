"""Polling for many triggers at once, so that ten thousand waits cost one look for each interval."""

import asyncio
import contextvars
import logging
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from tradewind.protocol.runtime import RequestFailed

Q = TypeVar("Q")
A = TypeVar("A")

_TIME_TO_GATHER = 0.2  # newcomers, who are asked about without waiting for the next round
_SHORTEST_INTERVAL = 0.05

log = logging.getLogger(__name__)
_under_way: dict[Hashable, "_Rounds"] = {}


async def first_answer(
    look: Callable[[Sequence[Q]], Sequence[A | None]],
    question: Q,
    interval: float,
    group: Hashable,
    *,
    at_once: bool = True,
) -> A:
    """`look` may block. It gets every question of a group, and gives None for "not yet".

    Without `at_once`, the question is first asked in the group's next round.
    """
    key = asyncio.get_running_loop(), look, interval, group
    rounds = _under_way.get(key) or _under_way.setdefault(key, _Rounds(look, interval))
    answer: asyncio.Future[A] = asyncio.get_running_loop().create_future()
    rounds.waiting[answer] = question
    if at_once:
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
        # Its own, so that a look which hangs holds up no other group.
        thread = ThreadPoolExecutor(1)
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
        answers = await asyncio.wrap_future(thread.submit(self._answers_to, questions))
        for asker, answer in zip(askers, answers, strict=True):
            if answer is not None and not asker.done():
                (asker.set_exception if isinstance(answer, Exception) else asker.set_result)(answer)

    def _answers_to(self, questions: list[Any]) -> Sequence[Any]:
        try:
            return self._look(questions)
        except RequestFailed as error:
            log.warning("%d waits go on, but could not be looked at: %s", len(questions), error)
            return [None] * len(questions)
        except Exception as error:
            if len(questions) == 1:
                return [error]
        middle = len(questions) // 2  # so that only the question at fault gets the error
        return [*self._answers_to(questions[:middle]), *self._answers_to(questions[middle:])]
