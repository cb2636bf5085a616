"""Calling the callbacks and the listeners of tasks and runs."""

import logging
import os
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

from tradewind.model.report import Report
from tradewind.model.states import CallbackKind, Outcome, TaskState
from tradewind.protocol.handoff import NetworkTimeouts
from tradewind.protocol.launch import Launch, Result
from tradewind.sdk import listeners, loose_ends, network, policies, tracebacks
from tradewind.sdk.arguments import as_list
from tradewind.sdk.context import Context, set_current_context
from tradewind.sdk.dag import DAG
from tradewind.sdk.exceptions import AirflowException
from tradewind.sdk.execution import guards, misses
from tradewind.sdk.execution.context import build_context, render_task
from tradewind.sdk.execution.dag_run import DagRun
from tradewind.sdk.execution.task_instance import TaskInstance
from tradewind.sdk.node import AbstractOperator
from tradewind.sdk.options import Callbacks
from tradewind.sdk.timezone import utcnow

log = logging.getLogger("airflow.task")

STATE_BEFORE = {
    CallbackKind.SUCCESS: TaskState.SUCCESS,
    CallbackKind.FAILURE: TaskState.FAILED,
    CallbackKind.RETRY: TaskState.UP_FOR_RETRY,
    CallbackKind.SKIPPED: TaskState.SKIPPED,
}
_TASK_HOOKS = {
    CallbackKind.SUCCESS: "on_task_instance_success",
    CallbackKind.FAILURE: "on_task_instance_failed",
    CallbackKind.RETRY: "on_task_instance_failed",
    CallbackKind.SKIPPED: "on_task_instance_skipped",
}
_RUN_HOOKS = {CallbackKind.SUCCESS: "on_dag_run_success", CallbackKind.FAILURE: "on_dag_run_failed"}


def call_each(name: str, callbacks: Callbacks, context: Context) -> str | None:
    """Call them all, whichever fail. Gives the first error."""
    errors = []
    with set_current_context(context):
        for callback in as_list(callbacks):
            try:
                with loose_ends.tied_up():
                    callback(context)
            except (Exception, SystemExit) as error:
                log.error("%s failed.\n%s", name, tracebacks.users_traceback(error))
                errors.append(tracebacks.summary(error))
    return errors[0] if errors else None


def kinds_of(owner: DAG | AbstractOperator) -> tuple[CallbackKind, ...]:
    """The changes of state, and misses, after which there is something to call."""
    kinds = tuple(kind for kind in STATE_BEFORE if _is_awaited(owner, kind))
    if isinstance(owner, DAG):
        return (*kinds, CallbackKind.SLA_MISS) if owner.sla_miss_callback else kinds
    return (*kinds, CallbackKind.STOP) if _stop_hook(owner) else kinds


def before_execute(context: Context) -> None:
    ti = context["ti"]
    os.environ.update(policies.context_variables(context))
    listeners.notify("on_task_instance_running", previous_state=TaskState.QUEUED, task_instance=ti)
    if callbacks := ti.task.on_execute_callback:
        call_each("on_execute_callback", callbacks, context)


def after_task(kind: CallbackKind, context: Context) -> Callable[[], str | None] | None:
    """What a task's own process is to call, once its result is safe."""
    ti = context["ti"]
    if not _is_awaited(ti.task, kind):
        return None
    ti.state, ti.end_date = STATE_BEFORE[kind], datetime.now(UTC)
    return partial(_announce, ti.task, kind, context)


def run_callback(dag: DAG, launch: Launch) -> Result:
    """Call a run's callbacks, or those of a task whose own process could not."""
    assert launch.callback
    try:
        if launch.misses:
            with loose_ends.tied_up():
                error = misses.announce(dag, launch)
        elif launch.callback is CallbackKind.STOP:
            error = _call_stop_hook(dag, launch)
        elif launch.of_run:
            error = _announce(dag, launch.callback, _context_of_run(dag, launch))
        else:
            task = dag.get_task(launch.task_id)
            error = _announce(task, launch.callback, context_of_task(dag, launch))
    except BaseException as raised:
        log.error("%s failed.\n%s", launch.callback, tracebacks.users_traceback(raised))
        error = tracebacks.summary(raised)
    return Result(Report(Outcome.FAILED if error else Outcome.SUCCESS, error))


def _stop_hook(task: AbstractOperator) -> Callable[..., str | None] | None:
    """It is the class's, since what a stopped task's arguments were made from may be gone."""
    return getattr(getattr(task, "operator_class", type(task)), "_after_stop", None)


def _call_stop_hook(dag: DAG, launch: Launch) -> str | None:
    ti = TaskInstance.of_launch(DagRun(launch.run, dag), launch)
    hook = _stop_hook(dag.get_task(launch.task_id))
    with set_current_context(context := build_context(dag, ti)):
        return hook(context, partial(render_task, dag, ti, context)) if hook else None


def _listener_hook(owner: DAG | AbstractOperator, kind: CallbackKind) -> str:
    return (_RUN_HOOKS if isinstance(owner, DAG) else _TASK_HOOKS).get(kind, "")


def _is_awaited(owner: DAG | AbstractOperator, kind: CallbackKind) -> bool:
    return bool(getattr(owner, kind, None)) or _listener_hook(owner, kind) in listeners.by_hook


def _announce(owner: DAG | AbstractOperator, kind: CallbackKind, context: Context) -> str | None:
    """Call the callbacks and then the listeners. Gives the first error."""
    timeouts = NetworkTimeouts() if isinstance(owner, DAG) else guards.network_timeouts(owner)
    with network.limit_task(timeouts):
        error = call_each(kind, getattr(owner, kind, None) or None, context)
    facts = context.unevaluated()
    if isinstance(owner, DAG):
        arguments = {"dag_run": facts["dag_run"], "msg": facts["reason"]}
    else:
        arguments = {"previous_state": TaskState.RUNNING, "task_instance": facts["ti"]}
        arguments["error"] = facts.get("exception")
    with set_current_context(context), network.limit_task(timeouts), loose_ends.tied_up():
        listeners_error = listeners.notify(_listener_hook(owner, kind), **arguments)
    return error or listeners_error


def _context_of_run(dag: DAG, launch: Launch) -> Context:
    run = DagRun(launch.run, dag)
    ti = (
        run.get_task_instance(launch.task_id, map_index=launch.map_index)
        if launch.task_id
        else None
    )
    context = build_context(dag, ti or TaskInstance.of_run(run, launch.task_id, launch.map_index))
    context["reason"] = launch.cause
    return context


def context_of_task(dag: DAG, launch: Launch) -> Context:
    assert launch.callback
    ti = TaskInstance.of_launch(DagRun(launch.run, dag), launch)
    ti.state, ti.end_date = STATE_BEFORE[launch.callback], utcnow()
    context = build_context(dag, ti)
    if launch.callback in (CallbackKind.FAILURE, CallbackKind.RETRY):
        context["exception"] = AirflowException(launch.cause or "The task was stopped.")
    return context
