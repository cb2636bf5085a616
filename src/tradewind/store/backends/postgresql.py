"""PostgreSQL, directly or through a transaction pooler.

Nothing is set beyond a transaction, but for what a pooler keeps track of.
"""

import os
import select
import socket
import time
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import psycopg
import sqlalchemy as sa
from psycopg.abc import PQGen
from psycopg.pq import TransactionStatus
from psycopg.pq.abc import PGresult

from tradewind.store.backends import (
    CONNECT_TIMEOUT,
    FROZEN_AFTER,
    Access,
    server_deadline,
    server_engine,
)
from tradewind.store.backends.pipeline import Call, Pipeline
from tradewind.store.backends.siblings import Siblings

T = TypeVar("T")

# A pooler passes all of these: it keeps track of the first two, and the rest are the client's own.
_OPTIONS = {
    "application_name": "tradewind",
    "client_encoding": "UTF8",
    "connect_timeout": str(CONNECT_TIMEOUT),
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}

_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"
# psycopg drops every prepared statement after an ALTER, a DROP or a return to a savepoint. A commit
# must outlast that, and any other statement must fail within a transaction, for `rollback` to mend.
_START, _COMMIT = (Call(sql.encode(), may_prepare=False) for sql in (_BEGIN, "COMMIT"))
# A plan that is made while a table is small is kept while it grows, so it must not be a scan. Nor a
# bitmap scan, which unlike a plain one meets the same dead rows again until they are vacuumed.
_BY_INDEX_ALONE = {
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "jit": "off",  # which the price of an unavoidable scan would set going
    "plan_cache_mode": "force_generic_plan",
}


class Link(psycopg.Connection[Any]):
    """A connection that hangs up on a silent server.

    TCP's own timers do not notice a proxy that acknowledges what it then drops.
    """

    deadline: int | None = None
    siblings: Siblings
    backlog: Pipeline  # what waits in it goes before anything else that is sent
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

    def begin_step(self, deadline: int | None) -> bool:
        """Leave the opening to travel with the first statement, unless the line may be closed."""
        ears = select.poll()
        ears.register(self.fileno(), select.POLLIN)
        if ears.poll(0):  # an idle server has nothing else to say
            return False
        self.backlog.waiting += _opening_of_step(deadline)
        return True

    def flush(self) -> list[PGresult]:
        return self._await(self.backlog.exchange()) if self.backlog.waiting else []

    def commit(self) -> None:
        self.backlog.waiting.append(_COMMIT)
        try:
            if self.flush()[-1].command_status != b"COMMIT":
                raise psycopg.ProgrammingError("the transaction was undone by an earlier error")
        except psycopg.Error:
            with suppress(psycopg.Error):
                self.rollback()  # SQLAlchemy takes a failed commit to have ended the transaction
            raise

    def rollback(self) -> None:
        self.backlog.waiting.clear()
        was_open = self.pgconn.transaction_status != TransactionStatus.IDLE
        super().rollback()
        if was_open and self.backlog.prepared:
            # psycopg may have dropped them with its own, and the last may never have been made.
            self.backlog.prepared.clear()
            self.execute("DEALLOCATE ALL", prepare=False)

    def wait(self, gen: PQGen[T], *args: Any, **kwargs: Any) -> T:
        self.flush()
        return self._await(gen, *args, **kwargs)

    def _await(self, gen: PQGen[T], *args: Any, **kwargs: Any) -> T:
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
    link.backlog = Pipeline(link.pgconn, link.info.encoding)
    # A pooler gives itself away by greeting us with a made-up process id.
    own = link.execute("SELECT pg_backend_pid()").fetchone()
    link.is_pooled = own != (link.info.backend_pid,)
    if link.is_pooled:  # prepared statements are session state
        link.prepare_threshold, link.backlog.may_prepare = None, False
    if not (link.info.parameter_status("DateStyle") or "").startswith("ISO"):
        link.execute("SET DateStyle = ISO")  # the only one that the driver reads
    return link


def engine(url: sa.URL, deadline: int | None) -> sa.Engine:
    made, siblings = server_engine(url, deadline), Siblings()
    sa.event.listen(made, "do_connect", lambda *_: connect(url, deadline, siblings))
    return made


def opening(access: Access, deadline: int | None) -> str:
    """Several statements, which travel as one message."""
    mode = " READ ONLY" if access is Access.LIST else ""
    settings = (f"SET LOCAL {name} = {value}" for name, value in _settings(access, deadline))
    return "; ".join([_BEGIN + mode, *settings])


@cache
def _opening_of_step(deadline: int | None) -> tuple[Call, Call]:
    each = (f"set_config('{k}', '{v}', true)" for k, v in _settings(Access.STEP, deadline))
    return _START, Call(f"SELECT {', '.join(each)}".encode())


def _settings(access: Access, deadline: int | None) -> list[tuple[str, str]]:
    limits = {"statement_timeout": server_deadline(deadline) if deadline else 0}
    if deadline and access.writes:
        limits["idle_in_transaction_session_timeout"] = FROZEN_AFTER
    values = [(name, f"{seconds * 1000:.0f}") for name, seconds in limits.items()]
    return [*values, *_BY_INDEX_ALONE.items()] if access is Access.STEP else values
