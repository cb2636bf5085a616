"""MariaDB and MySQL. Each session is set up so that the server's own defaults do not matter."""

import inspect
import re
import socket
from contextlib import suppress
from typing import Any

import pymysql
import sqlalchemy as sa
from pymysql.constants import CR, ER

from tradewind.model.errors import TradewindError
from tradewind.store.backends import (
    CONNECT_TIMEOUT,
    FROZEN_AFTER,
    Access,
    server_deadline,
    server_engine,
)
from tradewind.store.backends.siblings import Siblings

# The first with both SKIP LOCKED and a binary collation that counts trailing spaces.
_OLDEST = {"MariaDB": (10, 6, 0), "MySQL": (8, 0, 17)}
_PACKET_HEADROOM = 1024


class Link(pymysql.Connection):
    deadline: int | None = None
    largest_packet: int | None = None
    product: str
    siblings: Siblings | None = None
    _abandoned_as: str | None = None
    _sock: socket.socket | None

    def abandon(self, why: str) -> None:
        self._abandoned_as = why
        if its_socket := self._sock:
            with suppress(OSError):  # beneath TLS, whose state is the other thread's
                socket.socket.shutdown(its_socket, socket.SHUT_RDWR)

    def extend_deadline(self, seconds: int) -> str | None:
        """Returns the statement that has the server do the same. MySQL does not time writes."""
        if not self.deadline:
            return None
        self.deadline = self._read_timeout = self._write_timeout = self.deadline + seconds
        limit = f"SET SESSION max_statement_time = {server_deadline(self.deadline)}"
        return limit if self.product == "MariaDB" else None

    def query(self, sql: str | bytes, unbuffered: bool = False) -> int:
        packet = sql.encode(self.encoding) if isinstance(sql, str) else sql
        # The server would only hang up, which looks like an outage, and is tried again for ever.
        if self.largest_packet and len(packet) + _PACKET_HEADROOM > self.largest_packet:
            raise pymysql.DataError(
                f"it takes {len(packet):,} bytes to send, and the server's max_allowed_packet is "
                f"{self.largest_packet:,}. Raise that, or store less."
            )
        try:
            return super().query(packet, unbuffered)
        except pymysql.OperationalError as error:
            if self.siblings and isinstance(error.__context__, TimeoutError):
                self.siblings.give_up(self, self.deadline)
            if self._abandoned_as:
                raise pymysql.OperationalError(CR.CR_SERVER_LOST, self._abandoned_as) from None
            if error.args[0] == ER.NET_PACKET_TOO_LARGE:
                raise pymysql.DataError(*error.args) from None
            raise

    def commit(self) -> None:
        self.query("COMMIT")  # so that silence is explained here too


def engine(url: sa.URL, deadline: int | None) -> sa.Engine:
    made = server_engine(
        url,
        deadline,
        # A migration's DDL ends its transaction, and what follows must still reach the primary.
        autocommit=deadline is not None,
        charset="utf8mb4",
        read_timeout=deadline,
        write_timeout=deadline,
        **({} if "connect_timeout" in url.query else {"connect_timeout": CONNECT_TIMEOUT}),
    )
    siblings = Siblings()

    @sa.event.listens_for(made, "do_connect")
    def connect(_dialect: Any, _record: Any, _args: Any, options: dict[str, Any]) -> Link:
        if unknown := options.keys() - inspect.signature(pymysql.Connection).parameters.keys():
            raise TradewindError(
                f"The database's URL has options that PyMySQL does not know: "
                f"{', '.join(sorted(unknown))}. For TLS, give it ssl_ca=/path/to/ca.pem."
            )
        link = Link(**options)
        link.deadline, link.siblings = deadline, siblings
        siblings.add(link)
        try:
            _set_up(link, deadline)
        except TradewindError:
            link.close()
            raise
        return link

    return made


def opening(access: Access, deadline: int | None) -> str:
    # MaxScale sends a read to the primary only inside a transaction that might write.
    return "START TRANSACTION READ ONLY" if access is Access.LIST else "START TRANSACTION"


def product_of(version: str) -> str:
    """Refuses a server that is too old."""
    product = "MariaDB" if "mariadb" in version.lower() else "MySQL"
    number = tuple(map(int, re.findall(r"\d+", version.removeprefix("5.5.5-"))[:3]))
    if number < _OLDEST[product]:
        raise TradewindError(
            f"The database server is {product} {'.'.join(map(str, number))}, which is too old. "
            f"Upgrade it to {'.'.join(map(str, _OLDEST[product]))} or later."
        )
    return product


def _set_up(link: Link, deadline: int | None) -> None:
    with link.cursor() as cursor:
        link.begin()  # or a router would ask a replica
        cursor.execute("SELECT VERSION(), @@max_allowed_packet")
        ((version, link.largest_packet),) = cursor.fetchall()
        cursor.execute("ROLLBACK AND NO CHAIN NO RELEASE")
        link.product = product_of(version)
        values = {
            "sql_mode": "'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'",
            "sql_safe_updates": 0,
            "completion_type": 0,
            **_limits(link.product, deadline),
        }
        cursor.execute("SET " + ", ".join(f"SESSION {k} = {v}" for k, v in values.items()))
        # The default level locks gaps, and hides what commits while a transaction waits for a lock.
        cursor.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")


def _limits(product: str, deadline: int | None) -> dict[str, float]:
    seconds = server_deadline(deadline) if deadline else 0
    if product == "MariaDB":
        limits, idleness = {"max_statement_time": seconds}, "idle_transaction_timeout"
    else:  # It has one limit for all idleness, so it also closes the connections in our pool.
        limits, idleness = {"max_execution_time": int(seconds * 1000)}, "wait_timeout"
    if deadline:
        limits |= dict.fromkeys([idleness, "net_read_timeout", "net_write_timeout"], FROZEN_AFTER)
        waits = ["innodb_lock_wait_timeout", "lock_wait_timeout"]
        limits |= dict.fromkeys(waits, max(int(seconds), 1))
    return limits
