"""Waiting for another DAG."""

from collections.abc import Callable, Collection, Iterable
from datetime import datetime, timedelta
from typing import Any

from tradewind.model.errors import did_you_mean
from tradewind.model.states import RunState, TaskState
from tradewind.operators import exceptions, external_states
from tradewind.operators.deferrable import DeferrableSensor
from tradewind.operators.empty import EmptyOperator
from tradewind.operators.external_states import Finding, Status, WorkflowTrigger
from tradewind.protocol.requests import GetDag
from tradewind.protocol.runtime import ask
from tradewind.sdk.arguments import as_list
from tradewind.sdk.callables import determine_kwargs, shape_of
from tradewind.sdk.context import Context, get_current_context
from tradewind.sdk.exceptions import AirflowSkipException
from tradewind.sdk.execution import links
from tradewind.sdk.execution.task_instance import TaskInstanceKey
from tradewind.sdk.links import BaseOperatorLink, page_of

States = Iterable[str | None] | None

_MOST_NAMED = 5
_DATES = ("logical_date", "execution_date")  # which the function gets as its first argument


class ExternalDagLink(BaseOperatorLink):
    """To the run that is waited for, or the last of several. Until one exists, to its DAG."""

    name = "External DAG"

    def get_link(self, operator: Any, *, ti_key: TaskInstanceKey) -> str | None:
        if not isinstance(operator, ExternalTaskSensor):
            return page_of(operator.external_dag_id)
        if (run_id := operator._run_found) is None:  # it has not poked since it was deferred
            if operator.execution_date_fn:  # which may count its calls, or give other dates now
                return None
            question = operator._trigger(get_current_context())._question()
            run_id = _last_run_in(external_states.find([question])[0])
        return page_of(operator.external_dag_id, run_id)


