"""A timetable of the user's own, known only by the answers that it gave to the parser."""

from datetime import datetime

from tradewind.model.schedule import Custom, Interval, Restriction, RunTimes
from tradewind.timetables.base import LATENESS, InvalidSchedule, Timetable


class Foretold(Timetable):
    def __init__(self, schedule: Custom) -> None:
        self._schedule = schedule
        self._next = schedule.successors()
        self.summary = schedule.summary

    def next_run(
        self,
        last: Interval | None,
        restriction: Restriction,
        now: datetime,
        planned: datetime | None = None,
    ) -> RunTimes | None:
        """None also while the parser has yet to ask about `last`, or to ask again."""
        times = self._next_run(last, restriction, now)
        return times if not times or restriction.catchup or self._stands(times, now) else None

    def _stands(self, times: RunTimes, now: datetime) -> bool:
        """Without catch-up, the timetable might by now pass over this run."""
        foreseen = self._schedule.upcoming[self._schedule.due :]
        if times.interval not in self._next:
            return times not in foreseen or now < times.run_after + LATENESS
        following = self._next[times.interval]
        return not following or following not in foreseen or now < following.run_after

    def _next_run(
        self, last: Interval | None, restriction: Restriction, now: datetime
    ) -> RunTimes | None:
        if last not in self._next and self._schedule.error:
            raise InvalidSchedule(self._schedule.error)
        return self._next.get(last)
