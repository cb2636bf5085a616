"""What a DAG can work out about the dates of its runs."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from pendulum import DateTime

from tradewind.model.schedule import Custom
from tradewind.sdk import timezone
from tradewind.sdk.node import AbstractOperator
from tradewind.sdk.timetables import DagRunInfo, DataInterval, TimeRestriction, Timetable
from tradewind.timetables import timetable_for
from tradewind.timetables.cron import PRESETS

if TYPE_CHECKING:
    from tradewind.sdk.execution.dag_run import DagRun


class DagCalendar:
    schedule: object
    timetable: Timetable
    start_date: datetime | None
    end_date: datetime | None
    catchup: bool
    default_args: dict[str, Any]
    task_dict: dict[str, AbstractOperator]

    @property
    def normalized_schedule_interval(self) -> object:
        """The schedule, with a preset such as `@daily` spelt out."""
        if isinstance(self.schedule, str):
            return None if self.schedule == "@once" else PRESETS.get(self.schedule, self.schedule)
        return self.schedule

    def previous_schedule(self, dttm: datetime) -> DateTime | None:
        ticks = timetable_for(self.timetable.to_schedule())
        return timezone.convert_to_utc(ticks.previous_tick(timezone.plain_utc(dttm)))

    def following_schedule(self, dttm: datetime) -> DateTime | None:
        if not isinstance(schedule := self.timetable.to_schedule(), Custom):
            ticks = timetable_for(schedule)
            return timezone.convert_to_utc(ticks.following_tick(timezone.plain_utc(dttm)))
        after = timezone.convert_to_utc(dttm) + timedelta.resolution
        first = self.timetable.next_dagrun_info(
            last_automated_data_interval=None, restriction=TimeRestriction(after, None, True)
        )
        return first.logical_date if first else None

    def get_run_data_interval(self, run: "DagRun") -> DataInterval | None:
        start, end = run.data_interval_start, run.data_interval_end
        return DataInterval(start, end) if start and end else None

    def infer_automated_data_interval(self, logical_date: datetime) -> DataInterval:
        """That of a scheduled run with this logical date."""
        date = timezone.convert_to_utc(logical_date)
        sample = self.timetable.infer_manual_data_interval(run_after=date)
        has_length = sample.start != sample.end
        return DataInterval(date, (has_length and self.following_schedule(date)) or date)

    def next_dagrun_info(
        self, last_automated_dagrun: DataInterval | datetime | None, *, restricted: bool = True
    ) -> DagRunInfo | None:
        """The scheduled run after that one. Unless `restricted`, whatever the DAG's dates."""
        last = last_automated_dagrun
        return self.timetable.next_dagrun_info(
            last_automated_data_interval=(
                self.infer_automated_data_interval(last) if isinstance(last, datetime) else last
            ),
            restriction=self._restriction() if restricted else TimeRestriction(None, None, True),
        )

    def iter_dagrun_infos_between(
        self, earliest: datetime | None, latest: datetime, *, align: bool = True
    ) -> Iterator[DagRunInfo]:
        """The scheduled runs with logical dates in that range, ends included.

        Unless `align`, one more covers the time from `earliest` to the first of them.
        """
        if not (first := timezone.convert_to_utc(earliest) or self._restriction().earliest):
            raise ValueError("The DAG has no start_date to begin from. Give `earliest`.")
        last = timezone.convert_to_utc(latest)
        infos = self._runs_within(TimeRestriction(first, last, True))
        head = next(infos, None)
        if not align and (not head or head.logical_date != first):
            yield DagRunInfo.interval(first, head.logical_date if head else last)
        if head:
            yield head
            yield from infos

    def get_run_dates(
        self, start_date: datetime, end_date: datetime | None = None
    ) -> list[DateTime]:
        infos = self.iter_dagrun_infos_between(start_date, end_date or timezone.utcnow())
        return [info.logical_date for info in infos]

    def date_range(
        self, start_date: datetime, num: int | None = None, end_date: datetime | None = None
    ) -> list[DateTime]:
        """The logical dates from `start_date`: `num` on or back, or until `end_date` or now."""
        if num is None:
            end = end_date or timezone.utcnow()
            infos = self.iter_dagrun_infos_between(start_date, end, align=False)
            return [info.logical_date for info in infos]
        step = self.following_schedule if num > 0 else self.previous_schedule
        dates = [timezone.convert_to_utc(start_date)]
        while len(dates) < abs(num) and (date := step(dates[-1])):
            dates.append(date)
        return sorted(dates[: abs(num)])

    def _runs_within(self, restriction: TimeRestriction) -> Iterator[DagRunInfo]:
        last = None
        while info := self.timetable.next_dagrun_info(
            last_automated_data_interval=last, restriction=restriction
        ):
            yield info
            last = info.data_interval

    def _restriction(self) -> TimeRestriction:
        """From the earliest start date of any task to the latest end date, if each has one."""
        tasks = self.task_dict.values()
        starts = [task.start_date for task in tasks] or [self.default_args.get("start_date")]
        ends = [task.end_date for task in tasks]
        first_dates = filter(None, [self.start_date, *starts])
        last_dates = filter(None, [self.end_date, *(ends if all(ends) else ())])
        return TimeRestriction(
            timezone.convert_to_utc(min(map(timezone.plain_utc, first_dates), default=None)),
            timezone.convert_to_utc(max(map(timezone.plain_utc, last_dates), default=None)),
            bool(self.catchup),
        )
