"""The `dag_run` of a task's context."""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

from msgspec.structs import replace
from pendulum import DateTime

from tradewind.model.records import UNMAPPED, RunRecord
from tradewind.model.states import RunState, RunType, TaskState
from tradewind.protocol.requests import FindRuns, FindTasks, GetTriggeringEvents
from tradewind.protocol.runtime import ask
from tradewind.sdk import refusals
from tradewind.sdk.arguments import as_list
from tradewind.sdk.execution.task_instance import TaskInstance
from tradewind.sdk.queryable import Queryable, stands_for
from tradewind.sdk.timezone import convert_to_utc, plain_utc
from tradewind.timetables import run_id_for

if TYPE_CHECKING:
    from tradewind.sdk.dag import DAG
    from tradewind.sdk.execution.asset_events import AssetEvent

PAGE = 2000


class _Date:
    """The record's field of the same name, as a pendulum time once it is read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, run: "DagRun | None", owner: type) -> DateTime | None:
        if run is None:
            return None
        date = vars(run)[self._name] = convert_to_utc(self._read(run))
        return date

    def _read(self, run: "DagRun") -> datetime | None:
        stored: datetime | None = getattr(run._record, self._name)
        return stored


class _IntervalBound(_Date):
    """A manual run is stored without one if the timetable is the user's own."""

    def _read(self, run: "DagRun") -> datetime | None:
        if (stored := super()._read(run)) or not run.dag or not run.logical_date:
            return stored
        interval = run.dag.timetable.infer_manual_data_interval(run_after=run.logical_date)
        return interval.start if self._name == "data_interval_start" else interval.end


