"""Turning the time on a zone's wall clock into instants, also where that clock is changed."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from tradewind.timetables.base import InvalidSchedule

_DAY, _SECOND = timedelta(days=1), timedelta(seconds=1)
_FIXED_OFFSET = re.compile(r"([+-])([01]\d|2[0-3]):([0-5]\d)")


def zone_named(name: str) -> tzinfo:
    if name.upper() == "UTC":
        return UTC
    if fixed := _FIXED_OFFSET.fullmatch(name):
        sign, hours, minutes = fixed.groups()
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InvalidSchedule(
            f"The time zone {name!r} is unknown. "
            "Give an IANA name such as 'Europe/Paris', or 'UTC'."
        ) from None


def instants(wall: datetime, zone: tzinfo) -> tuple[datetime, datetime]:
    """The naive time `wall` read by the offset before a change of the clock, and by the one after.

    They are equal for most times, in order for a time that the clock shows twice, and reversed for
    one that it skips.
    """
    return (
        wall.replace(tzinfo=zone, fold=0).astimezone(UTC),
        wall.replace(tzinfo=zone, fold=1).astimezone(UTC),
    )


def readings(moment: datetime, zone: tzinfo) -> set[datetime]:
    """The naive times that `moment` can stand for: two near a change of the clock, else one."""
    change = abs(_offset(moment + _DAY, zone) - _offset(moment - _DAY, zone))
    naive = moment.astimezone(UTC).replace(tzinfo=None)
    return {naive + _offset(near, zone) for near in (moment - change, moment + change)}


def on_clock(moment: datetime, zone: tzinfo) -> datetime:
    """In the zone, unless that would leave the years 1 to 9999."""
    try:
        return moment.astimezone(zone)
    except OverflowError:
        return moment


def changes(zone: tzinfo, start: datetime, end: datetime) -> Iterator[datetime]:
    """The instants after `start`, and up to `end`, at which the zone's clock is changed."""
    day = start.replace(microsecond=0)
    while day < end:
        if _offset(day, zone) != _offset(day + _DAY, zone) and (at := _change(day, zone)) <= end:
            yield at
        day += _DAY


def _change(day: datetime, zone: tzinfo) -> datetime:
    def has_changed(seconds: int) -> bool:
        return _offset(day + timedelta(seconds=seconds), zone) != _offset(day, zone)

    return day + timedelta(seconds=bisect_left(range(_DAY // _SECOND), True, key=has_changed))


def _offset(moment: datetime, zone: tzinfo) -> timedelta:
    return moment.astimezone(zone).utcoffset() or timedelta()
