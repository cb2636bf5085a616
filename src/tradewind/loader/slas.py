"""A DAG's SLAs and deadline alerts as plain data, or what is wrong with them."""

import inspect
from collections.abc import Iterator
from datetime import datetime, timedelta

from tradewind.config import settings
from tradewind.loader.checks import Rejected
from tradewind.model.spec import DeadlineSpec, Reference
from tradewind.sdk import deadlines
from tradewind.sdk.arguments import as_list, duration
from tradewind.sdk.dag import DAG
from tradewind.sdk.deadlines import AsyncCallback, BuiltInReference, DeadlineAlert, SyncCallback
from tradewind.sdk.node import AbstractOperator
from tradewind.sdk.timezone import convert_to_utc, plain_utc

_MOST_RUNS_TO_AVERAGE = 1000


def of_task(task: AbstractOperator) -> float | None:
    if task.sla is None:
        return None
    if not isinstance(task.sla, timedelta) or task.sla < timedelta(0):
        raise Rejected(
            f"The sla of task {task.task_id!r} is {task.sla!r}, but must be a timedelta that is "
            "not negative. Give the time that the task has, such as sla=timedelta(hours=1).",
            task._line,
        )
    return duration("sla", task.sla).total_seconds()


def of_dag(dag: DAG) -> tuple[DeadlineSpec, ...]:
    alerts = as_list(dag.deadline or None)
    for alert in alerts:
        if fault := _fault_of(alert):
            raise Rejected(f"A deadline of DAG {dag.dag_id!r} {fault}", dag._line)
    return tuple(
        DeadlineSpec(
            subject,
            alert.reference.kind,
            duration("interval", alert.interval).total_seconds(),
            alert.reference.moment and plain_utc(convert_to_utc(alert.reference.moment)),
            alert.reference.max_runs,
            alert.reference.min_runs,
        )
        for subject, alert in deadlines.by_subject(alerts).items()
    )


def warnings_for(dag: DAG) -> Iterator[str]:
    has_sla = any(task.sla is not None for task in dag.tasks)
    if has_sla and not settings.CHECK_SLAS.get():
        yield f"sla has no effect, because {settings.CHECK_SLAS} is off. Turn that on."
    if dag.sla_miss_callback and not has_sla:
        yield "sla_miss_callback is never called, because no task has an sla. Give one an sla."
    if any(getattr(alert.callback, "executor", None) for alert in as_list(dag.deadline or None)):
        yield (
            "The executor of a SyncCallback is not supported, and has no effect: every callback "
            "runs in a process of the worker. Remove the argument."
        )


def _fault_of(alert: object) -> str | None:
    if not isinstance(alert, DeadlineAlert):
        return f"is {alert!r}. Give a DeadlineAlert, or a list of them."
    if not isinstance(alert.interval, timedelta):
        return f"has the interval {alert.interval!r}. Give a timedelta."
    return _fault_of_reference(alert.reference) or _fault_of_callback(alert.callback)


def _fault_of_reference(reference: object) -> str | None:
    if not isinstance(reference, BuiltInReference):
        return (
            f"has the reference {reference!r}, and custom references are not supported. "
            f"Use one of DeadlineReference's {', '.join(Reference)}."
        )
    if reference.kind is Reference.FIXED and not isinstance(reference.moment, datetime):
        return f"has FIXED_DATETIME({reference.moment!r}). Give a datetime."
    least, most = reference.min_runs, reference.max_runs
    is_whole = isinstance(least, int) and isinstance(most, int)
    if reference.kind is Reference.AVERAGE_RUNTIME and not (
        is_whole and 1 <= least <= most <= _MOST_RUNS_TO_AVERAGE
    ):
        return (
            f"has AVERAGE_RUNTIME(max_runs={most!r}, min_runs={least!r}). Give whole numbers with "
            f"1 <= min_runs <= max_runs <= {_MOST_RUNS_TO_AVERAGE}."
        )
    return None


def _fault_of_callback(callback: object) -> str | None:
    if not isinstance(callback, AsyncCallback | SyncCallback):
        return f"has the callback {callback!r}. Wrap it in SyncCallback or AsyncCallback."
    target, kwargs = callback.callback_callable, callback.kwargs or {}
    if not isinstance(kwargs, dict) or "context" in kwargs:
        return "has kwargs that are not a dict, or that hold the reserved 'context'. Change them."
    if isinstance(target, str):  # not imported here: it may be installed only on the workers
        parts = target.strip().split(".")
        if len(parts) < 2 or not all(map(str.isidentifier, parts)):
            return f"names the callback {target!r}. Give a dotted path, as in 'paging.call_oncall'."
    elif not callable(target):
        return f"has {target!r} as its callback. Give a function, without parentheses."
    elif isinstance(callback, AsyncCallback) and not (
        inspect.iscoroutinefunction(target) or hasattr(target, "__await__")
    ):
        return "has an AsyncCallback of a function that is not `async`. Use SyncCallback."
    return None
