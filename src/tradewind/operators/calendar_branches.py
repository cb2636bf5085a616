"""Branches that the date, the time or the day of the week decides."""

from collections.abc import Iterable
from datetime import datetime, time, timedelta
from typing import Any

from tradewind.sdk import timezone
from tradewind.sdk.branching import BaseBranchOperator, Choice
from tradewind.sdk.context import Context
from tradewind.sdk.weekday import WeekDay

Bound = datetime | time | None


class _BranchesOnAMoment(BaseBranchOperator):
    """The moment is now, in the DAG's time zone, or else the run's logical date, in UTC."""

    def __init__(
        self,
        *,
        follow_task_ids_if_true: str | Iterable[str],
        follow_task_ids_if_false: str | Iterable[str],
        use_task_logical_date: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.follow_task_ids_if_true = follow_task_ids_if_true
        self.follow_task_ids_if_false = follow_task_ids_if_false
        self.use_task_logical_date = use_task_logical_date

    def choose_branch(self, context: Context) -> Choice:
        if self.use_task_logical_date:
            moment = context.get("logical_date") or context["dag_run"].run_after
        else:
            moment = timezone.utcnow().astimezone(self.dag.timezone)
        matches = self._matches(moment)
        return self.follow_task_ids_if_true if matches else self.follow_task_ids_if_false

    def _matches(self, moment: datetime) -> bool:
        raise NotImplementedError


class BranchDateTimeOperator(_BranchesOnAMoment):
    """Asks whether the moment is between two bounds, both included. None leaves one side open.

    A bound without a zone is in the DAG's.
    """

    def __init__(
        self,
        *,
        target_lower: Bound,
        target_upper: Bound,
        use_task_execution_date: bool = False,  # the older spelling of `use_task_logical_date`
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if target_lower is None and target_upper is None:
            raise ValueError(f"Give task {self.task_id!r} target_lower, target_upper or both.")
        self.target_lower, self.target_upper = target_lower, target_upper
        self.use_task_logical_date = self.use_task_logical_date or use_task_execution_date

    def _matches(self, moment: datetime) -> bool:
        bounds = target_times_as_dates(moment, self.target_lower, self.target_upper)
        lower, upper = (timezone.coerce_datetime(bound, self.dag.timezone) for bound in bounds)
        return (lower is None or lower <= moment) and (upper is None or moment <= upper)


class BranchDayOfWeekOperator(_BranchesOnAMoment):
    """Asks whether the moment falls on `week_day`: a name, a `WeekDay`, or several of those."""

    def __init__(
        self,
        *,
        week_day: str | WeekDay | Iterable[str | WeekDay],
        use_task_execution_day: bool = False,  # the older spelling of `use_task_logical_date`
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.week_day = week_day
        self._week_day_num = WeekDay.validate_week_day(week_day)
        self.use_task_logical_date = self.use_task_logical_date or use_task_execution_day

    def _matches(self, moment: datetime) -> bool:
        return moment.isoweekday() in self._week_day_num


def target_times_as_dates(
    base_date: datetime, lower: Bound, upper: Bound
) -> tuple[datetime | None, datetime | None]:
    """Put times of day on `base_date`. If that reverses the bounds, the upper is a day later."""
    start = datetime.combine(base_date, lower) if isinstance(lower, time) else lower
    end = datetime.combine(base_date, upper) if isinstance(upper, time) else upper
    if start and end and (start is not lower or end is not upper) and end < start:
        end += timedelta(days=1)
    return start, end
