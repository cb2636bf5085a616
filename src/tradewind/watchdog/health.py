"""`GET /health`: which services are running, and as which processes.

Each request is answered in a fork, so the watchdog needs no thread and no client can hold it up.
"""

import json
import signal
import socket
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

from tradewind.model.errors import TradewindError
from tradewind.watchdog import forks
from tradewind.watchdog.condition import Condition
from tradewind.watchdog.keeper import Keeper

_MOST_AT_ONCE = 32
_TIME_TO_ANSWER = 10


class Probes:
    def __init__(self, host: str, port: int, keepers: Sequence[Keeper]) -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self.listener = socket.create_server((host, port), family=family)
        except (OSError, OverflowError) as error:
            cause = str(getattr(error, "strerror", error)).partition(" (")[0]
            raise TradewindError(
                f"Cannot listen on {host}:{port}: {cause}. "
                "Stop whatever has that port, or choose another with --port."
            ) from None
        self.listener.setblocking(False)
        self.port: int = self.listener.getsockname()[1]  # which matters if 0 was asked for
        self.keepers = keepers
        self._answering: list[int] = []

    def tend(self) -> None:
        """Take the next request, if there is one."""
        self._answering = [pid for pid in self._answering if forks.exit_code(pid) is None]
        with suppress(OSError), self.listener.accept()[0] as connection:
            if len(self._answering) < _MOST_AT_ONCE:
                self._answering.append(forks.fork(partial(_answer, self), connection.fileno()))


def _answer(probes: Probes) -> None:
    signal.alarm(_TIME_TO_ANSWER)
    server: Any = probes
    with suppress(OSError):
        _Handler(socket.socket(fileno=0), ("", 0), server)


class _Handler(BaseHTTPRequestHandler):
    server: Any

    def do_GET(self) -> None:
        if self.path.partition("?")[0] not in ("/", "/health"):
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        keepers = self.server.keepers
        is_well = all(keeper.pid for keeper in keepers)
        body = json.dumps({"services": [_describe(keeper) for keeper in keepers]}).encode()
        self.send_response(HTTPStatus.OK if is_well else HTTPStatus.SERVICE_UNAVAILABLE)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """A probe every few seconds would drown the services' lines."""


def _describe(keeper: Keeper) -> dict[str, object]:
    pid = keeper.pid
    details = Condition(keeper.name).read(pid)
    return {
        "name": keeper.name,
        "pid": pid,
        "host": socket.gethostname(),
        "status": "down" if not pid else "lagging" if details.get("lag") else "running",
        "restarts": keeper.restarts,
        **details,
    }
