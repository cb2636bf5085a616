"""Dates that people give without a time, for DAGs whose logical dates have one."""

import logging
from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from tradewind.operations import inputs
from tradewind.timetables.zones import zone_named

MOST_TICKS = 25 * 3600  # in one: a tick a second, on the day that clocks go back

log = logging.getLogger(__name__)


class Dates(NamedTuple):
    first: datetime
    last: datetime


def meant_by(text: str, zone: str) -> Dates:
    """A moment, or a whole day on a DAG's own clock."""
    moment = inputs.moment(text, zone)
    end = None if ":" in text else end_of_day_begun_by(moment, zone_named(zone))
    return Dates(moment, end or moment)


def end_of_day_begun_by(moment: datetime, zone: tzinfo | None = None) -> datetime | None:
    """None unless it is a midnight."""
    local = _local(moment, zone)
    if local.time() != time() or local.year == datetime.max.year:
        return None
    return (local + timedelta(days=1, microseconds=-1)).astimezone(UTC)


def warn_of_midnight(end: datetime, dates: Iterable[datetime]) -> None:
    """As in Airflow, a range that ends on a bare date ends before that day's 02:00."""
    if left_out := next((date for date in dates if date > end), None):
        log.warning(
            "The range ends at midnight, so it leaves out %s. To take that day too, end it at "
            "'%s 23:59'.",
            *(left_out.isoformat(), f"{_local(end, None):%F}"),
        )


def _local(moment: datetime, zone: tzinfo | None) -> datetime:
    from tradewind.sdk.timezone import default_timezone

    return moment.astimezone(zone or default_timezone())
