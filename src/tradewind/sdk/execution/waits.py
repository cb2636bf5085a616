"""How an attempt ends if its task is to wait, and how the next attempt goes on from there."""

import logging
from datetime import datetime, timedelta
from typing import Any

from tradewind.model.report import Report
from tradewind.model.states import Outcome, TaskState
from tradewind.protocol.handoff import Handoff, NetworkTimeouts
from tradewind.protocol.launch import Result
from tradewind.sdk import values
from tradewind.sdk.arguments import duration
from tradewind.sdk.context import Context
from tradewind.sdk.exceptions import (
    AirflowFailException,
    AirflowRescheduleException,
    AirflowSkipException,
    AirflowTaskTimeout,
    TaskDeferralError,
    TaskDeferralTimeout,
    TaskDeferred,
)
from tradewind.sdk.operator import BaseOperator
from tradewind.sdk.pausing import TaskPaused
from tradewind.sdk.timezone import plain_utc, utcnow
from tradewind.sdk.triggers import BaseTrigger, StartTriggerArgs

Wait = AirflowRescheduleException | TaskDeferred | TaskPaused

log = logging.getLogger("airflow.task")


def result_of(wait: Wait, run_until: datetime | None, network: NetworkTimeouts) -> Result:
    """`run_until` is when the task's `execution_timeout` runs out."""
    if isinstance(wait, AirflowRescheduleException):
        return _rescheduled(plain_utc(wait.reschedule_date), None)
    if isinstance(wait, TaskPaused):
        trigger, until = wait.hint, wait.until
    else:
        trigger, until = wait.trigger, None if wait.timeout is None else _after(wait.timeout)
    trigger_class, trigger_kwargs = trigger.serialize() if trigger else ("", {})
    handoff = Handoff(
        trigger_class=trigger_class,
        trigger_kwargs=values.encode(trigger_kwargs),
        method_name=wait.method_name,
        method_kwargs=values.encode(wait.kwargs or {}),
        wait_until=until and plain_utc(until),
        run_until=run_until,
        is_unseen=isinstance(wait, TaskPaused),
        network=network,
    )
    if not trigger:
        assert handoff.deadline
        return _rescheduled(handoff.deadline, handoff.encode())
    log.info("The task gives up its slot, and waits for %s.", trigger_class)
    return Result(Report(Outcome.DEFERRED), handoff=handoff.encode())


def begin(task: BaseOperator, context: Context) -> Any:
    if task.start_from_trigger and (start := task.start_trigger_args):
        task.defer(
            trigger=_Described(start),
            method_name=start.next_method,
            kwargs=start.next_kwargs,
            timeout=start.timeout,
        )
    return task.execute(context=context)


def resume(task: BaseOperator, handoff: Handoff, context: Context) -> Any:
    kwargs = values.decode(handoff.method_kwargs)
    if handoff.error:
        failure = TaskDeferralError(f"The trigger {handoff.trigger_class} failed: {handoff.error}")
    elif handoff.is_unseen:
        return getattr(task, handoff.method_name)(context, **kwargs)
    elif handoff.ending:
        return _end_as_decided(handoff, context)
    elif handoff.event is not None:
        kwargs["event"] = values.decode(handoff.event)
        return task.resume_execution(handoff.method_name, kwargs, context)
    elif handoff.timed_out:
        failure = TaskDeferralTimeout(f"The trigger {handoff.trigger_class} did not fire in time.")
    else:
        raise AirflowTaskTimeout("The execution_timeout ran out while the task was deferred.")
    # Through the operator, so that a sensor can turn the failure into a skip.
    return task.resume_execution("_raise_deferral_error", {"error": failure}, context)


class _Described(BaseTrigger):
    def __init__(self, start: StartTriggerArgs) -> None:
        self._start = start

    def serialize(self) -> tuple[str, dict[str, Any]]:
        return self._start.trigger_cls, self._start.trigger_kwargs or {}


def _rescheduled(wake_at: datetime, handoff: bytes | None) -> Result:
    log.info("The task gives up its slot, and will go on at %s.", wake_at)
    report = Report(Outcome.RESCHEDULED, wake_at=wake_at, has_handoff=handoff is not None)
    return Result(report, handoff=handoff)


def _after(timeout: timedelta) -> datetime:
    return utcnow() + duration("The timeout of defer()", timeout)


def _end_as_decided(handoff: Handoff, context: Context) -> None:
    for key, value in values.decode(handoff.event or b"{}").items():
        context["ti"].xcom_push(key, value)
    if handoff.ending is not TaskState.SUCCESS:
        skips = handoff.ending is TaskState.SKIPPED
        ending = AirflowSkipException if skips else AirflowFailException
        raise ending(f"The trigger {handoff.trigger_class} ended it as {handoff.ending}.")
