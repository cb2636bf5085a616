"""Calling `sla_miss_callback` and the callbacks of deadline alerts, with Airflow's arguments."""

import inspect
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pkgutil import resolve_name
from typing import Any

from tradewind.model.slas import NO_RUN
from tradewind.model.states import CallbackKind, TaskState
from tradewind.protocol.handoff import NetworkTimeouts
from tradewind.protocol.launch import Launch
from tradewind.sdk import deadlines, network, tracebacks
from tradewind.sdk.arguments import as_list
from tradewind.sdk.context import Context
from tradewind.sdk.dag import DAG
from tradewind.sdk.execution.dag_run import DagRun
from tradewind.sdk.execution.unstored import UnstoredRun
from tradewind.sdk.notifier import BaseNotifier
from tradewind.sdk.timezone import convert_to_utc

log = logging.getLogger("airflow.task")

_DATES = (
    "logical_date", "queued_at", "start_date", "end_date", "data_interval_start",
    "data_interval_end", "run_after",
)  # fmt: skip
_NOT_KEPT = (
    "last_scheduling_decision", "note", "partition_key", "partition_date",
)  # fmt: skip


@dataclass(repr=False)
class SlaMiss:
    task_id: str
    dag_id: str
    execution_date: datetime
    timestamp: datetime | None = None
    description: str | None = None
    email_sent: bool = False
    notification_sent: bool = False

    def __repr__(self) -> str:
        return repr((self.dag_id, self.task_id, self.execution_date.isoformat()))


def announce(dag: DAG, launch: Launch) -> str | None:
    """Call them all, whichever fail. Gives the first error."""
    run = (UnstoredRun if launch.run.id == NO_RUN else DagRun)(launch.run, dag)
    is_of_tasks = launch.callback is CallbackKind.SLA_MISS
    calls = (_of_tasks if is_of_tasks else _of_deadline)(dag, run, launch)
    if not calls:
        raise LookupError(f"DAG {dag.dag_id!r} no longer has the {launch.callback} that was due.")
    log.info("Calling the %s. %s", launch.callback, launch.misses[0].cause)
    errors = []
    with network.limit_task(NetworkTimeouts()):
        for call in calls:
            try:
                call()
            except (Exception, SystemExit) as error:
                log.error("%s failed.\n%s", launch.callback, tracebacks.users_traceback(error))
                errors.append(tracebacks.summary(error))
    return errors[0] if errors else None


def _of_tasks(dag: DAG, run: DagRun, launch: Launch) -> list[Callable[[], object]]:
    date = run.logical_date or run.run_after
    assert date
    slas = [
        SlaMiss(miss.subject, dag.dag_id, date, convert_to_utc(miss.at), miss.cause)
        for miss in launch.misses
    ]
    done = TaskState.SUCCESS, TaskState.SKIPPED
    blocking = [ti for ti in run.get_task_instances() if ti.task and ti.state not in done]
    task_list, blocking_list = (
        "\n".join(f"{each.task_id} on {date.isoformat()}" for each in listed)
        for listed in (slas, blocking)
    )
    arguments = dag, task_list, blocking_list, slas, blocking
    return [partial(callback, *arguments) for callback in as_list(dag.sla_miss_callback or None)]


def _of_deadline(dag: DAG, run: DagRun, launch: Launch) -> list[Callable[[], object]]:
    from uuid import NAMESPACE_OID, uuid5

    (miss,) = launch.misses
    if not (alert := deadlines.by_subject(as_list(dag.deadline or None)).get(miss.subject)):
        return []
    name = uuid5(NAMESPACE_OID, repr((miss.dag_id, miss.run_id, miss.subject)))
    deadline = {"id": str(name), "deadline_time": convert_to_utc(miss.deadline)}
    context = {"dag_run": _as_json(dag, run), "deadline": deadline}
    return [partial(_call, dag, alert.callback, context)]


def _as_json(dag: DAG, run: DagRun) -> dict[str, object]:
    """As Airflow's REST API shows a run."""
    dates = {name: getattr(run, name) for name in _DATES}
    took = run.start_date and run.end_date and (run.end_date - run.start_date).total_seconds()
    return {
        "dag_run_id": run.run_id,
        "dag_id": run.dag_id,
        **{name: at and at.isoformat().replace("+00:00", "Z") for name, at in dates.items()},
        "duration": took,
        "run_type": run.run_type.value,
        "state": run.state.value,
        "conf": run.conf,
        "dag_display_name": dag.dag_display_name,
        "dag_versions": [],
        "triggered_by": run.triggered_by and run.triggered_by.value,
        "triggering_user_name": run.triggering_user_name,
        "bundle_version": run.bundle_version,
        **dict.fromkeys(_NOT_KEPT),
    }


def _call(dag: DAG, callback: deadlines.Callback, context: dict[str, Any]) -> None:
    target, is_async = callback.callback_callable, isinstance(callback, deadlines.AsyncCallback)
    function = resolve_name(target.strip()) if isinstance(target, str) else target
    result = function
    if not isinstance(function, BaseNotifier):
        result = function(**(callback.kwargs or {}), **_if_wanted(function, context))
    if isinstance(result, BaseNotifier):
        result.context, result._dag = Context(context), dag
        result = result if is_async else result(result.context)
    elif isinstance(function, type) and callable(result) and not is_async:
        wanted = _if_wanted(result, context)
        is_positional = not wanted and inspect.signature(result).parameters
        result = result(context) if is_positional else result(**wanted)
    if inspect.isawaitable(result):
        import asyncio  # which few processes need

        asyncio.run(_awaited(result))


async def _awaited(result: Awaitable[object]) -> None:
    await result


def _if_wanted(function: Callable[..., object], context: dict[str, Any]) -> dict[str, object]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # as for much that is written in C
        return {}
    is_wanted = any(p.name == "context" or p.kind is p.VAR_KEYWORD for p in parameters)
    return {"context": context} if is_wanted else {}
