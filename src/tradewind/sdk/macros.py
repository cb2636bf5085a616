"""What templates see as `macros`, and the date filters."""

import datetime as dt
import importlib
from collections.abc import Callable
from datetime import datetime, timedelta
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pendulum

from tradewind.sdk import plugins as _plugins

if TYPE_CHECKING:
    from babel import Locale

__all__ = [
    "FILTERS",
    "datetime",
    "datetime_diff_for_humans",
    "ds_add",
    "ds_format",
    "ds_format_locale",
    "timedelta",
]

# Imported on first use, since every task's process would otherwise carry them.
_MODULES = ("dateutil", "json", "time", "uuid", "yaml")


def __getattr__(name: str) -> ModuleType | Callable[[], float]:
    if name == "random":
        from random import random

        return random
    if name == "dateutil":  # before release 2.9, it does not load its own parts
        for part in ("parser", "relativedelta", "rrule", "tz"):
            importlib.import_module(f"dateutil.{part}")
    if name in _MODULES:
        return importlib.import_module(name)
    if not name.startswith("_") and (module := _plugins.module_of("macros", name)):
        return module
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *_MODULES, "random"]


def ds_add(ds: str, days: int) -> str:
    """The `YYYY-MM-DD` date that lies so many days after `ds`."""
    if not days:
        return str(ds)
    return (datetime.strptime(str(ds), "%Y-%m-%d") + timedelta(days=days)).strftime("%Y-%m-%d")


def ds_format(ds: str, input_format: str, output_format: str) -> str:
    """Rewrite a date from one `strftime` format to another."""
    return datetime.strptime(str(ds), input_format).strftime(output_format)


def ds_format_locale(
    ds: str, input_format: str, output_format: str, locale: "Locale | str | None" = None
) -> str:
    """Rewrite a date from a `strftime` format to a Babel pattern, in the words of a locale."""
    from babel.dates import LC_TIME, format_datetime

    moment = datetime.strptime(str(ds), input_format)
    return format_datetime(moment, output_format, locale=locale or LC_TIME or "en_US")


def datetime_diff_for_humans(dt: Any, since: datetime | None = None) -> str:
    """How far `dt` lies from `since`, or from now, in words such as `3 days ago`."""
    other = None if since is None else pendulum.instance(since)
    return str(pendulum.instance(dt).diff_for_humans(other))


_Filter = Callable[[dt.date | dt.time | None], str | None]


def _formatted(pattern: str) -> _Filter:
    return lambda value: None if value is None else value.strftime(pattern)


def _ts(value: dt.date | dt.time | None) -> str | None:
    return None if value is None else value.isoformat()


def _ts_nodash_with_tz(value: dt.date | dt.time | None) -> str | None:
    # Airflow drops the sign of a negative offset too, and users' file names depend on it.
    return None if value is None else value.isoformat().replace("-", "").replace(":", "")


FILTERS: dict[str, _Filter] = {
    "ds": _formatted("%Y-%m-%d"),
    "ds_nodash": _formatted("%Y%m%d"),
    "ts": _ts,
    "ts_nodash": _formatted("%Y%m%dT%H%M%S"),
    "ts_nodash_with_tz": _ts_nodash_with_tz,
}
