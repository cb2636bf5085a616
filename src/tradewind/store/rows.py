"""Turning rows into records, and a task's key into columns."""

from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec
import sqlalchemy as sa

from tradewind.model.records import TaskKey

T = TypeVar("T")
R = TypeVar("R", bound=msgspec.Struct)

TASK_KEY = "run", "task_id", "map_index"


def columns_of(task: TaskKey) -> dict[str, Any]:
    return dict(zip(TASK_KEY, task, strict=True))


def as_record(row: "sa.Row[*tuple[Any, ...]]", kind: type[T]) -> T:
    return msgspec.convert(dict(zip(map(str, row._fields), row, strict=True)), kind)


def from_fields(values: Sequence[Any], kind: type[R]) -> R:
    """Of a row that begins with the record's fields, in their order."""
    return msgspec.convert(dict(zip(kind.__struct_fields__, values, strict=False)), kind)


def as_records(rows: sa.Result[Any], kind: type[T]) -> list[T]:
    names = list(map(str, rows.keys()))
    return [msgspec.convert(dict(zip(names, row, strict=True)), kind) for row in rows.all()]
