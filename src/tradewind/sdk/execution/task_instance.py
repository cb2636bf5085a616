"""The `ti` of a task's context."""

import getpass
import logging
import socket
from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple, Self
from urllib.parse import quote

from pendulum import DateTime

from tradewind.config import settings
from tradewind.model.records import UNMAPPED, TaskRecord
from tradewind.model.schedule import Rules
from tradewind.model.states import RunState, TaskState
from tradewind.protocol.launch import Launch
from tradewind.protocol.requests import GetXComs, SetXCom, XComRow
from tradewind.protocol.runtime import ask
from tradewind.sdk import values, xcoms
from tradewind.sdk.context import Context, get_current_context
from tradewind.sdk.xcoms import RETURN_KEY

if TYPE_CHECKING:
    from tradewind.sdk.execution.dag_run import DagRun

log = logging.getLogger("airflow.task")


class TaskInstanceKey(NamedTuple):
    dag_id: str
    task_id: str
    run_id: str
    try_number: int = 1
    map_index: int = UNMAPPED


class TaskInstance:
    """One task in one run or, if the task is mapped, one index of it."""

    state: TaskState | None = None
    try_number = max_tries = reschedules = 0
    job_id: int | None = None  # of the attempt
    queued_dttm: datetime | None = None
    start_date: datetime | None = None
    end_date: datetime | None = None
    test_mode = False
    log = log

    def __init__(self, dag_run: "DagRun", task_id: str, map_index: int) -> None:
        self.dag_run = dag_run
        self.dag_id, self.run_id = dag_run.dag_id, dag_run.run_id
        self.task_id, self.map_index = task_id, map_index
        # None for a task of another DAG. While it runs, the operator with its fields rendered.
        self.task: Any = dag_run.dag.task_dict.get(task_id) if dag_run.dag else None
        self.skips: set[str] = set()
        self.returned: dict[str, bytes] = {}  # XComs that are stored together with the result

    @classmethod
    def of_launch(cls, dag_run: "DagRun", launch: Launch) -> Self:
        ti = cls(dag_run, launch.task_id, launch.map_index)
        ti.state, ti.job_id = TaskState.RUNNING, launch.attempt
        ti.try_number, ti.max_tries = launch.try_number, launch.max_tries
        ti.reschedules, ti.test_mode = launch.reschedules, launch.test_mode
        ti.queued_dttm, ti.start_date = launch.queued_at, launch.start_date
        return ti

    @classmethod
    def of_record(cls, dag_run: "DagRun", record: TaskRecord) -> Self:
        ti = cls(dag_run, record.task_id, record.map_index)
        ti.state, ti.try_number = record.state, record.try_number
        ti.max_tries = record.tries_before_clear + (ti.task.retries if ti.task else 0)
        ti.start_date, ti.end_date = record.start_date, record.end_date
        return ti

    def __repr__(self) -> str:
        index = "" if self.map_index == UNMAPPED else f"[{self.map_index}]"
        return f"<TaskInstance: {self.dag_id}.{self.task_id}{index} {self.run_id} [{self.state}]>"

    @property
    def key(self) -> TaskInstanceKey:
        return TaskInstanceKey(
            self.dag_id, self.task_id, self.run_id, self.try_number, self.map_index
        )

    @property
    def logical_date(self) -> DateTime | None:
        return self.dag_run.logical_date

    execution_date = logical_date

    @property
    def duration(self) -> float | None:
        if self.start_date and self.end_date:
            return (self.end_date - self.start_date).total_seconds()
        return None

    @property
    def log_url(self) -> str:
        base, run_id = settings.BASE_URL.get().rstrip("/"), quote(self.run_id, safe="")
        index = "" if self.map_index == UNMAPPED else f"/mapped/{self.map_index}"
        path = f"dags/{self.dag_id}/runs/{run_id}/tasks/{self.task_id}{index}"
        return f"{base}/{path}?try_number={self.try_number}"

    mark_success_url = log_url  # as in Airflow 3

    @property
    def prev_attempted_tries(self) -> int:
        return self.try_number

    @property
    def priority_weight(self) -> int | None:
        return self.task.priority_weight_total if self.task else None

    @property
    def hostname(self) -> str:
        return socket.gethostname()

    @property
    def unixname(self) -> str:
        return getpass.getuser()

    @property
    def operator(self) -> str | None:
        return self.task.task_type if self.task else None

    @property
    def pool(self) -> str | None:
        return self.task.pool if self.task else None

    @property
    def queue(self) -> str | None:
        return self.task.queue if self.task else None

    @property
    def previous_ti(self) -> "TaskInstance | None":
        return self.get_previous_ti()

    def get_dagrun(self) -> "DagRun":
        return self.dag_run

    def get_previous_dagrun(self, state: RunState | str | None = None) -> "DagRun | None":
        return self.dag_run.get_previous_dagrun(state)

    def get_previous_ti(self, state: RunState | str | None = None) -> "TaskInstance | None":
        """This task in the previous run, or in the latest earlier run that is in `state`."""
        run = self.get_previous_dagrun(state)
        return run.get_task_instance(self.task_id, map_index=self.map_index) if run else None

    def get_template_context(self) -> Context:
        return get_current_context()

    def current_state(self) -> TaskState | None:
        stored = self.dag_run.get_task_instance(self.task_id, map_index=self.map_index)
        return stored.state if stored else None

    def is_eligible_to_retry(self) -> bool:
        return self.try_number <= self.max_tries

    def skip(self, task_ids: Iterable[str]) -> None:
        """Have other tasks of the run skipped when this one ends."""
        if task_ids := sorted(task_ids):
            log.info("Skipping %s.", ", ".join(task_ids))
            self.skips.update(task_ids)

    def xcom_push(self, key: str, value: Any) -> None:
        data = xcoms.pack(key, value, self)
        ask(
            SetXCom(
                dag_id=self.dag_id,
                run_id=self.run_id,
                task_id=self.task_id,
                map_index=self.map_index,
                key=key,
                value=data,
            )
        )

    def xcom_pull(
        self,
        task_ids: str | Iterable[str] | None = None,
        dag_id: str | None = None,
        key: str | None = RETURN_KEY,
        include_prior_dates: bool = False,
        *,
        map_indexes: int | Iterable[int] | None = None,
        default: Any = None,
        run_id: str | None = None,
    ) -> Any:
        """One value for one task, and a list for several or for a mapped one.

        Without `task_ids`, rule set 2 looks at every task and rule set 3 at this one. In a list,
        rule set 2 leaves out what was never pushed and rule set 3 gives `default`.
        """
        if task_ids is None and self._rules == 3:
            task_ids = self.task_id
        names = (task_ids,) if isinstance(task_ids, str) else _tuple(task_ids)
        indexes = (map_indexes,) if isinstance(map_indexes, int) else _tuple(map_indexes)
        request = GetXComs(
            dag_id=dag_id or self.dag_id,
            run_id=run_id or self.run_id,
            task_ids=names,
            key=key,
            map_indexes=indexes,
            include_prior_dates=include_prior_dates,
        )
        rows = self._unstored_rows(request) or ask(request)
        if isinstance(task_ids, str | None) and isinstance(map_indexes, int | None):
            found = _values_of(rows, rows[0].task_id, indexes, []) if rows else [default]
            mapped = bool(rows) and indexes is None and rows[0].map_index != UNMAPPED
            return found if mapped else found[0]
        gap = [default] if self._rules == 3 else []
        names = tuple(dict.fromkeys(row.task_id for row in rows)) if names is None else names
        return [value for name in names for value in _values_of(rows, name, indexes, gap)]

    @property
    def _rules(self) -> Rules:
        return self.dag_run.dag.airflow_rules if self.dag_run.dag else 3

    def _unstored_rows(self, request: GetXComs) -> list[XComRow]:
        """`post_execute` and callbacks read the returned value before the store has it."""
        own = (self.dag_id, self.run_id, (self.task_id,))
        if (
            request.key in self.returned
            and (request.dag_id, request.run_id, request.task_ids) == own
            and request.map_indexes in (None, (self.map_index,))
        ):
            value = self.returned[request.key]
            return [XComRow(self.run_id, self.task_id, self.map_index, request.key, value)]
        return []


def _tuple(items: Iterable[Any] | None) -> tuple[Any, ...] | None:
    return None if items is None else tuple(items)


def _values_of(
    rows: list[XComRow], task_id: str, indexes: tuple[int, ...] | None, gap: list[Any]
) -> list[Any]:
    """One task's values, from the newest run that has any, in the order that was asked for."""
    own = [row for row in rows if row.task_id == task_id]
    by_index = {row.map_index: row.value for row in reversed(own) if row.run_id == own[0].run_id}
    found = []
    for index in (sorted(by_index) or [UNMAPPED]) if indexes is None else indexes:
        found += [values.decode(by_index[index])] if index in by_index else gap
    return found
