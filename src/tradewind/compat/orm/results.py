"""The results of SQL text as SQLAlchemy 1 gave them, which every Airflow before 3 had."""

from collections.abc import Iterator
from typing import Any, Self

import sqlalchemy as sa


class Row(tuple[Any, ...]):
    """Also gives `row["name"]` and `dict(row)`."""

    _row: Any

    @classmethod
    def of(cls, row: Any) -> Self:
        made = cls(row)
        made._row = row
        return made

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "_row":
            raise AttributeError(name)
        return getattr(self._row, name)

    def __getitem__(self, key: Any) -> Any:
        return self._row._mapping[key] if isinstance(key, str) else super().__getitem__(key)

    def keys(self) -> list[str]:
        return list(self._row._fields)

    def values(self) -> list[Any]:
        return list(self)

    def items(self) -> list[tuple[str, Any]]:
        return list(zip(self.keys(), self, strict=True))


class Result:
    def __init__(self, result: Any) -> None:
        self._result = result

    def __getattr__(self, name: str) -> Any:
        return getattr(self._result, name)

    def __iter__(self) -> Iterator[Row]:
        return map(Row.of, self._result)

    def __next__(self) -> Row:
        return Row.of(next(self._result))

    def all(self) -> list[Row]:
        return list(self)

    fetchall = all

    def fetchmany(self, size: int | None = None) -> list[Row]:
        return list(map(Row.of, self._result.fetchmany(size)))

    def fetchone(self) -> Row | None:
        return _optional(self._result.fetchone())

    def first(self) -> Row | None:
        return _optional(self._result.first())

    def one(self) -> Row:
        return Row.of(self._result.one())

    def one_or_none(self) -> Row | None:
        return _optional(self._result.one_or_none())


def of(statement: object, result: Any) -> Any:
    is_text = isinstance(statement, str | sa.TextClause)
    return Result(result) if is_text and not isinstance(result, Result) else result


def _optional(row: Any) -> Row | None:
    return None if row is None else Row.of(row)
