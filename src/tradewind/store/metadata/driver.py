"""A database driver, as PEP 249 has it, on top of a gateway. SQLAlchemy and pandas can use it."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from tradewind.sdk.timezone import plain_utc
from tradewind.store.metadata.gateway import Gateway, Line, Outcome

Row = tuple[Any, ...]


class DriverConnection:
    closed = broken = False  # a gateway replaces a lost connection by itself

    def __init__(self, gateway: Gateway) -> None:
        self.line, self._is_sqlite = gateway.line(), gateway.reader.is_sqlite
        self.commit, self.rollback = self.line.commit, self.line.rollback
        self.close = self.line.rollback

    def cursor(self) -> "Cursor":
        return Cursor(self.line, self._is_sqlite)


class Cursor:
    """It has all its rows from the start, so one that is half read holds nothing open."""

    arraysize = 1

    def __init__(self, line: Line, is_sqlite: bool) -> None:
        self._line, self._is_sqlite = line, is_sqlite
        self._take(Outcome())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Row]:
        return iter(self.fetchone, None)

    def execute(self, statement: str, parameters: Any = None) -> Self:
        if parameters is None and not self._is_sqlite:
            statement = statement.replace("%", "%%")  # as it is sent on with parameters
        self._take(self._line.run(statement, self._adapted(parameters or ())))
        return self

    def executemany(self, statement: str, parameters: Sequence[Any]) -> int:
        many = list(map(self._adapted, parameters))
        self._take(self._line.run(statement, many) if many else Outcome(rowcount=0))
        return self.rowcount

    def fetchone(self) -> Row | None:
        return self._rows.popleft() if self._rows else None

    def fetchmany(self, size: int | None = None) -> list[Row]:
        return [self._rows.popleft() for _ in range(min(size or self.arraysize, len(self._rows)))]

    def fetchall(self) -> list[Row]:
        return self.fetchmany(len(self._rows))

    def close(self) -> None:
        self._rows.clear()

    def _take(self, outcome: Outcome) -> None:
        self.description, rows, self.rowcount, self.lastrowid = outcome
        self._rows: deque[Row] = deque(rows)

    def _adapted(self, parameters: Mapping[str, Any] | Sequence[Any]) -> Any:
        if isinstance(parameters, Mapping):
            return {name: self._plain(value) for name, value in parameters.items()}
        return tuple(map(self._plain, parameters))

    def _plain(self, value: Any) -> Any:
        """The context's dates are pendulum's, which not every driver knows."""
        if isinstance(value, datetime) and value.tzinfo:
            moment = plain_utc(value)
            return f"{moment:%Y-%m-%d %H:%M:%S.%f}" if self._is_sqlite else moment
        return value.value if isinstance(value, StrEnum) else value
