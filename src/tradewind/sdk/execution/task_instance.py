"""The `ti` of a task's context."""

import getpass
import logging
import socket
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, Self

from pendulum import DateTime

from tradewind.model.records import UNMAPPED, TaskRecord
from tradewind.model.states import RunState, TaskState
from tradewind.protocol.launch import Launch
from tradewind.protocol.requests import GetPlace, Item
from tradewind.protocol.runtime import ask
from tradewind.sdk.context import Context, get_current_context
from tradewind.sdk.exceptions import AirflowException
from tradewind.sdk.execution.census import Census, own_run_id
from tradewind.sdk.execution.xcom_access import XComAccess
from tradewind.sdk.links import page_of
from tradewind.sdk.queryable import Queryable, stands_for
from tradewind.sdk.timezone import convert_to_utc

if TYPE_CHECKING:
    from uuid import UUID

    from jinja2 import Environment

    from tradewind.sdk.execution.dag_run import DagRun

log = logging.getLogger("airflow.task")


class TaskInstanceKey(NamedTuple):
    dag_id: str
    task_id: str
    run_id: str
    try_number: int = 1
    map_index: int = UNMAPPED


class _OfTask:
    """The task's attribute of the same name, or None for a task of another DAG."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, ti: "TaskInstance | None", owner: type) -> Any:
        return getattr(ti.task, self._name) if ti and ti.task else None


@stands_for(
    "task_instance",
    """_try_number dag_id dag_model dag_run duration end_date execution_date executor hostname
    job_id logical_date map_index max_tries operator pool pool_slots priority_weight queue
    queued_dttm rendered_map_index run_id start_date state task_display_name task_id try_number
    unixname updated_at""",
)
class TaskInstance(Census, XComAccess, metaclass=Queryable):
    """One task in one run or, if the task is mapped, one index of it."""

    # None for a task of another DAG. While it runs, the operator with its fields rendered.
    task: Any
    state: TaskState | None = None
    try_number = max_tries = reschedules = 0
    job_id: int | None = None  # of the attempt
    queued_dttm: datetime | None = None
    start_date: datetime | None = None
    end_date: datetime | None = None
    test_mode = is_remote = _is_looked_up = False
    _items: Mapping[str, Item] = {}  # that came with its launch
    log = log

    def __init__(
        self,
        task: Any,
        execution_date: datetime | None = None,
        run_id: str | None = None,
        state: TaskState | None = None,
        map_index: int = UNMAPPED,
    ) -> None:
        """For DAG code and unit tests, which name the run by its id or its date."""
        from tradewind.sdk.execution.unstored import run_named  # which is built on this module

        run = run_named(task.dag_id, run_id, logical_date=execution_date, dag=task.get_dag())
        self._place(run, task.task_id, map_index)
        self.task, self.state, self.max_tries = task, state, task.retries

    def _place(self, dag_run: "DagRun", task_id: str, map_index: int) -> None:
        self.dag_run = dag_run
        self.dag_id, self.run_id = dag_run.dag_id, dag_run.run_id
        self.task_id, self.map_index = task_id, map_index
        self.task = dag_run.dag.task_dict.get(task_id) if dag_run.dag else None
        self.skips: set[str] = set()
        self.returned = {}

    @classmethod
    def of_run(cls, dag_run: "DagRun", task_id: str, map_index: int) -> Self:
        ti = cls.__new__(cls)
        ti._place(dag_run, task_id, map_index)
        ti.max_tries = ti.task.retries if ti.task else 0
        return ti

    @classmethod
    def of_launch(cls, dag_run: "DagRun", launch: Launch) -> Self:
        ti = cls.of_run(dag_run, launch.task_id, launch.map_index)
        ti.state, ti.job_id = TaskState.RUNNING, launch.attempt
        ti.try_number, ti.max_tries = launch.try_number, launch.max_tries
        ti.reschedules, ti.test_mode = launch.reschedules, launch.test_mode
        ti.queued_dttm, ti.start_date = launch.queued_at, launch.start_date
        ti.is_remote, ti._items = launch.is_remote, launch.items
        if (launch.is_trial or launch.test_mode) and dag_run.dag and dag_run.dag.airflow_rules == 2:
            dag_run.external_trigger = False  # on Airflow 2, a test is manual but not triggered
        return ti

    @classmethod
    def of_record(cls, dag_run: "DagRun", record: TaskRecord) -> Self:
        ti = cls.of_run(dag_run, record.task_id, record.map_index)
        ti.state, ti.try_number = record.state, record.try_number
        ti._is_looked_up = True
        ti.max_tries += record.tries_before_clear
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
    def id(self) -> "UUID":
        """The same in every process, and new for each try."""
        from uuid import NAMESPACE_OID, uuid5

        return uuid5(NAMESPACE_OID, repr((self.dag_run.id, *self.key)))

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
        index = "" if self.map_index == UNMAPPED else f"/mapped/{self.map_index}"
        run = page_of(self.dag_id, self.run_id)
        return f"{run}/tasks/{self.task_id}{index}?try_number={self.try_number}"

    mark_success_url = log_url  # as in Airflow 3

    @property
    def log_filepath(self) -> str:
        of_try = resolve_name("tradewind.logs.paths:of_try")  # which is above `sdk`
        return str(of_try(self.dag_id, self.run_id, self.task_id, self.map_index, self.try_number))

    @property
    def prev_attempted_tries(self) -> int:
        return self.try_number

    @property
    def priority_weight(self) -> int | None:
        settled = self.task._settled_priority if self.task else None
        return self.task.priority_weight_total if self.task and settled is None else settled

    @property
    def hostname(self) -> str:
        return self._whereabouts()[0] if self._is_looked_up else socket.gethostname()

    @property
    def unixname(self) -> str:
        return self._whereabouts()[1] if self._is_looked_up else getpass.getuser()

    def _whereabouts(self) -> tuple[str, str]:
        key = self.dag_run.id, self.task_id, self.map_index
        return ask(GetPlace(task=key)) or ("", "")

    @property
    def operator(self) -> str | None:
        return self.task.task_type if self.task else None

    operator_name = _OfTask()
    task_display_name = _OfTask()
    pool = _OfTask()
    pool_slots = _OfTask()
    queue = _OfTask()
    executor_config = _OfTask()
    run_as_user = _OfTask()

    @property
    def previous_ti(self) -> "TaskInstance | None":
        return self.get_previous_ti()

    @property
    def previous_ti_success(self) -> "TaskInstance | None":
        return self.get_previous_ti(RunState.SUCCESS)

    @property
    def previous_start_date_success(self) -> DateTime | None:
        return self.get_previous_start_date(RunState.SUCCESS)

    def get_dagrun(self, session: object = None) -> "DagRun":
        return self.dag_run

    def get_previous_dagrun(
        self, state: RunState | str | None = None, session: object = None
    ) -> "DagRun | None":
        return self.dag_run.get_previous_dagrun(state)

    def get_previous_ti(
        self, state: RunState | str | None = None, session: object = None
    ) -> "TaskInstance | None":
        """This task in the previous run, or in the latest earlier run that is in `state`."""
        run = self.get_previous_dagrun(state)
        return run.get_task_instance(self.task_id, map_index=self.map_index) if run else None

    def get_previous_execution_date(
        self, state: RunState | str | None = None, session: object = None
    ) -> DateTime | None:
        previous = self.get_previous_ti(state)
        return previous.logical_date if previous else None

    def get_previous_start_date(
        self, state: RunState | str | None = None, session: object = None
    ) -> DateTime | None:
        previous = self.get_previous_ti(state)
        return convert_to_utc(previous.start_date) if previous else None

    def get_first_reschedule_date(self, context: Context) -> datetime | None:
        """When the first poke of this try began, if the task has been rescheduled since."""
        return self.start_date if self.reschedules else None

    def get_template_context(self, session: object = None) -> Context:
        from tradewind.sdk.execution.context import build_context  # which is built on this module

        with suppress(AirflowException):
            if (running := get_current_context())["ti"] is self:
                return running
        return build_context(self.dag_run.dag or self._known_task().dag, self)

    def render_templates(
        self, context: Context | None = None, jinja_env: "Environment | None" = None
    ) -> Any:
        """Render the fields of `task` in place, and give it."""
        context = context or self.get_template_context()
        if not hasattr(self._known_task(), "execute"):  # mapped, and not yet an operator
            self.task = context["task"] = self.task._instantiate(context)
        self.task.resolve_template_files()
        self.task.render_template_fields(context, jinja_env)
        return self.task

    def run(
        self,
        *,
        mark_success: bool = False,
        test_mode: bool = False,
        # It runs whatever its own state and its upstreams' are, as if all of these were given.
        ignore_all_deps: bool = True,
        ignore_depends_on_past: bool = True,
        ignore_task_deps: bool = True,
        ignore_ti_state: bool = True,
        verbose: bool = True,
        session: object = None,
    ) -> None:
        """For a unit test: one try, in this process. It raises what the task raises."""
        from tradewind.sdk.execution import solo  # which is built on this module

        if own_run_id():
            raise AirflowException(
                "A task cannot run another with ti.run(). Call the operator's execute(context), "
                "or add it to the DAG."
            )
        if mark_success:
            self.state = TaskState.SUCCESS
        else:
            solo.run(self, test_mode=test_mode)

    def current_state(self, session: object = None) -> TaskState | None:
        stored = self.dag_run.get_task_instance(self.task_id, map_index=self.map_index)
        return stored.state if stored and self.dag_run.id else self.state

    def refresh_from_db(self, session: object = None) -> None:
        stored = self.dag_run.get_task_instance(self.task_id, map_index=self.map_index)
        if stored and self.dag_run.id:
            for name in ("state", "try_number", "max_tries", "start_date", "end_date"):
                setattr(self, name, getattr(stored, name))

    def refresh_from_task(self, task: Any) -> None:
        self.task = task

    def set_state(self, state: object, session: object = None) -> NoReturn:
        raise AirflowException(
            "DAG code cannot set the state of a task instance. A task sets its own by raising "
            "AirflowSkipException or AirflowFailException, and a branch skips others."
        )

    def is_eligible_to_retry(self) -> bool:
        return self.try_number <= self.max_tries

    def skip(self, task_ids: Iterable[str]) -> None:
        """Have other tasks of the run skipped when this one ends."""
        if task_ids := sorted(task_ids):
            log.info("Skipping %s.", ", ".join(task_ids))
            self.skips.update(task_ids)

    def _known_task(self) -> Any:
        if self.task is None:
            raise AirflowException(
                f"The operator of {self.dag_id}.{self.task_id} is not loaded in this process. "
                "Set ti.task to it, from a DagBag."
            )
        return self.task
