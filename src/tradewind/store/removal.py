"""Deleting rows by their ids, without waiting for any other row."""

from collections.abc import Sequence
from functools import cache

import sqlalchemy as sa
from sqlalchemy import Connection


def delete_by_key(connection: Connection, table: sa.Table, ids: Sequence[int]) -> None:
    if not ids:
        return
    if connection.dialect.name == "mysql":
        connection.execute(_joined(table), {"ids": str(list(ids))})
    else:
        connection.execute(_plain(table), {"ids": ids})


@cache
def _plain(table: sa.Table) -> sa.Delete:
    (key,) = table.primary_key.columns
    return table.delete().where(key.in_(sa.bindparam("ids", expanding=True)))


@cache
def _joined(table: sa.Table) -> sa.TextClause:
    """For `IN`, InnoDB scans a small table whatever the hint, and waits at each uncommitted row.

    The leader and a worker each add to the table that the other empties, so they would deadlock.
    """
    (key,) = table.primary_key.columns
    return sa.text(
        f"DELETE {table.name} "
        "FROM JSON_TABLE(:ids, '$[*]' COLUMNS (wanted BIGINT PATH '$')) AS ids "
        f"STRAIGHT_JOIN {table.name} FORCE INDEX (PRIMARY) ON {key.name} = wanted"
    )
