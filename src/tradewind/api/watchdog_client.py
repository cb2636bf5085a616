"""Asking the watchdog, on its port for probes. A whole HTTP client would add 8 MB to the server."""

import asyncio
from collections.abc import Iterable
from contextlib import closing
from http.client import HTTPMessage, parse_headers
from io import BytesIO
from typing import NamedTuple
from urllib.parse import urlsplit

_TIME_TO_ANSWER = 25
_AT_ONCE = 4  # each costs the watchdog a fork


class Answer(NamedTuple):
    status: int
    headers: HTTPMessage
    content: bytes


class WatchdogClient:
    def __init__(self, url: str) -> None:
        self._address, self._turns = urlsplit(url), asyncio.Semaphore(_AT_ONCE)

    async def get(self, path: str, headers: Iterable[tuple[bytes, bytes]] = ()) -> Answer:
        """Raises `OSError` unless a whole answer comes in time."""
        lines = f"GET {path} HTTP/1.0".encode(), *map(b": ".join, headers), b"\r\n"
        async with asyncio.timeout(_TIME_TO_ANSWER), self._turns:
            reader, writer = await asyncio.open_connection(
                self._address.hostname, self._address.port
            )
            with closing(writer):
                writer.write(b"\r\n".join(lines))
                return _parsed(BytesIO(await reader.read()))


def _parsed(stream: BytesIO) -> Answer:
    status_line, headers, content = stream.readline(), parse_headers(stream), stream.read()
    if headers["content-length"] != str(len(content)):
        raise ConnectionError("The answer is cut short.")
    return Answer(int(status_line.split()[1]), headers, content)
