"""A host's end of its socket, which all of its triggers and their threads share."""

import io
import itertools
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future

import msgspec

from tradewind.processes.framing import Channel, encode
from tradewind.protocol import wire
from tradewind.protocol.requests import Reply, Request
from tradewind.triggerer.messages import (
    Asked,
    Begin,
    Cancel,
    FromHost,
    Replied,
    ToHost,
    Wrote,
)
from tradewind.triggerer.pulse import NOBODY, current_wait

_TO_HOST = msgspec.msgpack.Decoder(ToHost)
_LONGEST_LINE = 2**16


class Link:
    def __init__(self, channel: Channel) -> None:
        self._channel, self._sending = channel, threading.RLock()
        self._numbers = itertools.count()
        self._asked: dict[int, Future[wire.Answer]] = {}

    def send(self, message: FromHost) -> None:
        with self._sending:
            self._channel.send(message)

    def ask(self, request: Request[Reply]) -> Reply:
        wire.check(request)
        number = next(self._numbers)
        answer = self._asked[number] = Future()
        self.send(Asked(number, msgspec.Raw(encode(request))))
        return wire.reply_to(request, answer.result())

    def listen(self, deliver: Callable[[Begin | Cancel], object]) -> None:
        """In a thread, so that a trigger can ask from the event loop. Ends the process at last."""
        try:
            while True:
                message = self._channel.receive(_TO_HOST)
                if isinstance(message, Replied):
                    self._asked.pop(message.number).set_result(message.answer)
                else:
                    deliver(message)
        except (EOFError, OSError):
            os._exit(1)  # as a failure, so that what the triggers have started is killed too


class RoutedOutput(io.TextIOBase):
    """Sends what a trigger prints or logs to the log of its own task."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._part_lines: dict[int, bytes] = {}

    def write(self, text: str) -> int:
        data = text.encode(errors="backslashreplace")
        if (name := current_wait.get()) == NOBODY:
            os.write(2, data)
            return len(text)
        self._part_lines[name] = self._part_lines.get(name, b"") + data
        if "\n" in text or len(self._part_lines[name]) > _LONGEST_LINE:
            self.flush_for(name)
        return len(text)

    def flush_for(self, name: int) -> None:
        if data := self._part_lines.pop(name, None):
            self._link.send(Wrote(name, data))

    def fileno(self) -> int:
        return 2
