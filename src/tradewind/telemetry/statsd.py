"""Sending to StatsD, from a thread: even looking up the server's name can take seconds."""

import logging
import re
import socket
import threading
import time
from collections import deque
from collections.abc import Iterator
from functools import lru_cache

from tradewind.config import settings

_INTERVAL = 0.2
_MOST_WAITING = 50_000  # lines, after which the oldest are dropped
_LARGEST_DATAGRAM = 1432  # what Ethernet carries in one piece
_LOOK_UP_AGAIN_AFTER = 30.0
_TIME_TO_FLUSH = 0.5
_NAMES_REMEMBERED = 2**14

log = logging.getLogger(__name__)


class StatsD:
    def __init__(self) -> None:
        self._server = settings.STATSD_HOST.get(), settings.STATSD_PORT.get()
        self._prefix = f"{prefix}." if (prefix := settings.STATSD_PREFIX.get()) else ""
        self._allowed = settings.METRICS_ALLOWED.get()
        self._blocked = settings.METRICS_BLOCKED.get()
        self._full_name = lru_cache(_NAMES_REMEMBERED)(self._find_full_name)
        self._lines: deque[str] = deque(maxlen=_MOST_WAITING)
        self._route: tuple[socket.AddressFamily, tuple[object, ...]] | None = None
        self._looked_up_at = 0.0
        self._is_failing = False
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="statsd", daemon=True)
        self._thread.start()

    def count(self, name: str, by: float = 1) -> None:
        self._add(name, f"{by}|c")

    def gauge(self, name: str, value: float) -> None:
        if value < 0:  # with its sign, it is read as a change
            self._add(name, "0|g")
        self._add(name, f"{value}|g")

    def shift(self, name: str, by: float) -> None:
        """A gauge, from whatever value it has."""
        self._add(name, f"{by:+}|g")

    def time(self, name: str, seconds: float) -> None:
        self._add(name, f"{max(seconds, 0) * 1000:.3f}|ms")

    def close(self) -> None:
        self._closing.set()
        self._thread.join(_TIME_TO_FLUSH)

    def _add(self, name: str, value: str) -> None:
        if full_name := self._full_name(name):
            self._lines.append(f"{full_name}:{value}")

    def _find_full_name(self, name: str) -> str | None:
        if self._allowed and not any(each.search(name) for each in self._allowed):
            return None
        if any(each.search(name) for each in self._blocked):
            return None
        return re.sub(r"[^\w./-]", "_", self._prefix + name, flags=re.ASCII)

    def _run(self) -> None:
        while not self._closing.wait(_INTERVAL):
            self._flush()
        self._flush()

    def _flush(self) -> None:
        if not self._lines:
            return
        lines = [self._lines.popleft() for _ in range(len(self._lines))]
        try:
            family, address = self._look_up()
            with socket.socket(family, socket.SOCK_DGRAM) as out:
                for datagram in _packed(lines):
                    out.sendto(datagram, address)
        except (OSError, UnicodeError) as error:
            if not self._is_failing:
                log.warning(
                    "Metrics are being dropped, as StatsD at %s:%d cannot be reached: %s. See %s.",
                    *(*self._server, getattr(error, "strerror", error), settings.STATSD_HOST),
                )
            self._is_failing = True
        else:
            self._is_failing = False

    def _look_up(self) -> tuple[socket.AddressFamily, tuple[object, ...]]:
        if not self._route or time.monotonic() - self._looked_up_at > _LOOK_UP_AGAIN_AFTER:
            found = socket.getaddrinfo(*self._server, type=socket.SOCK_DGRAM)
            # IPv4 if there is a choice, as most servers listen only there and UDP would not tell.
            family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
            self._route, self._looked_up_at = (family, address), time.monotonic()
        return self._route


def _packed(lines: list[str]) -> Iterator[bytes]:
    datagram = ""
    for line in lines:
        if datagram and len(datagram) + 1 + len(line) > _LARGEST_DATAGRAM:
            yield datagram.encode()
            datagram = ""
        datagram += f"\n{line}" if datagram else line
    yield datagram.encode()
