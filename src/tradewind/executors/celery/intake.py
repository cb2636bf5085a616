"""In a Celery worker's supervisor: keeping a consumer process, and telling it what to take."""

import asyncio
import logging
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NoReturn

import msgspec

from tradewind.executors.celery import roster
from tradewind.executors.celery.messages import Condition, Credit, Delivery
from tradewind.executors.celery.roster import Presence
from tradewind.processes.framing import HEADER, frame

_MODULE = "tradewind.executors.celery.consumer_process"
_TIME_TO_START, _LONGEST_SILENCE, _TIME_TO_LEAVE = 60.0, 15.0, 2.0
_SHORTEST_LIFE = 2.0
_WORDS: "msgspec.msgpack.Decoder[Condition | Delivery]" = msgspec.msgpack.Decoder(
    Condition | Delivery
)

log = logging.getLogger(__name__)


class Intake:
    def __init__(
        self,
        presence: Callable[[], Presence],
        free_slots: Callable[[], int],
        take: Callable[[str], None],
    ) -> None:
        self.trouble: str | None = "It has yet to reach the broker."
        self._presence, self._free_slots, self._take = presence, free_slots, take
        self._writer: asyncio.StreamWriter | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._taken = self._credit = 0
        self._has_left = False

    async def serve(self) -> NoReturn:
        """Until it is cancelled."""
        announcing = asyncio.create_task(self._announce_for_ever())
        try:
            while True:
                began = time.monotonic()
                await self._keep_one()
                await asyncio.sleep(began + _SHORTEST_LIFE - time.monotonic())
        finally:
            announcing.cancel()

    def give_credit(self) -> None:
        if (credit := self._taken + self._free_slots()) != self._credit:
            self._credit = credit
            self._send(Credit(credit))

    def announce(self) -> None:
        self._send(msgspec.structs.replace(self._presence(), has_left=self._has_left))

    async def leave(self) -> None:
        self._has_left = True  # in each later announcement too, as only the last one counts
        self.announce()
        if process := self._process:
            with suppress(subprocess.TimeoutExpired):
                await asyncio.to_thread(process.wait, _TIME_TO_LEAVE)

    async def _announce_for_ever(self) -> NoReturn:
        while True:
            await asyncio.sleep(roster.INTERVAL)
            self.announce()

    async def _keep_one(self) -> None:
        ours, theirs = socket.socketpair()
        standing = self._presence().standing
        with theirs:
            process = self._process = _spawn(theirs, standing.node, standing.queues)
        reader, self._writer = await asyncio.open_connection(sock=ours)
        self._taken = self._credit = 0
        self.give_credit()
        self.announce()
        try:
            await self._listen(reader)
        except TimeoutError:
            self._set_trouble("The process that reads from the broker has hung, and is replaced.")
        except (EOFError, OSError):
            if not self.trouble and not standing.is_draining:
                self.trouble = "The process that reads from the broker has ended."
        finally:
            self._writer.close()
            self._writer = None
            process.kill()
            process.wait()

    async def _listen(self, reader: asyncio.StreamReader) -> NoReturn:
        patience = _TIME_TO_START
        while True:
            async with asyncio.timeout(patience):
                (size,) = HEADER.unpack(await reader.readexactly(HEADER.size))
                word = _WORDS.decode(await reader.readexactly(size))
            patience = _LONGEST_SILENCE
            if isinstance(word, Delivery):
                self._taken += 1
                self._take(word.ticket)
            else:
                self._set_trouble(word.trouble)

    def _set_trouble(self, trouble: str | None) -> None:
        if trouble and trouble != self.trouble:
            log.error("%s", trouble)
        elif self.trouble and not trouble:
            log.info(
                "Connected to the broker, for: %s", ", ".join(self._presence().standing.queues)
            )
        self.trouble = trouble

    def _send(self, order: Credit | Presence) -> None:
        if self._writer and not self._writer.is_closing():
            self._writer.write(frame(order))


def _spawn(line: socket.socket, node: str, queues: Sequence[str]) -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-P", "-m", _MODULE, str(line.fileno()), node, *queues]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=[line.fileno()])
