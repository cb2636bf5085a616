"""SQLite, which has no server to wait for."""

import sqlite3
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from tradewind.store.backends import Access

LOCK_TIMEOUT = 30


def engine(url: sa.URL, deadline: int | None) -> sa.Engine:
    assert url.database
    Path(url.database).parent.mkdir(parents=True, exist_ok=True)
    made = sa.create_engine(url, connect_args={"timeout": LOCK_TIMEOUT}, hide_parameters=True)

    @sa.event.listens_for(made, "connect")
    def prepare(connection: sqlite3.Connection, _: Any) -> None:
        connection.isolation_level = None
        connection.execute("PRAGMA synchronous = FULL")

    return made


def opening(access: Access, deadline: int | None) -> str:
    return "BEGIN IMMEDIATE" if access.writes else "BEGIN"
