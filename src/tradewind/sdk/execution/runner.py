"""One attempt at a task, from rendering its fields to its outcome."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from types import GeneratorType
from typing import Any, NamedTuple

from msgspec.structs import replace

from tradewind.config import settings
from tradewind.model.records import UNMAPPED
from tradewind.model.report import Report
from tradewind.model.spec import MAX_ID_LENGTH
from tradewind.model.states import CallbackKind, Outcome
from tradewind.model.text import storable
from tradewind.protocol.handoff import Handoff, NetworkTimeouts
from tradewind.protocol.launch import Launch, Result
from tradewind.protocol.notices import Rendered
from tradewind.protocol.requests import CleaningUp, SetDeadline
from tradewind.protocol.runtime import ask, tell
from tradewind.sdk import loose_ends, network, tracebacks, values, xcom_backends, xcoms
from tradewind.sdk.arguments import duration
from tradewind.sdk.context import set_current_context
from tradewind.sdk.dag import DAG
from tradewind.sdk.exceptions import (
    AirflowException,
    AirflowFailException,
    AirflowRescheduleException,
    AirflowSensorTimeout,
    AirflowSkipException,
    AirflowTaskTerminated,
    AirflowTaskTimeout,
    TaskDeferred,
)
from tradewind.sdk.execution import accounts, callbacks, guards, tracing, waits
from tradewind.sdk.execution.context import build_context, context_to_airflow_vars, render_task
from tradewind.sdk.execution.dag_run import DagRun
from tradewind.sdk.execution.links import Links
from tradewind.sdk.execution.task_instance import TaskInstance
from tradewind.sdk.operator import BaseOperator
from tradewind.sdk.pausing import TaskPaused
from tradewind.sdk.retry_policies import RetryAction, RetryDecision
from tradewind.sdk.timezone import plain_utc
from tradewind.sdk.xcom_arg import is_mappable

log = logging.getLogger("airflow.task")


class Conclusion(NamedTuple):
    result: Result
    # To be called once the result is safe. Gives the first error, if any callback fails.
    callbacks: Callable[[], str | None] | None


def run_task(dag: DAG, launch: Launch) -> Conclusion:
    if launch.traceparent:
        tracing.join(launch.traceparent)
    return _Attempt(dag, launch).run()


def rehearse(dag: DAG, launch: Launch) -> None:
    """Most of `run_task`, for a task that does nothing. No plugin or supervisor hears of it."""
    attempt = _Attempt(dag, launch)
    with set_current_context(attempt.context):
        task = attempt.render()
        context_to_airflow_vars(attempt.context, in_env_var_format=True)
        accounts.account_of(task, dag._max_rendered_field, {})
        attempt._execute(task)


def render_fields(dag: DAG, launch: Launch) -> dict[str, object]:
    """A task's templated fields as it would see them. Raises what rendering raises."""
    attempt = _Attempt(dag, launch)
    with set_current_context(attempt.context):
        task = attempt.render()
    return {name: getattr(task, name) for name in task.template_fields}


