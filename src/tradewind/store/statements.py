"""The statements on every task's path, which cost far less than those that SQLAlchemy runs.

PostgreSQL gets them compiled once and past SQLAlchemy. One whose answer is not needed waits, and
travels with the next statement of any kind, or with the commit. Its error is raised there.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from sqlalchemy import Connection

if TYPE_CHECKING:
    from tradewind.store.backends.compiled import Compiled

Values = Mapping[str, Any]
Clause = sa.Select[*tuple[Any, ...]] | sa.UpdateBase | sa.TextClause


class Statement:
    def __init__(self, clause: Clause | Callable[[str], Clause]) -> None:
        """A function gives it for the name of a dialect. It must bind all that it writes."""
        self._clause = cache(clause if callable(clause) else lambda _: clause)
        self._compiled: Compiled | None = None

    def rows(self, connection: Connection, **values: Any) -> Sequence[Sequence[Any]]:
        if compiled := self._compiled_for(connection):
            return compiled.rows(connection, values)
        return connection.execute(self._clause(connection.dialect.name), values).all()

    def counts(self, connection: Connection, each: Sequence[Values]) -> list[int]:
        """Run it for each set of values. Gives how many rows each has matched."""
        if each and (compiled := self._compiled_for(connection)):
            return compiled.counts(connection, each)
        clause = self._clause(connection.dialect.name)
        return [connection.execute(clause, values).rowcount for values in each]

    def send(self, connection: Connection, *each: Values) -> None:
        """Likewise, but it may wait for company."""
        if compiled := self._compiled_for(connection):
            compiled.send(connection, each)
        elif each:
            connection.execute(self._clause(connection.dialect.name), each)

    def _compiled_for(self, connection: Connection) -> "Compiled | None":
        if connection.dialect.name != "postgresql":
            return None
        if not self._compiled:
            from tradewind.store.backends.compiled import Compiled  # which needs the driver

            self._compiled = Compiled(self._clause("postgresql"), connection.dialect)
        return self._compiled


def flush(connection: Connection) -> None:
    """Run the statements that wait, so that an error of theirs is raised here."""
    if connection.dialect.name == "postgresql":
        from tradewind.store.backends import compiled

        compiled.exchange(connection)


def among(dialect: str, column: sa.Column[Any], name: str) -> sa.ColumnElement[bool]:
    """`IN` a list of ids or of plain words. To PostgreSQL it is one statement for any length."""
    if dialect == "postgresql":
        return column == sa.any_(sa.bindparam(name, type_=sa.ARRAY(column.type)))
    return column.in_(sa.bindparam(name, expanding=True, type_=column.type))
