"""What a DAG can work out about the dates of its runs."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, Any

from pendulum import DateTime

from tradewind.sdk import timezone
from tradewind.sdk.node import AbstractOperator
from tradewind.sdk.timetables import DagRunInfo, DataInterval, TimeRestriction, Timetable
from tradewind.timetables import timetable_for

if TYPE_CHECKING:
    from tradewind.sdk.execution.dag_run import DagRun


class DagCalendar:
    timetable: Timetable
    start_date: datetime | None
    end_date: datetime | None
    catchup: bool
    default_args: dict[str, Any]
    task_dict: dict[str, AbstractOperator]

    def previous_schedule(self, dttm: datetime) -> DateTime | None:
        ticks = timetable_for(self.timetable.to_schedule())
        return timezone.convert_to_utc(ticks.previous_tick(timezone.plain_utc(dttm)))

    def following_schedule(self, dttm: datetime) -> DateTime | None:
        ticks = timetable_for(self.timetable.to_schedule())
        return timezone.convert_to_utc(ticks.following_tick(timezone.plain_utc(dttm)))

    def get_run_data_interval(self, run: "DagRun") -> DataInterval | None:
        start, end = run.data_interval_start, run.data_interval_end
        return DataInterval(start, end) if start and end else None

    def infer_automated_data_interval(self, logical_date: datetime) -> DataInterval:
        return self._data_interval_of(logical_date)

    def next_dagrun_info(
        self, last_automated_dagrun: DataInterval | datetime | None, *, restricted: bool = True
    ) -> DagRunInfo | None:
        """The scheduled run after that one. Unless `restricted`, whatever the DAG's dates."""
        last = last_automated_dagrun
        return self.timetable.next_dagrun_info(
            last_automated_data_interval=(
                self._data_interval_of(last) if isinstance(last, datetime) else last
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
        """The logical dates from `start_date`: `num` of them, or those until `end_date` or now."""
        if num is None:
            end = end_date or timezone.utcnow()
            infos = self.iter_dagrun_infos_between(start_date, end, align=False)
            return [info.logical_date for info in infos]
        if num < 0:
            raise ValueError(f"num must be 0 or more, not {num}. Go back with previous_schedule.")
        infos = self._runs_within(TimeRestriction(timezone.convert_to_utc(start_date), None, True))
        return [info.logical_date for info in islice(infos, num)]

    def _runs_within(self, restriction: TimeRestriction) -> Iterator[DagRunInfo]:
        last = None
        while info := self.timetable.next_dagrun_info(
            last_automated_data_interval=last, restriction=restriction
        ):
            yield info
            last = info.data_interval

    def _data_interval_of(self, logical_date: datetime) -> DataInterval:
        """That of the scheduled run of this date or, if there is none, of a manual one."""
        date = timezone.convert_to_utc(logical_date)
        runs = self._runs_within(TimeRestriction(date, date, True))
        if self.timetable.periodic and (info := next(runs, None)):
            return info.data_interval
        return self.timetable.infer_manual_data_interval(run_after=date)

    def _restriction(self) -> TimeRestriction:
        """From the earliest start date of any task to the latest end date, if each has one."""
        tasks = self.task_dict.values()
        starts = [task.start_date for task in tasks] or [self.default_args.get("start_date")]
        ends = [task.end_date for task in tasks]
        last_dates = filter(None, [self.end_date, *(ends if all(ends) else ())])
        return TimeRestriction(
            min(map(_utc, filter(None, [self.start_date, *starts])), default=None),
            max(map(_utc, last_dates), default=None),
            bool(self.catchup),
        )


def _utc(date: datetime) -> DateTime:
    return timezone.convert_to_utc(date)
