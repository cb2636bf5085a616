"""Answering probes and scrapes over HTTP: each in a fork, so no client holds up the watchdog."""

import json
import os
import signal
import socket
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any, NamedTuple

from tradewind.watchdog import forks

_MOST_AT_ONCE = 32
_TIME_TO_ANSWER = 20


class Answer(NamedTuple):
    status: HTTPStatus
    media_type: str
    body: bytes


Check = Callable[[], tuple[bool, object]]  # whether all is well, and what to say as JSON
Page = Callable[[str], Answer]  # given the request's Authorization header


class Probes:
    def __init__(self, listener: socket.socket, checks: Mapping[str, Check], metrics: Page) -> None:
        """`checks` are by path."""
        self.listener = listener
        self._pages: dict[str, Page] = {path: partial(_verdict, c) for path, c in checks.items()}
        self._pages["/metrics"] = metrics
        self._answering: list[int] = []

    def tend(self) -> None:
        """Take the next request, if there is one."""
        self._answering = [pid for pid in self._answering if forks.exit_code(pid) is None]
        with suppress(OSError), self.listener.accept()[0] as connection:
            for oldest in self._answering[: 1 - _MOST_AT_ONCE]:
                os.kill(oldest, signal.SIGKILL)
            self._answering.append(forks.fork(partial(_answer, self._pages), connection.fileno()))

    def close(self) -> None:
        self.listener.close()


def _verdict(check: Check, _authorization: str) -> Answer:
    is_well, report = check()
    status = HTTPStatus.OK if is_well else HTTPStatus.SERVICE_UNAVAILABLE
    return Answer(status, "application/json", json.dumps(report).encode())


def _answer(pages: Any) -> None:
    signal.alarm(_TIME_TO_ANSWER)
    with suppress(OSError):
        _Handler(socket.socket(fileno=0), ("", 0), pages)


class _Handler(BaseHTTPRequestHandler):
    server: Any  # the pages, by path

    def do_GET(self) -> None:
        if not (page := self.server.get(self.path.partition("?")[0])):
            self.send_error(HTTPStatus.NOT_FOUND, explain=f"Try {', '.join(self.server)}")
            return
        status, media_type, body = page(self.headers.get("Authorization", ""))
        self.send_response(status)
        if status is HTTPStatus.UNAUTHORIZED:
            self.send_header("WWW-Authenticate", "Bearer")
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, format: str, *args: object) -> None:
        """A probe every few seconds would drown the services' lines."""
