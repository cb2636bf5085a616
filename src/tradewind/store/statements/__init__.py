"""The statements on every task's path, which cost far less than those that SQLAlchemy runs.

For PostgreSQL and SQLite each is compiled once, and goes straight to the driver. On PostgreSQL one
whose answer is not needed waits, and travels with the next statement of any kind, or with the
commit. Its error is raised there.
"""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any, Protocol

import sqlalchemy as sa
from sqlalchemy import Connection

Values = Mapping[str, Any]
Clause = sa.Select[*tuple[Any, ...]] | sa.UpdateBase | sa.TextClause


class Form(Protocol):
    """A statement as one kind of database takes it."""

    def __init__(self, clause: Clause, dialect: sa.Dialect) -> None: ...

    def rows(self, connection: Connection, values: Values) -> Sequence[Sequence[Any]]: ...

    def counts(self, connection: Connection, each: Sequence[Values]) -> list[int]: ...

    def send(self, connection: Connection, each: Sequence[Values]) -> None: ...


class Statement:
    def __init__(self, clause: Clause | Callable[[str], Clause]) -> None:
        """A function gives it for the name of a dialect. It must bind all that it writes."""
        self._clause = clause
        self._forms: dict[str, Form] = {}

    def rows(self, connection: Connection, **values: Any) -> Sequence[Sequence[Any]]:
        return self._form(connection.dialect).rows(connection, values)

    def counts(self, connection: Connection, each: Sequence[Values]) -> list[int]:
        """Run it for each set of values. Gives how many rows each has matched."""
        return self._form(connection.dialect).counts(connection, each) if each else []

    def send(self, connection: Connection, *each: Values) -> None:
        """Likewise, but it may wait for company."""
        if each:
            self._form(connection.dialect).send(connection, each)

    def _form(self, dialect: sa.Dialect) -> Form:
        if (name := dialect.name) not in self._forms:
            clause = self._clause(name) if callable(self._clause) else self._clause
            self._forms[name] = import_module(f"{__name__}.{name}").Form(clause, dialect)
        return self._forms[name]


def flush(connection: Connection) -> None:
    """Run the statements that wait, so that an error of theirs is raised here."""
    if connection.dialect.name == "postgresql":
        from tradewind.store.statements import postgresql  # which needs the driver

        postgresql.exchange(connection)


def among(dialect: str, column: sa.Column[Any], name: str) -> sa.ColumnElement[bool]:
    """`IN` a list of ids or of plain words, as one statement for any length."""
    if dialect == "postgresql":
        return column == sa.any_(sa.bindparam(name, type_=sa.ARRAY(column.type)))
    if dialect == "sqlite":
        listed = sa.func.json_each(sa.bindparam(name, type_=sa.JSON)).table_valued("value")
        return column.in_(sa.select(listed.c.value))
    return column.in_(sa.bindparam(name, expanding=True, type_=column.type))
