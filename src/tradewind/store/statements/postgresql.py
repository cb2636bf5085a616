"""Statements for PostgreSQL's pipeline, with their values and rows converted."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

import psycopg
import sqlalchemy as sa
from psycopg.adapt import Transformer
from psycopg.pq import Format
from psycopg.pq.abc import PGresult
from sqlalchemy import Connection

from tradewind.store import failures
from tradewind.store.backends.pipeline import Call
from tradewind.store.backends.postgresql import Link
from tradewind.store.statements import Clause, Values


class Form:
    def __init__(self, clause: Clause, dialect: sa.Dialect) -> None:
        compiled = clause.compile(dialect=dialect)
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        numbers = {name: f"${number}" for number, name in enumerate(binds, 1)}
        self._sql = (compiled.string % numbers).encode()
        self._constants = {name: bind.value for name, bind in binds.items() if not bind.required}
        self._writers = [(name, _writer_of(bind.type, dialect)) for name, bind in binds.items()]
        self._formats = [_format_of(bind.type) for bind in binds.values()]
        self._readers = [
            (position, partial(column.type.process_result_value, dialect=dialect))
            for position, column in enumerate(getattr(clause, "exported_columns", ()))
            if isinstance(column.type, sa.TypeDecorator)
        ]

    def send(self, connection: Connection, each: Sequence[Values]) -> None:
        pipeline = _link_of(connection).backlog
        for given in each:
            values = {**self._constants, **given}
            written = (write(values[name]) for name, write in self._writers)
            encoded = [w.encode(pipeline.encoding) if isinstance(w, str) else w for w in written]
            pipeline.waiting.append(Call(self._sql, encoded, self._formats))

    def counts(self, connection: Connection, each: Sequence[Values]) -> list[int]:
        self.send(connection, each)
        return [result.command_tuples or 0 for result in exchange(connection)[-len(each) :]]

    def rows(self, connection: Connection, values: Values) -> list[list[Any]]:
        self.send(connection, [values])
        result = exchange(connection)[-1]
        if not result.ntuples:
            return []
        loader = Transformer(_link_of(connection))
        loader.set_pgresult(result)
        rows: list[list[Any]] = loader.load_rows(0, result.ntuples, list)
        for position, read in self._readers:
            for row in rows:
                row[position] = read(row[position])
        return rows


def exchange(connection: Connection) -> list[PGresult]:
    """Run what waits."""
    link = _link_of(connection)
    try:
        return link.flush()
    except psycopg.Error as error:
        raise failures.of_driver(connection, error, is_closed=link.closed) from error
    except BaseException as interruption:
        connection.invalidate(interruption)
        raise


def _link_of(connection: Connection) -> Link:
    return cast(Link, connection.connection.dbapi_connection)


def _format_of(kind: sa.types.TypeEngine[Any]) -> Format:
    """As text, a string would be cut off at a NUL, and not refused."""
    stored = kind.impl_instance if isinstance(kind, sa.TypeDecorator) else kind
    return Format.BINARY if isinstance(stored, sa.String | sa.LargeBinary) else Format.TEXT


def _writer_of(
    kind: sa.types.TypeEngine[Any], dialect: sa.Dialect
) -> Callable[[Any], str | bytes | None]:
    if isinstance(kind, sa.TypeDecorator):
        return lambda value: _plain(kind.process_bind_param(value, dialect))
    if isinstance(kind, sa.ARRAY):
        return lambda values: f"{{{','.join(map(str, values))}}}"
    return _plain


def _plain(value: object) -> str | bytes | None:
    return value if value is None or isinstance(value, bytes) else str(value)
