"""Runs that follow one another at a timedelta or a relativedelta."""

from datetime import UTC, datetime

from tradewind.model.schedule import (
    Delta,
    DeltaInterval,
    DeltaTrigger,
    Interval,
    Restriction,
    RunTimes,
)
from tradewind.timetables.base import LATENESS, Timetable, is_past_end, latest_of, run_over
from tradewind.timetables.steps import Step

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class _ByDelta(Timetable):
    def __init__(self, delta: Delta) -> None:
        self._step = Step.between_runs(delta)
        self.summary = str(self._step)

    def previous_tick(self, moment: datetime) -> datetime:
        return self._step.before(moment)

    def following_tick(self, moment: datetime) -> datetime:
        return self._step.after(moment)

    def _is_missed(self, due: datetime, last: Interval | None, now: datetime) -> bool:
        """Whether, without catch-up, the series starts afresh instead of going on at `due`.

        A series under way is kept until its next run is due as well. Starting it afresh whenever
        the question comes late would move every run by the lateness of the one before.
        """
        return self._step.after(due) <= now or (last is None and now - due > LATENESS)


class ByDeltaInterval(_ByDelta):
    def __init__(self, schedule: DeltaInterval) -> None:
        super().__init__(schedule.delta)

    def manual_interval(self, run_after: datetime) -> Interval:
        return Interval(self._step.before(run_after), run_after)

    def interval_from(self, logical_date: datetime) -> Interval:
        return Interval(logical_date, self._step.after(logical_date))

    def _next_run(
        self, last: Interval | None, restriction: Restriction, now: datetime
    ) -> RunTimes | None:
        start = restriction.earliest
        if last:
            # A trigger schedule leaves an empty interval, whose end is a logical date in use.
            resume = last.end if last.end > last.start else self._step.after(last.end)
            start = latest_of(start, resume)
        if not restriction.catchup and (
            start is None or self._is_missed(self._step.after(start), last, now)
        ):
            start = latest_of(start, self._start_of_latest_finished(start, now))
        if start is None or is_past_end(start, restriction):
            return None
        return run_over(start, self._step.after(start))

    def _start_of_latest_finished(self, origin: datetime | None, now: datetime) -> datetime:
        if length := self._step.length:
            # As in Airflow, these are multiples of the period since 1970, whatever the start date.
            return now - (now - _EPOCH) % length - length
        start = origin or self._step.before(now)
        end = self._step.after(start)
        while (following := self._step.after(end)) <= now:
            start, end = end, following
        return start


class ByDeltaTrigger(_ByDelta):
    def __init__(self, schedule: DeltaTrigger) -> None:
        super().__init__(schedule.delta)
        self._interval = Step.covering(schedule.interval)

    def manual_interval(self, run_after: datetime) -> Interval:
        return Interval(self._interval.before(run_after), run_after)

    def interval_from(self, logical_date: datetime) -> Interval:
        return Interval(logical_date, self._interval.added_to(logical_date))

    def _next_run(
        self, last: Interval | None, restriction: Restriction, now: datetime
    ) -> RunTimes | None:
        tick = latest_of(restriction.earliest, self._step.after(last.end) if last else None) or now
        if not restriction.catchup and self._is_missed(tick, last, now):
            tick = now
        if is_past_end(tick, restriction):
            return None
        return run_over(self._interval.before(tick), tick)
