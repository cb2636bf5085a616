"""What every timetable answers."""

from abc import ABC, abstractmethod
from datetime import datetime, timedelta

from tradewind.model.errors import TradewindError
from tradewind.model.schedule import Interval, Restriction, RunTimes

# Without catch-up, a moment that has passed is not run. But a timer always fires a little after
# its moment, and later still after a restart, so a moment this recent still counts as the present.
LATENESS = timedelta(minutes=15)


class InvalidSchedule(TradewindError):
    """A schedule that cannot be followed."""


class Timetable(ABC):
    """Takes plain, aware datetimes in UTC."""

    summary: str
    warnings: tuple[str, ...] = ()  # for the author, each with cause and cure

    def next_run(
        self,
        last: Interval | None,
        restriction: Restriction,
        now: datetime,
        planned: datetime | None = None,
    ) -> RunTimes | None:
        """The scheduled run that follows `last`, due or not; None if there is no more.

        `planned` is the `run_after` that the caller has been waiting for. With it, that run is
        given up only for a later one that is due, however long ago `planned` was.
        """
        times = self._next_run(last, restriction, now)
        if planned and planned <= now and (times is None or times.run_after > now):
            awaited = self._next_run(last, restriction, planned)
            if awaited and awaited.run_after == planned:
                return awaited
        return times

    @abstractmethod
    def _next_run(
        self, last: Interval | None, restriction: Restriction, now: datetime
    ) -> RunTimes | None: ...

    def manual_interval(self, run_after: datetime) -> Interval:
        """The data interval of a run that is triggered at `run_after`."""
        return Interval(run_after, run_after)

    def interval_from(self, logical_date: datetime) -> Interval:
        """The data interval of a scheduled run of which only the logical date is known."""
        return Interval(logical_date, logical_date)

    def previous_tick(self, moment: datetime) -> datetime | None:
        """The schedule's last moment strictly before `moment`, if it has one."""
        return None

    def following_tick(self, moment: datetime) -> datetime | None:
        """The schedule's first moment strictly after `moment`, if it has one."""
        return None


def run_over(start: datetime, end: datetime) -> RunTimes:
    return RunTimes(Interval(start, end), run_after=end)


def is_past_end(moment: datetime, restriction: Restriction) -> bool:
    return restriction.latest is not None and moment > restriction.latest


def latest_of(*moments: datetime | None) -> datetime | None:
    return max((moment for moment in moments if moment), default=None)
