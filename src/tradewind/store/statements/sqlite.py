"""Statements for SQLite's driver, with values and rows converted as SQLAlchemy would."""

import sqlite3
from collections.abc import Sequence
from typing import Any, cast

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.store import failures
from tradewind.store.statements import Clause, Values


class Form:
    def __init__(self, clause: Clause, dialect: sa.Dialect) -> None:
        compiled = clause.compile(dialect=dialect)
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        self._sql = compiled.string
        self._constants = {name: bind.value for name, bind in binds.items() if not bind.required}
        self._writers = [
            (name, binds[name].type.dialect_impl(dialect).bind_processor(dialect))
            for name in compiled.positiontup or ()
        ]
        self._readers = [
            (position, read)
            for position, column in enumerate(getattr(clause, "exported_columns", ()))
            if (read := column.type.dialect_impl(dialect).result_processor(dialect, None))
        ]

    def rows(self, connection: Connection, values: Values) -> list[list[Any]]:
        rows = list(map(list, self._run(connection, values)[0]))
        for position, read in self._readers:
            for row in rows:
                row[position] = read(row[position])
        return rows

    def counts(self, connection: Connection, each: Sequence[Values]) -> list[int]:
        return [self._run(connection, values)[1] for values in each]

    def send(self, connection: Connection, each: Sequence[Values]) -> None:
        self.counts(connection, each)

    def _run(self, connection: Connection, given: Values) -> tuple[list[Any], int]:
        link = cast(sqlite3.Connection, connection.connection.dbapi_connection)
        values = {**self._constants, **given}
        written = [write(values[name]) if write else values[name] for name, write in self._writers]
        try:
            cursor = link.execute(self._sql, written)
            return cursor.fetchall(), cursor.rowcount
        except sqlite3.Error as error:
            raise failures.of_driver(connection, error) from error
