"""Waiting for a moment: the triggers, and the sensors."""

import datetime as dt
import time
from collections.abc import AsyncIterator, Collection, Iterable
from typing import Any

from tradewind.operators.deferrable import DeferrableSensor
from tradewind.sdk import timezone
from tradewind.sdk.arguments import duration
from tradewind.sdk.context import Context
from tradewind.sdk.sensor import BaseSensorOperator
from tradewind.sdk.triggers import BaseTrigger, TaskSuccessEvent, TriggerEvent
from tradewind.sdk.weekday import WeekDay

# The loop's clock stops while a machine sleeps, so the calendar is looked at this often.
_LONGEST_SLEEP = 60


class DateTimeTrigger(BaseTrigger):
    """Fires at `moment`, which is also its event."""

    def __init__(self, moment: dt.datetime, *, end_from_trigger: bool = False) -> None:
        super().__init__()
        if not isinstance(moment, dt.datetime) or timezone.is_naive(moment):
            raise ValueError(f"A trigger's moment needs a time zone, which {moment!r} lacks.")
        self.moment: dt.datetime = timezone.convert_to_utc(moment)
        self.end_from_trigger = end_from_trigger

    def serialize(self) -> tuple[str, dict[str, Any]]:
        arguments = {"moment": self.moment, "end_from_trigger": self.end_from_trigger}
        return f"{__name__}.DateTimeTrigger", arguments

    async def run(self) -> AsyncIterator[TriggerEvent]:
        import asyncio  # which would otherwise weigh on every task's process

        moment = self.moment.timestamp()
        while (remaining := moment - time.time()) > 0:
            await asyncio.sleep(min(remaining, _LONGEST_SLEEP))
        yield TaskSuccessEvent() if self.end_from_trigger else TriggerEvent(self.moment)


class TimeDeltaTrigger(DateTimeTrigger):
    """Fires `delta` after it is created."""

    def __init__(self, delta: dt.timedelta, *, end_from_trigger: bool = False) -> None:
        super().__init__(timezone.utcnow() + delta, end_from_trigger=end_from_trigger)


class _MomentSensor(DeferrableSensor):
    _always_defers = False

    def __init__(self, *, end_from_trigger: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.deferrable = self.deferrable or self._always_defers
        self.end_from_trigger = end_from_trigger

    def poke(self, context: Context) -> bool:
        self.log.info("Waiting until %s.", moment := self._next_sign(context))
        return timezone.utcnow() >= moment

    def _next_sign(self, context: Context) -> dt.datetime:
        raise NotImplementedError

    def _trigger(self, context: Context) -> BaseTrigger:
        return DateTimeTrigger(self._next_sign(context), end_from_trigger=self.end_from_trigger)


class DateTimeSensor(_MomentSensor):
    """Waits until `target_time`, a datetime or a template of one."""

    template_fields: Collection[str] = ("target_time",)
    _fixed_fields = template_fields

    def __init__(self, *, target_time: str | dt.datetime, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.target_time = target_time

    def _next_sign(self, context: Context) -> dt.datetime:
        target = self.target_time
        return timezone.convert_to_utc(
            timezone.parse(target) if isinstance(target, str) else target
        )


class TimeSensor(_MomentSensor):
    """Waits until `target_time` on the day on which it starts, in the DAG's time zone."""

    def __init__(self, *, target_time: dt.time, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not isinstance(target_time, dt.time):
            raise TypeError(
                f"target_time of sensor {self.task_id!r} must be a time of day, such as "
                f"datetime.time(6, 0), not {target_time!r}."
            )
        self.target_time = target_time

    def _next_sign(self, context: Context) -> dt.datetime:
        zone = self.target_time.tzinfo or self.dag.timezone
        day = context["ti"].start_date.astimezone(zone).date()
        naive = dt.datetime.combine(day, self.target_time, tzinfo=None)
        return timezone.make_aware(naive, zone)


class TimeDeltaSensor(_MomentSensor):
    """Waits until `delta` after the end of the run's data interval."""

    template_fields: Collection[str] = ("delta",)
    _fixed_fields = template_fields

    def __init__(self, *, delta: dt.timedelta | int | str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.delta = delta

    def _next_sign(self, context: Context) -> dt.datetime:
        base: dt.datetime = context.get("data_interval_end") or context["dag_run"].run_after
        return base + _as_timedelta("delta", self.delta)


class WaitSensor(_MomentSensor):
    """Waits for `time_to_wait` from its own start."""

    template_fields: Collection[str] = ("time_to_wait",)
    _fixed_fields = template_fields

    def __init__(self, *, time_to_wait: dt.timedelta | int | str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.time_to_wait = time_to_wait

    def _next_sign(self, context: Context) -> dt.datetime:
        start: dt.datetime = context["ti"].start_date
        return start + _as_timedelta("time_to_wait", self.time_to_wait)


class DateTimeSensorAsync(DateTimeSensor):
    _always_defers = True


class TimeSensorAsync(TimeSensor):
    _always_defers = True


class TimeDeltaSensorAsync(TimeDeltaSensor):
    _always_defers = True


class DayOfWeekSensor(BaseSensorOperator):
    """Waits until it is `week_day` in UTC. With `use_task_logical_date`, that date must be."""

    _remembers_nothing = True

    def __init__(
        self,
        *,
        week_day: str | WeekDay | Iterable[str | WeekDay],
        use_task_logical_date: bool = False,
        use_task_execution_day: bool = False,  # the older spelling
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.week_day = week_day
        self._week_day_num = WeekDay.validate_week_day(week_day)
        self.use_task_logical_date = use_task_logical_date or use_task_execution_day

    def poke(self, context: Context) -> bool:
        moment = timezone.utcnow()
        if self.use_task_logical_date:
            moment = context.get("logical_date") or context["dag_run"].run_after
        self.log.info("Waiting for %s. The day is %s.", self.week_day, f"{moment:%A}")
        return moment.isoweekday() in self._week_day_num

    def _next_sign(self, context: Context) -> dt.datetime:
        tomorrow = timezone.utcnow().date() + dt.timedelta(days=1)
        return dt.datetime.combine(tomorrow, dt.time(), dt.UTC)


def _as_timedelta(name: str, value: dt.timedelta | int | str) -> dt.timedelta:
    """As on Airflow, a number is of minutes."""
    if isinstance(value, dt.timedelta):
        return duration(name, value)
    try:
        return dt.timedelta(minutes=int(value))
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a timedelta or whole minutes, not {value!r}.") from None
