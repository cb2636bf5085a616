"""Typed messages over a socket, for a process that may block."""

import socket
import struct
from datetime import datetime
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")

HEADER = struct.Struct("=Q")
_PEEK = int(socket.MSG_PEEK | socket.MSG_DONTWAIT)


def _plain(value: Any) -> Any:
    """pendulum's times and Jinja's strings are subclasses, which msgspec leaves to us."""
    if isinstance(value, datetime):
        return datetime.fromisoformat(value.isoformat())
    for kind in (str, int, float, bytes):
        if isinstance(value, kind):
            return kind.__getnewargs__(value)[0]  # type: ignore[arg-type]
    raise TypeError(f"a {type(value).__name__} cannot be sent")


encode = msgspec.msgpack.Encoder(enc_hook=_plain).encode


def frame(message: object) -> bytes:
    body = encode(message)
    return HEADER.pack(len(body)) + body


def take_frame(data: bytearray) -> bytearray | None:
    """Remove the first frame, if all of it is there, and give its body."""
    if len(data) < HEADER.size or len(data) < (end := HEADER.size + HEADER.unpack_from(data)[0]):
        return None
    body = data[HEADER.size : end]
    del data[:end]
    return body


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection

    def send(self, message: object) -> None:
        self.connection.sendall(frame(message))

    def receive(self, decoder: "msgspec.msgpack.Decoder[T]") -> T:
        """Raises `EOFError` if the other end has gone."""
        (size,) = HEADER.unpack(self._read(HEADER.size))
        return decoder.decode(self._read(size))

    def has_news(self) -> bool:
        """Whether `receive` would find a message, or the end."""
        return self._peek() is not None

    def is_abandoned(self) -> bool:
        return self._peek() == b""

    def _peek(self) -> bytes | None:
        try:
            return self.connection.recv(1, _PEEK)
        except BlockingIOError:
            return None
        except OSError:
            return b""

    def _read(self, size: int) -> bytearray:
        data = bytearray(size)
        rest = memoryview(data)
        while rest:
            if not (count := self.connection.recv_into(rest)):
                raise EOFError
            rest = rest[count:]
        return data