@stands_for(
    "dag_run",
    """bundle_version conf dag_id data_interval_end data_interval_start end_date execution_date
    external_trigger id logical_date queued_at run_after run_id run_type start_date state
    task_instances triggered_by triggering_user_name updated_at""",
)
class DagRun(metaclass=Queryable):
    logical_date = _Date()
    data_interval_start = _IntervalBound()
    data_interval_end = _IntervalBound()
    run_after = _Date()
    queued_at = _Date()
    start_date = _Date()
    end_date = _Date()
    partition_key = partition_date = None  # no run has a partition

    def __init__(self, record: RunRecord, dag: "DAG | None" = None) -> None:
        self._record = record
        self.dag = dag
        self.id, self.dag_id, self.run_id = record.id, record.dag_id, record.run_id
        self.run_type, self.state = record.run_type, record.state
        self.triggered_by = record.triggered_by
        self.triggering_user_name = record.triggering_user_name
        self.bundle_version = record.bundle_version
        self.external_trigger = record.run_type is RunType.MANUAL

    def __repr__(self) -> str:
        return f"<DagRun {self.dag_id} {self.run_id}: {self.state}>"

    @cached_property
    def conf(self) -> dict[str, Any]:
        return json.loads(self._record.conf) or {}

    @cached_property
    def consumed_asset_events(self) -> list["AssetEvent"]:
        """The events that started this run, oldest first."""
        from tradewind.sdk.execution.asset_events import AssetEvent  # which is built on this module

        if self.run_type not in (RunType.ASSET_TRIGGERED, RunType.DATASET_TRIGGERED):
            return []
        return list(map(AssetEvent, ask(GetTriggeringEvents(dag_id=self.dag_id, run=self.id))))

    @property
    def consumed_dataset_events(self) -> list["AssetEvent"]:
        return self.consumed_asset_events

    @property
    def execution_date(self) -> DateTime | None:
        return self.logical_date

    @property
    def task_instances(self) -> list[TaskInstance]:
        return self.get_task_instances()

    @property
    def is_backfill(self) -> bool:
        return self.run_type is RunType.BACKFILL

    @classmethod
    def find(
        cls,
        dag_id: str | Iterable[str] | None = None,
        run_id: str | Iterable[str] | None = None,
        execution_date: datetime | Iterable[datetime] | None = None,
        state: RunState | str | None = None,
        external_trigger: bool | None = None,
        no_backfills: bool = False,
        run_type: RunType | str | None = None,
        session: object = None,
        execution_start_date: datetime | None = None,
        execution_end_date: datetime | None = None,
        *,
        logical_date: datetime | Iterable[datetime] | None = None,
    ) -> list["DagRun"]:
        """The matching runs, oldest first. A range of dates includes its ends."""
        before = execution_end_date and plain_utc(execution_end_date) + timedelta(microseconds=1)
        dates = as_list(logical_date or execution_date)
        requests = (
            FindRuns(
                dag_id=name,
                run_ids=tuple(as_list(run_id)) or None,
                logical_dates=tuple(map(plain_utc, dates)) or None,
                since=execution_start_date and plain_utc(execution_start_date),
                before=before,
                state=RunState(state) if state else None,
                run_type=RunType(run_type) if run_type else None,
                is_manual=external_trigger,
            )
            for name in as_list(dag_id) or [None]
        )
        records = [record for request in requests for record in _in_pages(request)]
        records.sort(key=lambda record: (record.logical_date or record.run_after, record.id))
        return [run for run in map(DagRun, records) if not (no_backfills and run.is_backfill)]

    @staticmethod
    def get_latest_runs(session: object = None) -> list["DagRun"]:
        """Each DAG's, by logical date."""
        return list(map(DagRun, ask(FindRuns(dag_id=None, latest_only=True))))

    @staticmethod
    def generate_run_id(run_type: RunType | str, execution_date: datetime) -> str:
        return run_id_for(run_type, plain_utc(execution_date))

    def refresh_from_db(self, session: object = None) -> None:
        (record,) = ask(FindRuns(dag_id=self.dag_id, run_ids=(self.run_id,)))
        self.__dict__ = vars(DagRun(record, self.dag))

    def get_dag(self) -> "DAG | None":
        return self.dag

    def get_state(self) -> RunState:
        return self.state

    def set_state(self, state: object) -> NoReturn:
        raise refusals.of_change("dag_run")

    def get_previous_dagrun(
        self, state: RunState | str | None = None, session: object = None
    ) -> "DagRun | None":
        """The run with the nearest earlier logical date."""
        found = ask(
            FindRuns(
                dag_id=self.dag_id,
                before=self._record.logical_date or self._record.run_after,
                state=RunState(state) if state else None,
                limit=1,
            )
        )
        return DagRun(found[0], self.dag) if found else None

    def get_previous_scheduled_dagrun(self, session: object = None) -> "DagRun | None":
        before = self._record.logical_date or self._record.run_after
        found = ask(FindRuns(dag_id=self.dag_id, before=before, is_manual=False, limit=1))
        return DagRun(found[0], self.dag) if found else None

    def get_task_instances(
        self,
        state: TaskState | str | Iterable[TaskState | str | None] | None = None,
        session: object = None,
    ) -> list[TaskInstance]:
        states = as_list(state)
        return [ti for ti in self._instances(None) if not states or ti.state in states]

    def get_task_instance(
        self, task_id: str, session: object = None, *, map_index: int = UNMAPPED
    ) -> TaskInstance | None:
        return next((ti for ti in self._instances((task_id,)) if ti.map_index == map_index), None)

    def _instances(self, task_ids: tuple[str, ...] | None) -> list[TaskInstance]:
        records = ask(FindTasks(dag_id=self.dag_id, run_id=self.run_id, task_ids=task_ids))
        return [TaskInstance.of_record(self, record) for record in records]


def _in_pages(request: FindRuns) -> Iterator[RunRecord]:
    """Or years of history would be one statement, and all in the supervisor's memory at once."""
    after_id = -1
    while True:
        page = ask(replace(request, after_id=after_id, limit=PAGE))
        yield from page
        if len(page) < PAGE:
            return
        after_id = page[-1].id


def get_last_dagrun(
    dag_id: str, session: object = None, include_externally_triggered: bool = False
) -> DagRun | None:
    is_manual = None if include_externally_triggered else False
    found = ask(FindRuns(dag_id=dag_id, is_manual=is_manual, limit=1))
    return DagRun(found[0]) if found else None
