"""The base class of timetables, and what its methods take and give.

A timetable describes itself as a `Schedule`, and `tradewind.timetables` works out the runs.
"""

from datetime import datetime
from typing import Any, NamedTuple, Self

from pendulum import DateTime

from tradewind import timetables
from tradewind.model import schedule as stored
from tradewind.model.schedule import Interval, Restriction, Schedule
from tradewind.model.text import storable
from tradewind.sdk.assets import BaseAsset
from tradewind.sdk.timezone import convert_to_utc, plain_utc, utcnow
from tradewind.timetables import InvalidSchedule, run_id_for, timetable_for

# The methods through which a subclass can change when its runs happen, or what they are called.
_SCHEDULING_METHODS = frozenset(
    {"next_dagrun_info", "next_dagrun_info_v2", "infer_manual_data_interval", "generate_run_id"}
)
# Airflow's timetables call these on themselves. Ours have them for subclasses to call, and no more.
_STEPS = frozenset(
    {"_get_next", "_get_prev", "_align_to_next", "_align_to_prev", "_skip_to_latest"}
)


class DataInterval(NamedTuple):
    start: DateTime
    end: DateTime

    @classmethod
    def exact(cls, at: DateTime) -> Self:
        return cls(at, at)


class TimeRestriction(NamedTuple):
    earliest: DateTime | None
    latest: DateTime | None
    catchup: bool


class DagRunInfo(NamedTuple):
    run_after: DateTime
    data_interval: DataInterval
    partition_date: None = None
    partition_key: None = None

    @classmethod
    def exact(cls, at: DateTime) -> Self:
        return cls(at, DataInterval.exact(at))

    @classmethod
    def interval(cls, start: DateTime, end: DateTime) -> Self:
        return cls(end, DataInterval(start, end))

    @property
    def logical_date(self) -> DateTime:
        return self.data_interval.start


class Timetable:
    """The base of all timetables."""

    description: str = ""
    periodic: bool = True
    can_be_scheduled: bool = True
    active_runs_limit: int | None = None  # the most that the DAG's `max_active_runs` may be
    asset_condition: BaseAsset | None = None

    @property
    def summary(self) -> str:
        return type(self).__name__

    def to_schedule(self) -> Schedule:
        """This timetable as checked, plain data. Raises `InvalidSchedule`."""
        own = {name for cls in type(self).__mro__ if not _is_ours(cls) for name in vars(cls)}
        if "next_dagrun_info" not in own and (steps := sorted(own & _STEPS)):
            raise InvalidSchedule(
                f"{type(self).__name__} overrides {steps[0]}, which is private to Airflow's own "
                "timetables and is never called here. Override next_dagrun_info instead."
            )
        if own & _SCHEDULING_METHODS:
            return stored.Custom(storable(str(self.summary)))
        schedule = self._schedule()
        timetable_for(schedule)
        return schedule

    def validate(self) -> None:
        """A subclass may raise here to have its DAG refused."""

    def serialize(self) -> dict[str, Any]:
        """Never called: a timetable is asked where its DAG file has built it."""
        return {}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> "Timetable":
        return cls()

    def next_dagrun_info_v2(
        self, *, last_dagrun_info: DagRunInfo | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        last = last_dagrun_info.data_interval if last_dagrun_info else None
        return self.next_dagrun_info(last_automated_data_interval=last, restriction=restriction)

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        last, (earliest, latest, catchup) = last_automated_data_interval, restriction
        times = self._rules().next_run(
            Interval(plain_utc(last.start), plain_utc(last.end)) if last else None,
            Restriction(earliest and plain_utc(earliest), latest and plain_utc(latest), catchup),
            plain_utc(utcnow()),
        )
        if times is None:
            return None
        return DagRunInfo(convert_to_utc(times.run_after), _data_interval(times.interval))

    def infer_manual_data_interval(self, *, run_after: datetime) -> DataInterval:
        return _data_interval(self._rules().manual_interval(plain_utc(run_after)))

    def generate_run_id(
        self,
        *,
        run_type: str,
        logical_date: datetime | None = None,
        run_after: datetime | None = None,
        data_interval: DataInterval | None = None,
        **extra: Any,  # which subclasses pass up; a name does not depend on it
    ) -> str:
        """Airflow 2 gives `logical_date`, and Airflow 3 `run_after`."""
        moment = run_after or logical_date or (data_interval.start if data_interval else None)
        if moment is None:
            raise TypeError("A run is named after a moment. Give run_after or logical_date.")
        return run_id_for(run_type, plain_utc(moment))

    def _schedule(self) -> Schedule:
        raise InvalidSchedule(
            f"{type(self).__name__} must define next_dagrun_info and infer_manual_data_interval."
        )

    def _rules(self) -> timetables.Timetable:
        return timetable_for(self._schedule())


def schedule_warnings(timetable: Timetable) -> list[str]:
    """What an author should know about a schedule that is valid, each with cause and cure."""
    return list(timetable_for(timetable.to_schedule()).warnings)


def _is_ours(cls: type) -> bool:
    return cls.__module__.startswith("tradewind.")


def _data_interval(interval: Interval) -> DataInterval:
    return DataInterval(convert_to_utc(interval.start), convert_to_utc(interval.end))
