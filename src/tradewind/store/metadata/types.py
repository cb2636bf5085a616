"""Columns whose values are what the same attributes are in a task's context."""

import json
from datetime import UTC, date, datetime, time
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from tradewind.sdk import timezone


class Moment(sa.TypeDecorator[datetime]):
    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def coerce_compared_value(self, op: Any, value: Any) -> Any:
        is_moment = isinstance(value, date | str)
        return self if is_moment else self.impl_instance.coerce_compared_value(op, value)

    def process_bind_param(self, value: date | str | None, dialect: sa.Dialect) -> datetime | None:
        if isinstance(value, str):
            value = timezone.parse(value)
        if isinstance(value, datetime):
            return timezone.plain_utc(value)
        return timezone.plain_utc(datetime.combine(value, time())) if value else None

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and timezone.convert_to_utc(value.replace(tzinfo=value.tzinfo or UTC))


class Member(sa.TypeDecorator[StrEnum]):
    """It may be compared with any text, such as a state that only Airflow has."""

    impl = sa.Text
    cache_ok = True

    def __init__(self, kind: type[StrEnum]) -> None:
        super().__init__()
        self.kind = kind

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return None if value is None else str(value)

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Any:
        # `coalesce` and its like keep the type, and may give any text.
        return self.kind._value2member_map_.get(value, value)


class Json(sa.TypeDecorator[Any]):
    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> str:
        return value if isinstance(value, str) else json.dumps(value)

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Any:
        return value and (json.loads(value) or {})
