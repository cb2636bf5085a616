"""Following a schedule into the future, as the scheduler will."""

from collections.abc import Iterator
from datetime import datetime

from tradewind.model.schedule import Continuous, Interval, Restriction, RunTimes, Schedule
from tradewind.timetables import timetable_for


def series(
    schedule: Schedule,
    restriction: Restriction,
    now: datetime,
    last: Interval | None = None,
    planned: datetime | None = None,
) -> Iterator[RunTimes]:
    """The runs after `last`, if each is made as soon as it is due. It may have no end."""
    timetable = timetable_for(schedule)
    try:
        while times := timetable.next_run(last, restriction, now, planned):
            planned = times.run_after
            if planned > now:
                now = planned  # the scheduler sleeps until then, and asks again
                continue
            yield times
            if isinstance(schedule, Continuous):
                return  # the next depends on when this one ends
            last = times.interval
    except OverflowError:
        return  # the calendar ends with the year 9999
