"""Storing or asking for much at once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.store import failures

T = TypeVar("T")

_BYTES_A_SECOND = 2**20
_WORTH_ASKING = 4  # seconds


def in_parts(items: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    """By default, of a size that one statement can take as parameters."""
    return (items[first : first + size] for first in range(0, len(items), size))


def allow_for(connection: Connection, values: Iterable[object]) -> None:
    """Give the transaction more time.

    Without it, a large result on a busy server could miss the deadline at every try, and hold up
    all the results behind it.
    """
    seconds = sum(len(each) for each in values if isinstance(each, bytes)) // _BYTES_A_SECOND
    if seconds >= _WORTH_ASKING and connection.dialect.name != "sqlite":
        link: Any = connection.connection.dbapi_connection
        connection.detach()  # so it is closed after this transaction, and its deadline with it
        if statement := link.extend_deadline(seconds):
            connection.exec_driver_sql(statement)


def insert(connection: Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """The rows all have the same columns, and get no defaults."""
    if rows and connection.dialect.name == "postgresql":
        _copy(connection, table, rows)
    elif rows:
        connection.execute(table.insert(), rows)


def _copy(connection: Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Several times as fast as an INSERT for each row."""
    dialect, columns = connection.dialect, table.c[tuple(rows[0])]
    names = ", ".join(dialect.identifier_preparer.quote(column.name) for column in columns)
    statement = f"COPY {table.name} ({names}) FROM STDIN"
    coded = {c.name: c.type for c in columns if isinstance(c.type, sa.TypeDecorator)}
    cursor: Any = connection.connection.cursor()
    try:
        with cursor, cursor.copy(statement) as copy:
            for row in rows:
                fitted = {n: kind.process_bind_param(row[n], dialect) for n, kind in coded.items()}
                copy.write_row(tuple({**row, **fitted}.values()))
    except dialect.loaded_dbapi.Error as error:
        raise failures.of_driver(connection, error) from None
