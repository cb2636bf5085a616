"""Airflow's own timetable classes, and which of them a DAG's `schedule=` stands for.

A constructor checks nothing that needs croniter, so that a task's process does not have to load it.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta, tzinfo
from typing import TYPE_CHECKING, Any, cast

from pendulum import DateTime

from tradewind.model import schedule as stored
from tradewind.model.schedule import CalendarDelta, Delta, Schedule
from tradewind.sdk.assets import AssetAll, BaseAsset
from tradewind.sdk.timetables import DagRunInfo, DataInterval, Timetable
from tradewind.sdk.timezone import convert_to_utc, parse_timezone, plain_utc, timezone_name
from tradewind.timetables import InvalidSchedule
from tradewind.timetables.cron import PRESETS

if TYPE_CHECKING:
    from dateutil.relativedelta import relativedelta

Assets = BaseAsset | Iterable[BaseAsset]


class _BuiltIn(Timetable):
    @property
    def summary(self) -> str:
        return self._rules().summary

    def validate(self) -> None:
        self._rules()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _BuiltIn) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._schedule()}>"

    def _identity(self) -> tuple[type, Schedule]:
        return type(self), self._schedule()


class NullTimetable(_BuiltIn):
    description = "Only when triggered"
    periodic = False
    can_be_scheduled = False

    def _schedule(self) -> Schedule:
        return stored.Never()


class OnceTimetable(_BuiltIn):
    description = "One run, at the start date"
    periodic = False

    def _schedule(self) -> Schedule:
        return stored.Once()


class ContinuousTimetable(_BuiltIn):
    description = "A new run whenever the last has ended"
    periodic = False
    active_runs_limit = 1

    def _schedule(self) -> Schedule:
        return stored.Continuous()


class _Periodic(_BuiltIn):
    """The private methods of Airflow's timetables that people's subclasses call."""

    def _get_next(self, current: datetime) -> DateTime | None:
        return convert_to_utc(self._rules().following_tick(plain_utc(current)))

    def _get_prev(self, current: datetime) -> DateTime | None:
        return convert_to_utc(self._rules().previous_tick(plain_utc(current)))


class _ByCron(_Periodic):
    timezone: str | tzinfo

    @property
    def _timezone(self) -> tzinfo:
        return parse_timezone(timezone_name(self.timezone))

    @property
    def _expression(self) -> str:
        return self._rules().summary

    def _align_to_next(self, current: datetime) -> DateTime | None:
        return self._get_next(current - timedelta.resolution)

    def _align_to_prev(self, current: datetime) -> DateTime | None:
        return self._get_prev(current + timedelta.resolution)


class CronDataIntervalTimetable(_ByCron):
    """A run for the time between each two ticks, due at the second."""

    def __init__(
        self,
        cron: str | None = None,
        timezone: str | tzinfo | None = None,
        *,
        expression: str | None = None,
    ) -> None:
        self.expression = _one_expression(cron, expression)
        self.timezone = _required_zone(self, timezone)

    @property
    def summary(self) -> str:
        return self.expression

    def _schedule(self) -> Schedule:
        return stored.CronInterval(self.expression, timezone_name(self.timezone))


class MultipleCronTriggerTimetable(_ByCron):
    """A run at each tick of any of the expressions. Ticks that coincide give one run."""

    def __init__(
        self,
        *crons: str,
        timezone: str | tzinfo,
        interval: "timedelta | relativedelta" = timedelta(),
        run_immediately: bool | timedelta = False,
    ) -> None:
        self.expressions = tuple(_one_expression(cron, None) for cron in crons)
        self.timezone = _required_zone(self, timezone)
        self.interval = interval
        self.run_immediately = run_immediately

    @property
    def summary(self) -> str:
        return ", ".join(self.expressions)

    def _schedule(self) -> Schedule:
        immediately = self.run_immediately
        return stored.CronTrigger(
            self.expressions,
            timezone_name(self.timezone),
            _stored_delta(self.interval),
            immediately.total_seconds()
            if isinstance(immediately, timedelta)
            else bool(immediately),
        )


class CronTriggerTimetable(MultipleCronTriggerTimetable):
    """A run at each tick."""

    def __init__(
        self,
        cron: str | None = None,
        timezone: str | tzinfo | None = None,
        *,
        expression: str | None = None,
        interval: "timedelta | relativedelta" = timedelta(),
        run_immediately: bool | timedelta = False,
    ) -> None:
        self.expression = _one_expression(cron, expression)
        super().__init__(
            self.expression,
            timezone=_required_zone(self, timezone),
            interval=interval,
            run_immediately=run_immediately,
        )


class DeltaDataIntervalTimetable(_Periodic):
    """A run for each period, due at its end."""

    def __init__(self, delta: "timedelta | relativedelta") -> None:
        self.delta = delta

    def _schedule(self) -> Schedule:
        return stored.DeltaInterval(_stored_delta(self.delta))


class DeltaTriggerTimetable(_Periodic):
    """A run at the start date, and another after each period."""

    def __init__(
        self,
        delta: "timedelta | relativedelta",
        *,
        interval: "timedelta | relativedelta" = timedelta(),
    ) -> None:
        self.delta = delta
        self.interval = interval

    def _schedule(self) -> Schedule:
        return stored.DeltaTrigger(_stored_delta(self.delta), _stored_delta(self.interval))


class EventsTimetable(_BuiltIn):
    """A run at each of the listed moments."""

    def __init__(
        self,
        event_dates: Iterable[datetime],
        restrict_to_events: bool = False,
        presorted: bool = False,
        description: str | None = None,
    ) -> None:
        self.event_dates = list(event_dates)
        for event in self.event_dates:
            if not isinstance(event, datetime):
                raise InvalidSchedule(
                    f"The event {event!r} is not a datetime. "
                    "Give one such as pendulum.datetime(2025, 1, 31, tz='UTC')."
                )
        if not presorted:
            self.event_dates.sort(key=plain_utc)
        self.restrict_to_events = restrict_to_events
        self.description = description or ""

    def _schedule(self) -> Schedule:
        moments = tuple(plain_utc(event) for event in self.event_dates)
        return stored.Events(moments, bool(self.restrict_to_events), self.description or None)


class AssetTriggeredTimetable(NullTimetable):
    """A run whenever the assets have been updated. A list waits for all of them."""

    description = "When its assets are updated"

    def __init__(self, assets: Assets | None = None, *, datasets: Assets | None = None) -> None:
        self.asset_condition = self.dataset_condition = _condition_of(assets or datasets)

    @property
    def summary(self) -> str:
        return "Asset"


class AssetOrTimeSchedule(Timetable):
    """The runs of a timetable and, besides those, a run whenever the assets have been updated."""

    def __init__(
        self, *, timetable: Timetable, assets: Assets | None = None, datasets: Assets | None = None
    ) -> None:
        if not isinstance(timetable, Timetable) or timetable.asset_condition:
            raise InvalidSchedule(
                f"timetable= must go by time alone, unlike {timetable!r}. "
                "Give one such as CronTriggerTimetable('0 2 * * *', timezone='UTC')."
            )
        self.timetable = timetable
        self.asset_condition = self.dataset_condition = _condition_of(assets or datasets)
        self.periodic, self.can_be_scheduled = timetable.periodic, timetable.can_be_scheduled
        self.active_runs_limit = timetable.active_runs_limit

    @property
    def summary(self) -> str:
        return f"Asset or {self.timetable.summary}"

    def _schedule(self) -> Schedule:
        return self.timetable.to_schedule()

    def next_dagrun_info(self, **arguments: Any) -> DagRunInfo | None:
        return self.timetable.next_dagrun_info(**arguments)

    def infer_manual_data_interval(self, *, run_after: datetime) -> DataInterval:
        return self.timetable.infer_manual_data_interval(run_after=run_after)

    def generate_run_id(self, **arguments: Any) -> str:
        return self.timetable.generate_run_id(**arguments)


def create_timetable(
    schedule: object, timezone: str | tzinfo, *, cron_intervals: bool, delta_intervals: bool
) -> Timetable:
    """The timetable that a DAG's `schedule=` stands for. `to_schedule` checks its values."""
    if isinstance(schedule, Timetable):
        return schedule
    is_several = isinstance(schedule, list | tuple | set | frozenset)
    if schedule is None or (is_several and not schedule):
        return NullTimetable()
    if is_several or isinstance(schedule, BaseAsset):
        return AssetTriggeredTimetable(cast(Assets, schedule))
    if isinstance(schedule, str):
        if schedule == "@once":
            return OnceTimetable()
        if schedule == "@continuous":
            return ContinuousTimetable()
        by_cron = CronDataIntervalTimetable if cron_intervals else CronTriggerTimetable
        return by_cron(schedule, timezone)
    from dateutil.relativedelta import relativedelta

    if isinstance(schedule, timedelta | relativedelta):
        by_delta = DeltaDataIntervalTimetable if delta_intervals else DeltaTriggerTimetable
        return by_delta(schedule)
    if isinstance(schedule, type) and issubclass(schedule, Timetable):
        name = schedule.__name__
        raise InvalidSchedule(f"The schedule is the class {name}. Give an instance: {name}(...).")
    raise InvalidSchedule(
        f"{schedule!r} cannot be a schedule. Give None, a preset such as '@daily', "
        "a cron string, a timedelta, a relativedelta, a timetable or assets."
    )


