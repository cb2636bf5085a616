"""Many rows as records."""

from typing import Any, TypeVar

import msgspec
import sqlalchemy as sa

T = TypeVar("T")


def as_records(rows: sa.Result[Any], kind: type[T]) -> list[T]:
    names = list(map(str, rows.keys()))
    return [msgspec.convert(dict(zip(names, row, strict=True)), kind) for row in rows.all()]
