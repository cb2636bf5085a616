"""PostgreSQL, directly or through a transaction pooler. Nothing is set beyond a transaction."""

import os
import socket
import time
from contextlib import suppress
from typing import Any, TypeVar

import psycopg
import sqlalchemy as sa
from psycopg.abc import PQGen

from tradewind.store.backends import (
    CONNECT_TIMEOUT,
    FROZEN_AFTER,
    Access,
    server_deadline,
    server_engine,
)
from tradewind.store.backends.siblings import Siblings

T = TypeVar("T")

# A pooler passes all of these: it keeps track of the name, and the rest are the client's own.
_OPTIONS = {
    "application_name": "tradewind",
    "connect_timeout": str(CONNECT_TIMEOUT),
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}


class Link(psycopg.Connection[Any]):
    """A connection that hangs up on a silent server.

    TCP's own timers do not notice a proxy that acknowledges what it then drops.
    """

    deadline: int | None = None
    siblings: Siblings
    is_pooled = False
    _abandoned_as: str | None = None

    def abandon(self, why: str) -> None:
        self._abandoned_as = why  # the thread that uses it looks ten times a second

    def extend_deadline(self, seconds: int) -> str | None:
        """Returns the statement that has the server do the same."""
        if not self.deadline:
            return None
        self.deadline += seconds
        return f"SET LOCAL statement_timeout = {server_deadline(self.deadline) * 1000:.0f}"

    def wait(self, gen: PQGen[T], *args: Any, **kwargs: Any) -> T:
        bounded = self._bounded(gen, self.deadline) if self.deadline else gen
        return super().wait(bounded, *args, **kwargs)

    def _bounded(self, exchange: PQGen[T], deadline: int) -> PQGen[T]:
        heard_at = time.monotonic()
        try:
            awaited = next(exchange)
            while True:
                if ready := (yield awaited):
                    heard_at = time.monotonic()
                elif self._abandoned_as:
                    self._hang_up()
                elif time.monotonic() - heard_at > deadline:
                    self.siblings.give_up(self, deadline)
                awaited = exchange.send(ready)
        except StopIteration as end:
            result: T = end.value
            return result
        except psycopg.OperationalError:
            if self._abandoned_as:
                raise psycopg.OperationalError(self._abandoned_as) from None
            raise

    def _hang_up(self) -> None:
        # The driver then meets the end of the stream, and cleans up as after any lost server.
        with suppress(OSError), socket.socket(fileno=os.dup(self.fileno())) as its_socket:
            its_socket.shutdown(socket.SHUT_RDWR)


def connect(url: sa.URL, deadline: int | None, siblings: Siblings | None = None) -> Link:
    _, given = url.get_dialect()().create_connect_args(url)
    options: dict[str, Any] = {**_OPTIONS, **given, "autocommit": True}
    link = Link.connect(**options)
    link.deadline, link.siblings = deadline, siblings or Siblings()
    link.siblings.add(link)
    # A pooler gives itself away by greeting us with a made-up process id.
    own = link.execute("SELECT pg_backend_pid()").fetchone()
    link.is_pooled = own != (link.info.backend_pid,)
    if link.is_pooled:
        link.prepare_threshold = None  # prepared statements are session state
    return link


def engine(url: sa.URL, deadline: int | None) -> sa.Engine:
    made, siblings = server_engine(url, deadline), Siblings()
    sa.event.listen(made, "do_connect", lambda *_: connect(url, deadline, siblings))
    return made


def opening(access: Access, deadline: int | None) -> str:
    """Several statements, which travel as one message."""
    mode = " READ ONLY" if access is Access.LIST else ""
    limits = {"statement_timeout": server_deadline(deadline) if deadline else 0}
    if deadline and access is Access.WRITE:
        limits["idle_in_transaction_session_timeout"] = FROZEN_AFTER
    limited = (f"SET LOCAL {name} = {seconds * 1000:.0f}" for name, seconds in limits.items())
    return "; ".join([f"BEGIN ISOLATION LEVEL READ COMMITTED{mode}", *limited])
