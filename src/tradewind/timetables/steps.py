"""Adding and subtracting a schedule's deltas."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Self

from tradewind.model.schedule import CalendarDelta, Delta
from tradewind.timetables.base import InvalidSchedule

if TYPE_CHECKING:
    from dateutil.relativedelta import relativedelta

_ANY_MOMENT = datetime(2000, 1, 1, tzinfo=UTC)


class Step:
    def __init__(self, delta: Delta) -> None:
        self._delta: timedelta | relativedelta
        self.length: timedelta | None = None  # None if counted in months or weekdays
        try:
            if isinstance(delta, CalendarDelta):
                self._delta = _relativedelta(delta)
                if not delta.months and delta.seconds > 0:
                    self.length = timedelta(seconds=delta.seconds)
            else:
                self._delta = self.length = timedelta(seconds=delta)
            self._is_negative = self.before(_ANY_MOMENT) > _ANY_MOMENT + self._delta
        except (OverflowError, ValueError):
            raise InvalidSchedule(
                "A period of the schedule is too long: it leaves the years 1 to 9999. "
                "Give a shorter one or, for a single run, use '@once'."
            ) from None

    @classmethod
    def between_runs(cls, delta: Delta) -> Self:
        step = cls(delta)
        # Twice, as "the next Monday" moves on from any day but a Monday.
        step.after(step.after(_ANY_MOMENT))
        return step

    @classmethod
    def covering(cls, interval: Delta) -> Self:
        step = cls(interval)
        if step._is_negative:
            raise InvalidSchedule(
                f"The interval {step} is negative, so a run's data would end before it starts. "
                "Give a positive interval, or none."
            )
        return step

    def __str__(self) -> str:
        return str(self._delta)

    def added_to(self, moment: datetime) -> datetime:
        try:
            return moment + self._delta
        except ValueError as error:  # which is how a relativedelta leaves the calendar
            raise OverflowError(error) from None

    def after(self, moment: datetime) -> datetime:
        following = self.added_to(moment)
        if following <= moment:
            raise InvalidSchedule(
                f"The schedule {self} does not move time forward. "
                "Give a positive period, such as timedelta(hours=1)."
            )
        return following

    def before(self, moment: datetime) -> datetime:
        return moment - self._delta


def _relativedelta(delta: CalendarDelta) -> "relativedelta":
    from dateutil.relativedelta import relativedelta, weekday

    return relativedelta(
        months=delta.months,
        leapdays=delta.leapdays,
        microseconds=round(delta.seconds * 1e6),
        year=delta.year,
        month=delta.month,
        day=delta.day,
        weekday=None if delta.weekday is None else weekday(delta.weekday, delta.nth_weekday),
        hour=delta.hour,
        minute=delta.minute,
        second=delta.second,
        microsecond=delta.microsecond,
    )
