"""Reading the arguments of DAGs and operators, which authors may give in several forms."""

import inspect
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from tradewind.sdk import timezone

# People write `timedelta.max` for "never", and no date is that far from now.
_FOR_EVER = timedelta(days=100 * 365)


def keywords_of(method: Callable[..., Any]) -> list[str]:
    _self, *parameters = inspect.signature(method).parameters.values()
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]


def duration(what: str, value: timedelta | float) -> timedelta:
    if isinstance(value, timedelta):
        return max(-_FOR_EVER, min(value, _FOR_EVER))
    if isinstance(value, int | float):
        return timedelta(seconds=min(value, _FOR_EVER.total_seconds()))
    raise TypeError(f"{what} must be a timedelta or a number of seconds, not {value!r}.")


def utc_date(what: str, value: datetime | str | None) -> datetime | None:
    if value is None:
        return None
    if isinstance(value, str):
        value = timezone.parse(value)
    if not isinstance(value, datetime):
        raise TypeError(f"{what} must be a datetime, such as datetime(2024, 1, 31), not {value!r}.")
    return timezone.convert_to_utc(value)


def as_list(value: Any) -> list[Any]:
    """Nothing, one thing or several, as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple | set | frozenset) else [value]
