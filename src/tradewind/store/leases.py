"""Leases: the right to do a job that only one process may do, timed by the database's clock.

Every acquisition gets a higher epoch than any before it.
"""

import socket
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec
import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.model.errors import TradewindError
from tradewind.processes.identity import Identity
from tradewind.store import frozen
from tradewind.store.clock import clock
from tradewind.store.database import Database, Unavailable
from tradewind.store.statements import Statement
from tradewind.store.tables import lease

DURATION = 7.0
_IDS_PER_EPOCH = 2**36
_RENEWAL = Statement(
    lambda dialect: (
        lease.update()
        .where(lease.c.epoch == sa.bindparam("held"))
        .values(expires=clock(dialect) + DURATION)
    )
)


class Deposed(TradewindError):
    """Somebody else has taken the lease."""


class Holder(msgspec.Struct, frozen=True):
    host: str
    process: Identity

    def __str__(self) -> str:
        return f"process {self.process.pid} on {self.host}"


@dataclass(frozen=True)
class Lease:
    name: str
    epoch: int

    def ids(self) -> Iterator[int]:
        """Ids that no other holder of any lease has handed out, or will."""
        return iter(range(self.epoch * _IDS_PER_EPOCH, (self.epoch + 1) * _IDS_PER_EPOCH))


def holder(connection: Connection, name: str) -> Holder | None:
    """Who holds the lease, unless it has run out or its holder is known to be dead."""
    row = _current(connection, name)
    return row and _living_holder(row)


def holders(connection: Connection) -> list[Holder]:
    """Of all leases."""
    names = connection.scalars(sa.select(lease.c.name)).all()
    return [found for name in names if (found := holder(connection, name))]


def acquire(database: Database, name: str, replacing: Lease | None = None) -> Lease | None:
    """Take the lease if it is free, or is the caller's own earlier one."""
    me = msgspec.json.encode(Holder(socket.gethostname(), Identity.own()))

    def take(connection: Connection) -> Lease | None:
        if row := _current(connection, name):
            if Lease(name, row.epoch) != replacing and _living_holder(row):
                return None
            frozen.evict(connection)
            unchanged = (lease.c.epoch == row.epoch) & (lease.c.expires == row.expires)
            connection.execute(lease.delete().where(unchanged))
        expires = clock(connection.dialect.name) + DURATION
        added = connection.execute(lease.insert().values(name=name, holder=me, expires=expires))
        assert added.inserted_primary_key
        return Lease(name, added.inserted_primary_key[0])

    # A unique index decides between two who both find the lease free.
    with suppress(sa.exc.IntegrityError):
        return database.transact(take)
    return None


def renew(connection: Connection, held: Lease) -> None:
    """Extend the lease, and lock it until the transaction ends.

    A holder can freeze past its lease and wake still believing in it. With this as the first
    statement of each transaction, a takeover either waits for the transaction or makes it fail.
    """
    if _RENEWAL.counts(connection, [{"held": held.epoch}]) == [0]:
        raise Deposed(f"The lease {held.name!r} has passed to another process.")


def keep(database: Database, name: str, held: Lease | None) -> Lease | None:
    """Renew the lease, or else take it if it is free."""
    if held:
        with suppress(Deposed), database.write() as connection:
            renew(connection, held)
            return held
    return acquire(database, name)


def release(database: Database, held: Lease) -> None:
    # If this fails, the lease runs out by itself.
    with suppress(Unavailable), database.write() as connection:
        connection.execute(lease.delete().where(lease.c.epoch == held.epoch))


def _current(connection: Connection, name: str) -> sa.Row[Any] | None:
    live = (lease.c.expires > clock(connection.dialect.name)).label("live")
    return connection.execute(sa.select(lease, live).where(lease.c.name == name)).first()


def _living_holder(row: sa.Row[Any]) -> Holder | None:
    found = msgspec.json.decode(row.holder, type=Holder)
    return found if row.live and not found.process.is_known_dead() else None
