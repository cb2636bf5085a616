"""Runs at, or between, the ticks of cron expressions."""

from datetime import datetime, timedelta

from tradewind.model.schedule import CronInterval, CronTrigger, Interval, Restriction, RunTimes
from tradewind.timetables.base import (
    LATENESS,
    InvalidSchedule,
    Timetable,
    is_past_end,
    latest_of,
    run_over,
)
from tradewind.timetables.cron import Ticks
from tradewind.timetables.steps import Step


class _ByCron(Timetable):
    def __init__(self, ticks: Ticks) -> None:
        self._ticks = ticks
        self.summary = ", ".join(self._ticks.expressions)
        self.warnings = self._ticks.warnings

    def previous_tick(self, moment: datetime) -> datetime | None:
        return self._ticks.before(moment)

    def following_tick(self, moment: datetime) -> datetime | None:
        return self._ticks.after(moment)

    def _first_tick(self, bound: datetime | None, restriction: Restriction) -> datetime | None:
        """The first tick from `bound` on that the DAG's start and end dates allow."""
        bound = latest_of(bound, restriction.earliest)
        tick = bound and self._ticks.at_or_after(bound)
        return None if tick is None or is_past_end(tick, restriction) else tick

    def _check_start(self, start: datetime | None) -> None:
        # Airflow never runs such a DAG, and moving it here must not bring it to life unasked.
        if start and not self._ticks.at_or_before(start) and (first := self._ticks.after(start)):
            raise InvalidSchedule(
                f"The year field of {self.summary!r} lies wholly after the DAG's start date. "
                f"Set start_date to its first tick, {first.isoformat()}, or drop the year field."
            )


class ByCronInterval(_ByCron):
    def __init__(self, schedule: CronInterval) -> None:
        super().__init__(Ticks([schedule.expression], schedule.timezone))

    def manual_interval(self, run_after: datetime) -> Interval:
        return self._latest_finished(run_after) or Interval(run_after, run_after)

    def interval_from(self, logical_date: datetime) -> Interval:
        return Interval(logical_date, self._ticks.after(logical_date) or logical_date)

    def _next_run(
        self, last: Interval | None, restriction: Restriction, now: datetime
    ) -> RunTimes | None:
        bound = None
        if last:
            # After a change of schedule, `last` may end between ticks. The interval that holds its
            # end is then run, unless that would repeat a logical date or go back in time.
            just_after = last.start + timedelta.resolution
            bound = latest_of(self._ticks.at_or_before(last.end), just_after)
        else:
            self._check_start(restriction.earliest)
        if not restriction.catchup:
            finished = self._latest_finished(now)
            bound = latest_of(bound, finished.start if finished else self._ticks.at_or_before(now))
        start = self._first_tick(bound or (None if restriction.catchup else now), restriction)
        end = start and self._ticks.after(start)
        return run_over(start, end) if start and end else None

    def _latest_finished(self, moment: datetime) -> Interval | None:
        end = self._ticks.at_or_before(moment)
        start = end and self._ticks.before(end)
        return Interval(start, end) if start and end else None


class ByCronTrigger(_ByCron):
    def __init__(self, schedule: CronTrigger) -> None:
        if not schedule.expressions:
            raise InvalidSchedule("The timetable has no cron expression. Give it at least one.")
        # A skipped tick only makes an interval longer, but here it would be a run lost.
        super().__init__(Ticks(schedule.expressions, schedule.timezone, make_up=True))
        self._interval = Step.covering(schedule.interval)
        self._run_immediately = schedule.run_immediately

    def manual_interval(self, run_after: datetime) -> Interval:
        return Interval(self._interval.before(run_after), run_after)

    def interval_from(self, logical_date: datetime) -> Interval:
        end = self._interval.added_to(logical_date)
        # A month before 31 March is 28 February, but a month after that is only 28 March.
        if (tick := self._ticks.at_or_after(end)) and self._interval.before(tick) == logical_date:
            end = tick
        return Interval(logical_date, end)

    def _next_run(
        self, last: Interval | None, restriction: Restriction, now: datetime
    ) -> RunTimes | None:
        bound = last.end + timedelta.resolution if last else None
        if not last:
            self._check_start(restriction.earliest)
        if not last and not restriction.earliest:
            bound = self._without_start_date(now)
        elif not restriction.catchup:
            bound = latest_of(bound, self._ticks.at_or_before(now))
        tick = self._first_tick(bound, restriction)
        return run_over(self._interval.before(tick), tick) if tick else None

    def _without_start_date(self, now: datetime) -> datetime:
        """Where the runs begin: at the latest tick if that is recent enough, else from now on."""
        latest = self._ticks.at_or_before(now)
        if latest is None or self._run_immediately is True:
            return latest or now
        if self._run_immediately:
            recent = timedelta(seconds=self._run_immediately)
        else:
            recent = ((self._ticks.after(now) or latest) - latest) / 10
        return latest if now - latest <= max(recent, LATENESS) else now
