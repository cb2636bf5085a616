"""Running a trigger: to its first event for a deferred task, and for ever for an asset."""

import asyncio
import inspect
import logging
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pkgutil import resolve_name
from typing import NoReturn

from msgspec.structs import replace

from tradewind.config import settings
from tradewind.model.assets import Emission, Watch
from tradewind.model.events import AddAssetEvent
from tradewind.model.report import Report
from tradewind.model.states import Outcome
from tradewind.protocol.handoff import Handoff
from tradewind.protocol.launch import Launch, Result
from tradewind.protocol.requests import Order
from tradewind.protocol.runtime import ask
from tradewind.sdk import network, tracebacks, values
from tradewind.sdk.assets import extra_as_json
from tradewind.sdk.exceptions import TaskDeferralError
from tradewind.sdk.execution.dag_run import DagRun
from tradewind.sdk.execution.task_instance import TaskInstance
from tradewind.sdk.triggers import BaseTaskEndEvent, BaseTrigger, TriggerEvent

# Cancel `run_trigger` with this message, and the trigger's `on_kill` is called.
TASK_STOPPED = "the task was stopped"

_PAUSE_BETWEEN_WATCHES = 1.0
_PAUSE_AFTER_FAILED_WATCH = 30.0

log = logging.getLogger("airflow.task")


async def run_trigger(launch: Launch) -> Result:
    """Wait for the first event. However the wait ends, the task resumes to deal with it."""
    assert launch.handoff
    handoff = Handoff.decode(launch.handoff)
    with network.limit_trigger(handoff.network):
        try:
            trigger = _build(handoff.trigger_class, handoff.trigger_kwargs)
            if not handoff.is_unseen:
                trigger.task_instance = TaskInstance.of_launch(DagRun(launch.run), launch)
        except BaseException as error:
            return triggered(_failed(handoff, error))
        return triggered(await _see_through(trigger, handoff))


def triggered(handoff: Handoff) -> Result:
    return Result(Report(Outcome.TRIGGERED), handoff=handoff.encode())


async def run_watcher(watch: Watch) -> NoReturn:
    while True:
        try:
            trigger = _build(watch.watcher.trigger_class, watch.watcher.trigger_kwargs)
            try:
                async with _events_of(trigger) as events:
                    async for event in events:
                        await _announce(watch, event)
            finally:
                await _call("cleanup", trigger)
        except asyncio.CancelledError:
            raise
        except BaseException as error:
            log.error(
                "The watcher failed, and will run again.\n%s", tracebacks.users_traceback(error)
            )
            await asyncio.sleep(_PAUSE_AFTER_FAILED_WATCH)
        await asyncio.sleep(_PAUSE_BETWEEN_WATCHES)


async def _see_through(trigger: BaseTrigger, handoff: Handoff) -> Handoff:
    # In a task of its own, so that one which swallows its cancellation can be left behind.
    waiting = asyncio.create_task(_first_event(trigger, handoff))
    deadline, is_stopped = handoff.deadline, False
    try:
        timeout = (deadline - datetime.now(UTC)).total_seconds() if deadline else None
        await asyncio.wait([waiting], timeout=timeout)
        return waiting.result() if waiting.done() else handoff.expired()
    except asyncio.CancelledError as cancellation:
        if waiting.cancelled():
            return handoff.failed("It raised CancelledError.")
        is_stopped = cancellation.args == (TASK_STOPPED,)
        raise
    finally:
        if waiting.cancel():
            await asyncio.wait([waiting], timeout=settings.STOP_GRACE.get())
        if is_stopped:
            await _call("on_kill", trigger)
        await _call("cleanup", trigger)


def _build(path: str, kwargs: bytes) -> BaseTrigger:
    try:
        trigger_class = resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise TaskDeferralError(
            f"The trigger {path} cannot be imported ({error}). Define it in a module of the DAGs "
            "or plugins folder, and return that path from serialize()."
        ) from None
    trigger: BaseTrigger = trigger_class(**values.decode(kwargs))
    return trigger


async def _first_event(trigger: BaseTrigger, handoff: Handoff) -> Handoff:
    try:
        async with _events_of(trigger) as events:
            async for event in events:
                if isinstance(event, BaseTaskEndEvent):
                    xcoms = values.encode(event.xcoms or {})
                    return replace(handoff, event=xcoms, ending=event.task_instance_state)
                if not hasattr(event, "payload"):
                    raise TaskDeferralError(
                        f"{type(trigger).__name__}.run() yielded a {type(event).__name__}. "
                        "Wrap it in a TriggerEvent."
                    )
                if handoff.is_unseen:
                    handoff = replace(handoff, wait_until=datetime.now(UTC))
                return replace(handoff, event=values.encode(event.payload))
        raise TaskDeferralError(f"{type(trigger).__name__}.run() ended without yielding an event.")
    except asyncio.CancelledError:
        raise
    except BaseException as error:
        return _failed(handoff, error)


@asynccontextmanager
async def _events_of(trigger: BaseTrigger) -> AsyncIterator[AsyncIterator[TriggerEvent]]:
    events = trigger.run()
    if not (inspect.iscoroutine(events) or hasattr(events, "__aiter__")):
        raise TaskDeferralError(f"Define {type(trigger).__name__}.run() with `async def`.")
    if inspect.iscoroutine(events):
        events.close()
        raise TaskDeferralError(f"{type(trigger).__name__}.run() must yield its event, not return.")
    try:
        yield events
    finally:
        if close := getattr(events, "aclose", None):
            await close()


async def _announce(watch: Watch, event: TriggerEvent) -> None:
    extra = {"from_trigger": True, "payload": event.payload}
    emission = Emission(watch.asset, extra_as_json(extra, "the watcher's event"))
    await asyncio.to_thread(ask, Order(command=AddAssetEvent(emission, key=uuid.uuid4().hex)))
    log.info("%s has been updated.", watch.asset.name)


def _failed(handoff: Handoff, error: BaseException) -> Handoff:
    log.error("The trigger failed.\n%s", tracebacks.users_traceback(error))
    return handoff.failed(tracebacks.summary(error))


async def _call(name: str, trigger: BaseTrigger) -> None:
    try:
        async with asyncio.timeout(settings.TRIGGER_ON_KILL_TIMEOUT.get()):
            await getattr(trigger, name)()
    except asyncio.CancelledError:
        raise
    except BaseException as error:
        log.warning("The trigger's %s failed.\n%s", name, tracebacks.users_traceback(error))
