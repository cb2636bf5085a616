"""The database as a supervisor's event loop sees it: never blocking, and patient in an outage."""

import asyncio
import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from sqlalchemy import Connection

from tradewind.protocol import wire
from tradewind.protocol.requests import Request
from tradewind.protocol.runtime import RequestFailed
from tradewind.store import requests, vault
from tradewind.store.database import Database, Unavailable
from tradewind.store.keys import KeyTrouble

A = TypeVar("A")
T = TypeVar("T")
Readings = Mapping[str, Mapping[str, bytes | None]]  # Variables and Connections, by kind and key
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

    async def still_read(self, readings: Readings) -> bool:
        return not readings or await self.read(_still_read, readings)


def _still_read(connection: Connection, readings: Readings) -> bool:
    try:
        return all(vault.read(connection, kind, list(old)) == old for kind, old in readings.items())
    except KeyTrouble:  # which the next import will report
        return False


async def _patiently(call: Callable[[], T]) -> T:
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return await asyncio.to_thread(call)
        except Unavailable:
            if time.monotonic() > deadline:
                raise
        await asyncio.sleep(_RETRY_DELAY)