def _condition_of(assets: Assets | None) -> BaseAsset:
    if not assets:
        raise InvalidSchedule("A schedule on assets needs at least one asset.")
    # A set has no order, and the DAG must not seem to change with each import.
    several = sorted(assets, key=repr) if isinstance(assets, set | frozenset) else assets
    return several if isinstance(several, BaseAsset) else AssetAll(*several)


def _one_expression(cron: object, expression: object) -> str:
    """`airflow.timetables` calls the argument `cron`, and `airflow.sdk` calls it `expression`."""
    given = [text for text in (cron, expression) if text is not None]
    if len(given) != 1 or not isinstance(given[0], str):
        raise TypeError(f"Expected one cron string, such as '0 2 * * *', but got {given}.")
    return PRESETS.get(given[0], given[0])


def _required_zone(timetable: Timetable, zone: str | tzinfo | None) -> str | tzinfo:
    if zone is None:
        raise TypeError(f"{type(timetable).__name__} needs a time zone. Add timezone='UTC'.")
    return zone


def _stored_delta(delta: Any) -> Delta:
    if isinstance(delta, timedelta):
        return delta.total_seconds()
    from dateutil.relativedelta import relativedelta

    if not isinstance(delta, relativedelta):
        raise InvalidSchedule(f"{delta!r} is not a period. Give a timedelta or a relativedelta.")
    fixed = timedelta(
        days=delta.days,
        hours=delta.hours,
        minutes=delta.minutes,
        seconds=delta.seconds,
        microseconds=delta.microseconds,
    )
    return CalendarDelta(
        months=12 * delta.years + delta.months,
        leapdays=delta.leapdays,
        seconds=fixed.total_seconds(),
        year=delta.year,
        month=delta.month,
        day=delta.day,
        weekday=delta.weekday.weekday if delta.weekday else None,
        nth_weekday=delta.weekday.n if delta.weekday else None,
        hour=delta.hour,
        minute=delta.minute,
        second=delta.second,
        microsecond=delta.microsecond,
    )