class ExternalTaskSensor(DeferrableSensor):
    """Waits for another DAG's run, or some tasks or a group in it, to reach an allowed state.

    The run is the one with this run's logical date, less `execution_delta`; or the one, or all of
    those, whose dates `execution_date_fn` returns.
    """

    template_fields: Collection[str] = (
        "external_dag_id",
        "external_task_id",
        "external_task_ids",
        "external_task_group_id",
    )
    _fixed_fields = template_fields
    operator_extra_links: Collection[Any] = (ExternalDagLink(),)

    def __init__(
        self,
        *,
        external_dag_id: str,
        external_task_id: str | None = None,
        external_task_ids: Collection[str] | None = None,
        external_task_group_id: str | None = None,
        allowed_states: States = None,
        skipped_states: States = None,
        failed_states: States = None,
        execution_delta: timedelta | None = None,
        execution_date_fn: Callable[..., Any] | None = None,
        check_existence: bool = False,
        poll_interval: float | None = None,  # the older spelling of `poke_interval`
        **kwargs: Any,
    ) -> None:
        if poll_interval is not None:
            kwargs["poke_interval"] = poll_interval
        super().__init__(**kwargs)
        if sum(map(bool, (external_task_id, external_task_ids, external_task_group_id))) > 1:
            raise ValueError(
                f"Give sensor {self.task_id!r} only one of external_task_id, external_task_ids "
                "and external_task_group_id."
            )
        if execution_delta is not None and execution_date_fn is not None:
            raise ValueError(
                f"Give sensor {self.task_id!r} execution_delta or execution_date_fn, not both."
            )
        self.external_dag_id, self.external_task_id = external_dag_id, external_task_id
        self.external_task_ids = [external_task_id] if external_task_id else external_task_ids
        self.external_task_group_id = external_task_group_id
        self.allowed_states = self.__states(allowed_states) or ["success"]
        self.skipped_states = self.__states(skipped_states)
        self.failed_states = self.__states(failed_states)
        named = [*self.allowed_states, *self.skipped_states, *self.failed_states]
        if twice := [state for state in named if named.count(state) > 1]:
            raise exceptions.DuplicateStateError(
                f"Sensor {self.task_id!r} has {twice[0]!r} in two of allowed_states, "
                "skipped_states and failed_states. Keep it in one."
            )
        self.execution_delta, self.execution_date_fn = execution_delta, execution_date_fn
        self.check_existence = check_existence
        self._run_found: str | None = None  # empty if the last poke found none

    def poke(self, context: Context) -> bool:
        if self.check_existence:
            self._check_existence()
        trigger = self._trigger(context)
        (finding,) = external_states.find([trigger._question()])
        self.log.info("%s", self._describe(trigger, finding))
        if (run_id := _last_run_in(finding)) != self._run_found:
            self._run_found = run_id
            links.refresh()
        return self._accept(trigger._status_of(finding))

    def execute_complete(self, context: Context, event: Any = None) -> None:
        self._accept(event["status"])

    def _next_sign(self, context: Context) -> WorkflowTrigger | None:
        # The function may give other dates each time, so it has to be called for each poke.
        return None if self.execution_date_fn else self._trigger(context)

    def _trigger(self, context: Context) -> WorkflowTrigger:
        return WorkflowTrigger(
            self.external_dag_id,
            logical_dates=self._get_dttm_filter(context),
            external_task_ids=as_list(self.external_task_ids),
            external_task_group_id=self.external_task_group_id,
            failed_states=self.failed_states,
            skipped_states=self.skipped_states,
            allowed_states=self.allowed_states,
            poke_interval=self.poke_interval,
            asker=context["dag_run"].id,
        )

    def _get_dttm_filter(self, context: Context) -> list[datetime | str]:
        date = context.get("logical_date") or context["dag_run"].run_after
        if not (function := self.execution_date_fn):
            return [date - (self.execution_delta or timedelta())]
        # Airflow 1.10 gave the context to a second parameter, by position.
        second = shape_of(function).positional[1:2]
        args = [date, context] if second and second[0] == "context" else [date]
        others = {key: value for key, value in context.unevaluated().items() if key not in _DATES}
        dates = function(*args, **determine_kwargs(function, args, Context(others)))
        # As on Airflow, None names no run, so the sensor goes on waiting. No run has an empty id.
        return [_as_date(each) for each in (dates if isinstance(dates, list | tuple) else [dates])]

    def _accept(self, status: Status | None) -> bool:
        if status == "skipped" or (status == "failed" and self.soft_fail):
            raise AirflowSkipException(f"{self._awaited} reached one of the {status}_states.")
        if status == "failed":
            raise self._failure(f"{self._awaited} reached one of the failed_states.")
        return status == "success"

    @property
    def _failure(self) -> type[Exception]:
        if self.external_task_group_id:
            return exceptions.ExternalTaskGroupFailedError
        of_tasks = bool(self.external_task_ids)
        return exceptions.ExternalTaskFailedError if of_tasks else exceptions.ExternalDagFailedError

    @property
    def _awaited(self) -> str:
        part = self.external_task_group_id or ", ".join(as_list(self.external_task_ids))
        return f"{part} of DAG {self.external_dag_id}" if part else f"DAG {self.external_dag_id}"

    def _describe(self, trigger: WorkflowTrigger, finding: Finding) -> str:
        dates = ", ".join(str(date or None) for date in (trigger.logical_dates or ())[:_MOST_NAMED])
        states = ", ".join(sorted({str(row.state) for row in finding.rows})) or "nothing"
        found = f"Looking at {self._awaited} for {dates}: found {states}."
        if finding.is_whole:
            return found
        return (
            f"{found} Some run or task does not exist yet. If the two DAGs have different "
            "schedules, give execution_delta or execution_date_fn."
        )

    def _check_existence(self) -> None:
        if not (dag := ask(GetDag(dag_id=self.external_dag_id))):
            raise exceptions.ExternalDagNotFoundError(
                f"There is no DAG {self.external_dag_id!r}. See `tradewind dags list`."
            )
        tasks = {task.task_id for task in dag.spec.tasks}
        for name in set(as_list(self.external_task_ids)) - tasks:
            raise exceptions.ExternalTaskNotFoundError(
                f"DAG {self.external_dag_id!r} has no task {name!r}.{did_you_mean(name, tasks)}"
            )
        groups = {group for task in dag.spec.tasks for group in task.groups}
        if (name := self.external_task_group_id) and name not in groups:
            raise exceptions.ExternalTaskGroupNotFoundError(
                f"DAG {self.external_dag_id!r} has no group {name!r}.{did_you_mean(name, groups)}"
            )

    def __states(self, given: States) -> list[str | None]:
        of_tasks = self.external_task_ids or self.external_task_group_id
        known = [None, *TaskState] if of_tasks else list(RunState)
        states = list(dict.fromkeys([given] if isinstance(given, str) else given or ()))
        for state in states:
            if state not in known:
                raise ValueError(
                    f"Sensor {self.task_id!r} names {state!r}, which is not a state of a "
                    f"{'task' if of_tasks else 'run'}. Use: {', '.join(map(str, known))}."
                )
        return [state and str(state) for state in states]


class ExternalTaskMarker(EmptyOperator):
    """Names the task of another DAG that waits for this point."""

    template_fields: Collection[str] = ("external_dag_id", "external_task_id", "logical_date")

    def __init__(
        self,
        *,
        external_dag_id: str,
        external_task_id: str,
        logical_date: str | datetime | None = None,
        execution_date: str | datetime | None = None,  # the older spelling
        recursion_depth: int = 10,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if recursion_depth < 1:
            raise ValueError(f"recursion_depth of task {self.task_id!r} must be at least 1.")
        self.external_dag_id, self.external_task_id = external_dag_id, external_task_id
        date = logical_date or execution_date or "{{ dag_run.logical_date or '' }}"
        self.logical_date = date.isoformat() if isinstance(date, datetime) else date
        self.recursion_depth = recursion_depth


def _last_run_in(finding: Finding) -> str:
    return max((row.run_id for row in finding.rows), default="")


def _as_date(value: object) -> datetime | str:
    if value is None:
        return ""
    if not isinstance(value, datetime):
        raise TypeError(f"execution_date_fn must return datetimes, not {value!r}.")
    return value
