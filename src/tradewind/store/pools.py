"""Pools. The default one exists without a row, at its configured size."""

import sqlalchemy as sa
from msgspec.structs import asdict
from sqlalchemy import Connection

from tradewind.config import settings
from tradewind.model.records import Pool
from tradewind.model.spec import DEFAULT_POOL
from tradewind.store.rows import as_records
from tradewind.store.tables import pool


def default() -> Pool:
    return Pool(DEFAULT_POOL, settings.DEFAULT_POOL_SLOTS.get(), "Default pool")


def every(connection: Connection) -> list[Pool]:
    return list({each.name: each for each in (default(), *stored(connection))}.values())


def stored(connection: Connection) -> list[Pool]:
    return as_records(connection.execute(sa.select(pool).order_by(pool.c.name)), Pool)


def replace(connection: Connection, name: str, new: Pool | None) -> None:
    connection.execute(pool.delete().where(pool.c.name == name))
    if new:
        connection.execute(pool.insert(), asdict(new))
