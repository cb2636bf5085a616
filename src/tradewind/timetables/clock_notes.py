"""Saying what the changes of a zone's clock do to a schedule."""

from datetime import UTC, datetime, timedelta, tzinfo

from msgspec.structs import replace

from tradewind.model.schedule import (
    CronInterval,
    CronTrigger,
    DeltaInterval,
    DeltaTrigger,
    Schedule,
)
from tradewind.timetables import timetable_for
from tradewind.timetables.zones import changes, instants, zone_named

_YEAR = timedelta(days=363)  # so as not to meet the same change twice
_LAST_YEAR = 9990  # of those from which a year's search stays inside the calendar


def clock_notes(schedule: Schedule, timezone: str, start: datetime, end: datetime) -> list[str]:
    """On the changes from `start` to `end`, and on any that skips or repeats a tick.

    It looks a year ahead, since later years would say the same.
    """
    if not 1 < start.year <= _LAST_YEAR:
        return []
    zone, notes = zone_named(timezone), []
    for change in changes(zone, start, start + _YEAR):
        old = (change - timedelta(seconds=1)).astimezone(zone).replace(tzinfo=None)
        old, new = old + timedelta(seconds=1), change.astimezone(zone).replace(tzinfo=None)
        effect = _on_a_tick(schedule, zone, old, new)
        if not effect and change <= end:
            effect = _on_every_run(schedule)
        if effect:
            way = "forward" if new > old else "back"
            notes.append(
                f"On {old:%Y-%m-%d}, clocks in {timezone} go {way} from {old:%H:%M} to "
                f"{new:%H:%M}. {effect}"
            )
    return notes


def _on_every_run(schedule: Schedule) -> str | None:
    if isinstance(schedule, CronInterval | CronTrigger):
        return "Runs keep their local time, so their time in UTC moves."
    if isinstance(schedule, DeltaInterval | DeltaTrigger):
        return "A period is added in UTC, so the runs' local time moves. A cron schedule keeps it."
    return None


def _on_a_tick(schedule: Schedule, zone: tzinfo, old: datetime, new: datetime) -> str | None:
    """What becomes of the first tick among the wall times that are skipped or repeated."""
    if not isinstance(schedule, CronInterval | CronTrigger):
        return None
    on_the_wall = replace(schedule, timezone="UTC")
    tick = _first_tick(on_the_wall, min(old, new).replace(tzinfo=UTC))
    if not tick or (wall := tick.replace(tzinfo=None)) >= max(old, new):
        return None
    by_old_offset, _ = instants(wall, zone)
    fires_by_old_offset = _first_tick(schedule, by_old_offset) == by_old_offset
    if new < old:
        times = "both times" if fires_by_old_offset else "only the second time"
        return f"{wall:%H:%M} comes twice, and the schedule fires {times}."
    moved = tick + (new - old)
    if fires_by_old_offset and _first_tick(on_the_wall, moved) != moved:
        return f"There is no {wall:%H:%M}, so the schedule fires at {moved:%H:%M}."
    return f"There is no {wall:%H:%M}, so the schedule leaves that tick out."


def _first_tick(schedule: Schedule, bound: datetime) -> datetime | None:
    return timetable_for(schedule).following_tick(bound - timedelta.resolution)
