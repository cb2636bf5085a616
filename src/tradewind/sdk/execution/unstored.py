"""Runs that code names or makes up, and that the database may not have."""

import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tradewind.model.records import UNMAPPED, RunRecord
from tradewind.model.states import RunState, RunType
from tradewind.protocol.runtime import NoRuntime
from tradewind.sdk.execution import census
from tradewind.sdk.execution.dag_run import DagRun
from tradewind.sdk.execution.task_instance import TaskInstance
from tradewind.sdk.timezone import plain_utc
from tradewind.timetables import run_id_for

if TYPE_CHECKING:
    from tradewind.sdk.dag import DAG


class UnstoredRun(DagRun):
    """Its task instances exist only in this process."""

    def _instances(self, task_ids: tuple[str, ...] | None) -> list[TaskInstance]:
        return [ti for ti in self._every if task_ids is None or ti.task_id in task_ids]

    @cached_property
    def _every(self) -> list[TaskInstance]:
        task_ids = sorted(self.dag.task_ids) if self.dag else []
        return [TaskInstance.of_run(self, task_id, UNMAPPED) for task_id in task_ids]


def run_named(
    dag_id: str,
    run_id: str | None = None,
    *,
    logical_date: datetime | None = None,
    dag: "DAG | None" = None,
) -> DagRun:
    """The run of that id, or else of that date. If there is none, one that is not stored."""
    found: list[RunRecord] = []
    with suppress(NoRuntime):
        if run_id:
            found = census.runs(dag_id, None, [run_id])
        elif logical_date:
            found = census.runs(dag_id, [logical_date], None)
    if found:  # a test run and a real one may share a date
        own = census.own_run_id()
        return DagRun(next((run for run in found if run.run_id == own), found[0]), dag)
    made = dag._made_runs if dag else []
    for run in reversed(made):
        if run.run_id == run_id if run_id else run.logical_date == logical_date:
            return run
    return make_up(dag_id, dag, run_id=run_id, logical_date=logical_date)


def make_up(
    dag_id: str,
    dag: "DAG | None",
    *,
    run_id: str | None = None,
    logical_date: datetime | None = None,
    data_interval: tuple[datetime, datetime] | None = None,
    run_type: RunType = RunType.MANUAL,
    state: RunState = RunState.RUNNING,
    conf: Mapping[str, Any] | None = None,
    start_date: datetime | None = None,
) -> UnstoredRun:
    now = datetime.now(UTC)
    date = plain_utc(logical_date or now)
    if dag and not data_interval:
        data_interval = dag.infer_automated_data_interval(date)
    start, end = map(plain_utc, data_interval or (date, date))
    record = RunRecord(
        dag_id=dag_id,
        run_id=run_id or run_id_for(run_type, date),
        run_type=run_type,
        state=state,
        logical_date=date,
        data_interval_start=start,
        data_interval_end=end,
        run_after=end,
        conf=json.dumps(dict(conf or {})).encode(),
        start_date=plain_utc(start_date or now),
    )
    return UnstoredRun(record, dag)