class _Attempt:
    def __init__(self, dag: DAG, launch: Launch) -> None:
        self.dag, self.launch = dag, launch
        self.ti = TaskInstance.of_launch(DagRun(launch.run, dag), launch)
        self.context = build_context(dag, self.ti)
        self.handoff = Handoff.decode(launch.handoff) if launch.handoff else None
        self.run_until = self.handoff.run_until_as_of(datetime.now(UTC)) if self.handoff else None
        self.rendered: BaseOperator | None = None
        self.executing: BaseOperator | None = None
        self.items: tuple[bytes, ...] = ()
        self.links = Links()

    def run(self) -> Conclusion:
        with set_current_context(self.context), ExitStack() as guarded:
            try:
                template = self.dag.get_task(self.launch.task_id)
                timeouts = guards.network_timeouts(template)
                guarded.enter_context(network.limit_task(timeouts))
                guards.announce_stall_rules(template)
                with loose_ends.tied_up():
                    result = self._try(timeouts)
            except BaseException as error:
                result = self._failure(error)
            if label := self._label():
                result = replace(result, report=replace(result.report, label=label))
            links = self.links.finish()
            account = accounts.account_of(self.rendered, self.dag._max_rendered_field, links)
            result = replace(result, account=account)
        return Conclusion(result, self._callbacks(result.report))

    def render(self) -> BaseOperator:
        self.rendered = render_task(self.dag, self.ti, self.context)
        return self.rendered

    def _try(self, timeouts: NetworkTimeouts) -> Result:
        try:
            map_length = self._perform(self.render())
        except AirflowSkipException as reason:
            log.info("The task skipped itself. %s", reason)
            return self._result(Outcome.SKIPPED)
        except (AirflowRescheduleException, TaskDeferred, TaskPaused) as wait:
            starts_afresh = getattr(self.executing, "_waits_off_the_clock", False)
            return waits.result_of(wait, None if starts_afresh else self.run_until, timeouts)
        emissions = self.context["outlet_events"].emissions(self.ti.task.outlets)
        if self.dag._clears_state:
            self.context["task_state_store"].clear()
        return self._result(Outcome.SUCCESS, map_length=map_length, emissions=emissions)

    def _result(self, outcome: Outcome, **details: Any) -> Result:
        skips = tuple(sorted(self.ti.skips))
        return Result(Report(outcome, skips=skips, **details), self.ti.returned, items=self.items)

    def _perform(self, task: BaseOperator) -> int | None:
        context = self.context
        os.environ.update(context_to_airflow_vars(context, in_env_var_format=True))
        task._prepare_attempt(context)
        is_heard = tell(Rendered(accounts.fields_of(task, self.dag._max_rendered_field)))
        self.links.begin(self.ti, is_heard=is_heard)
        if not (self.handoff and self.handoff.is_unseen):
            if task._pre_execute_hook:
                self._drained(task._pre_execute_hook(context))
            task.pre_execute(context)
            callbacks.before_execute(context)
        self.executing = task
        with self._deadline(task):
            value = self._execute(task)
        self.executing = None
        map_length = self._keep(task, value)
        task.post_execute(context, value)
        if task._post_execute_hook:
            self._drained(task._post_execute_hook(context, value))
        return map_length

    def _drained(self, value: Any) -> Any:
        is_generator = isinstance(value, GeneratorType)
        return self.context["outlet_events"].take_from(value) if is_generator else value

    @contextmanager
    def _deadline(self, task: BaseOperator) -> Iterator[None]:
        if task.execution_timeout is None:
            yield
            return
        now = datetime.now(UTC)
        self.run_until = self.run_until or plain_utc(now + task.execution_timeout)
        if self.run_until <= now:
            raise AirflowTaskTimeout(f"The execution_timeout of {task.execution_timeout} ran out.")
        ask(SetDeadline(seconds=(self.run_until - now).total_seconds()))
        try:
            yield
        finally:
            ask(SetDeadline(seconds=None))
        if datetime.now(UTC) > self.run_until:
            log.warning(
                "The task ran past its execution_timeout of %s, but caught AirflowTaskTimeout and "
                "returned, so it succeeds. Part of its work may have been cut short. Catch "
                "Exception instead of using a bare `except:`.",
                task.execution_timeout,
            )

    def _execute(self, task: BaseOperator) -> Any:
        try:
            if self.handoff:
                return self._drained(waits.resume(task, self.handoff, self.context))
            return self._drained(waits.begin(task, self.context))
        except SystemExit as exit:
            if exit.code or self.dag.airflow_rules == 3:
                raise
            return None

    def _keep(self, task: BaseOperator, value: Any) -> int | None:
        """Make XComs of the returned value. Gives what tasks mapped over it need to know."""
        value = value if task.do_xcom_push else None
        map_length, mapped = None, self.launch.map_index != UNMAPPED
        if task._is_mapped_over:
            map_length = int(value is not None) if mapped else _length_to_map(value)
        if value is not None:
            parts = _outputs(value) if task.multiple_outputs else {}
            self.ti.returned = {
                key: xcoms.pack(key, part, self.ti)
                for key, part in {**parts, xcoms.RETURN_KEY: value}.items()
            }
        if map_length and not mapped and not xcom_backends.current():
            self.items = values.split(self.ti.returned[xcoms.RETURN_KEY])
        return map_length

    def _failure(self, error: BaseException) -> Result:
        self.context["exception"] = error
        if isinstance(error, AirflowTaskTimeout | AirflowTaskTerminated):
            self._clean_up()
        log.error("The task failed.\n%s", tracebacks.users_traceback(error))
        if self.launch.use_pdb:
            import pdb

            pdb.post_mortem(error.__traceback__)
        decision = self._decide_on(error)
        final, delay = decision.action is RetryAction.FAIL, decision.retry_delay
        outcome = Outcome.FAILED_FOR_GOOD if final else Outcome.FAILED
        wake_at = None if delay is None else datetime.now(UTC) + duration("retry_delay", delay)
        return Result(Report(outcome, tracebacks.summary(error), wake_at=wake_at), self.ti.returned)

    def _decide_on(self, error: BaseException) -> RetryDecision:
        if isinstance(error, AirflowFailException | AirflowSensorTimeout):
            return RetryDecision.fail()
        if not (policy := getattr(self.ti.task, "retry_policy", None)):
            return RetryDecision.default()
        try:
            tries = {"try_number": self.ti.try_number, "max_tries": self.ti.max_tries}
            decision: RetryDecision = policy.evaluate(
                exception=error, context=self.context, **tries
            )
            log.info("The retry policy says: %s. %s", decision.action.value, decision.reason or "")
        except Exception as raised:
            log.error("The retry policy failed.\n%s", tracebacks.users_traceback(raised))
            return RetryDecision.default()
        return decision

    def _label(self) -> str | None:
        """Rendered last, as the task may add to the context what the template reads."""
        template = self.context.get("map_index_template")
        if template is None or self.launch.map_index == UNMAPPED:
            return None
        try:
            label = self.ti.task.render_template(template, self.context)
        except Exception as error:
            log.warning("map_index_template cannot be rendered: %s", tracebacks.summary(error))
            return None
        return storable(str(label), MAX_ID_LENGTH)

    def _clean_up(self) -> None:
        try:
            ask(CleaningUp())
            if self.executing:
                with loose_ends.tied_up():
                    self.executing.on_kill()
        except BaseException as error:
            log.error("on_kill failed.\n%s", tracebacks.users_traceback(error))

    def _callbacks(self, report: Report) -> Callable[[], str | None] | None:
        # Only the scheduler knows what a stopped task becomes, so it orders those callbacks.
        if isinstance(self.context.unevaluated().get("exception"), AirflowTaskTerminated):
            return None
        retrying = report.outcome is Outcome.FAILED and self.ti.is_eligible_to_retry()
        kind = CallbackKind.RETRY if retrying else _CALLBACK_OF.get(report.outcome)
        return callbacks.after_task(kind, self.context) if kind else None


_CALLBACK_OF = {
    Outcome.SUCCESS: CallbackKind.SUCCESS,
    Outcome.SKIPPED: CallbackKind.SKIPPED,
    Outcome.FAILED: CallbackKind.FAILURE,
    Outcome.FAILED_FOR_GOOD: CallbackKind.FAILURE,
}


def _outputs(value: Any) -> Mapping[str, Any]:
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise AirflowException(
            "With multiple_outputs, a task must return a dict whose keys are strings, "
            f"but this one returned a {type(value).__name__} that is not one."
        )
    return value


def _length_to_map(value: Any) -> int:
    if not is_mappable(value):
        got = "nothing" if value is None else f"a value of type {type(value).__name__}"
        raise AirflowException(
            f"Another task is mapped over this one, which left {got}. Return a list or a dict."
        )
    if len(value) > (limit := settings.MAX_MAP_LENGTH.get()):
        raise AirflowFailException(
            f"Another task is mapped over this one, which returned {len(value):,} items, and the "
            f"limit is {limit:,}. Return batches of items, or raise {settings.MAX_MAP_LENGTH}."
        )
    return len(value)
