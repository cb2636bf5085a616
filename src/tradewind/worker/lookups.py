"""The database as a supervisor's event loop sees it: never blocking, and patient in an outage."""

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from sqlalchemy import Connection

from tradewind.protocol import wire
from tradewind.protocol.requests import Request
from tradewind.protocol.runtime import RequestFailed
from tradewind.store import requests, variables
from tradewind.store.database import Database, Unavailable

A = TypeVar("A")
T = TypeVar("T")
Answerer = Callable[[Database, Request[Any]], object]

PATIENCE = 600.0
_RETRY_DELAY = 0.5


class Lookups:
    def __init__(self, database: Database, answer: Answerer = requests.answer) -> None:
        self._database, self._answer = database, answer

    async def answer(self, request: Request[Any]) -> wire.Answer:
        try:
            return wire.answered(await _patiently(lambda: self._answer(self._database, request)))
        except (RequestFailed, Unavailable) as error:
            return wire.refused(error)

    async def read(self, query: Callable[[Connection, A], T], argument: A) -> T:
        def once() -> T:
            with self._database.read() as connection:
                return query(connection, argument)

        return await _patiently(once)

    async def variables(self, keys: Sequence[str]) -> dict[str, bytes | None]:
        return await self.read(variables.get_many, keys)


async def _patiently(call: Callable[[], T]) -> T:
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return await asyncio.to_thread(call)
        except Unavailable:
            if time.monotonic() > deadline:
                raise
        await asyncio.sleep(_RETRY_DELAY)
