"""A timetable of the user's own, known only by the answers that it gave to the parser."""

from datetime import datetime

from tradewind.model.schedule import Custom, Interval, Restriction, RunTimes
from tradewind.timetables.base import InvalidSchedule, Timetable


class Foretold(Timetable):
    def __init__(self, schedule: Custom) -> None:
        self._schedule = schedule
        self._next = schedule.successors()
        self.summary = schedule.summary

    def _next_run(
        self, last: Interval | None, restriction: Restriction, now: datetime
    ) -> RunTimes | None:
        """None also while the parser has yet to ask about `last`."""
        if last not in self._next and self._schedule.error:
            raise InvalidSchedule(self._schedule.error)
        return self._next.get(last)
