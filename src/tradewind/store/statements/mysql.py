"""Statements for MariaDB and MySQL, which SQLAlchemy runs. The driver's own cost would remain."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.store.statements import Clause, Values


class Form:
    def __init__(self, clause: Clause, dialect: sa.Dialect) -> None:
        self._clause = clause

    def rows(self, connection: Connection, values: Values) -> Sequence[Sequence[Any]]:
        return connection.execute(self._clause, values).all()

    def counts(self, connection: Connection, each: Sequence[Values]) -> list[int]:
        return [connection.execute(self._clause, values).rowcount for values in each]

    def send(self, connection: Connection, each: Sequence[Values]) -> None:
        connection.execute(self._clause, each)
