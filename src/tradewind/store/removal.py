"""Deleting any number of rows by their ids, without waiting for any other row."""

from collections.abc import Sequence
from functools import cache

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.store.statements import Statement, among


def delete_by_key(connection: Connection, table: sa.Table, ids: Sequence[int]) -> None:
    if ids:
        is_joined = connection.dialect.name == "mysql"
        _deletion(table).send(connection, {"ids": str(list(ids)) if is_joined else ids})


@cache
def _deletion(table: sa.Table) -> Statement:
    (key,) = table.primary_key.columns
    return Statement(
        lambda dialect: (
            _joined(table)
            if dialect == "mysql"
            else table.delete().where(among(dialect, key, "ids"))
        )
    )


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
