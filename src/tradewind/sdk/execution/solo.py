"""One try of one task, through any waits, with no scheduler: `tasks test` and `ti.run()`."""

import asyncio
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from msgspec.structs import replace

from tradewind.model.states import AttemptKind, Outcome, TaskState
from tradewind.protocol.launch import Launch
from tradewind.protocol.requests import SetXCom
from tradewind.protocol.runtime import ask
from tradewind.sdk import plugins
from tradewind.sdk.context import Context
from tradewind.sdk.dag import DAG
from tradewind.sdk.execution.runner import Conclusion, _Attempt
from tradewind.sdk.execution.task_instance import TaskInstance
from tradewind.sdk.execution.triggers import run_trigger

_STATE_AFTER = {Outcome.SUCCESS: TaskState.SUCCESS, Outcome.SKIPPED: TaskState.SKIPPED}


def see_through(dag: DAG, launch: Launch) -> tuple[Conclusion, Context]:
    while True:
        attempt = _Attempt(dag, launch)
        conclusion = attempt.run()
        result = conclusion.result
        if result.report.outcome is Outcome.DEFERRED:
            wait = replace(launch, kind=AttemptKind.TRIGGER, handoff=result.handoff)
            launch = replace(launch, handoff=asyncio.run(run_trigger(wait)).handoff)
        elif wake_at := result.report.wake_at:
            time.sleep(max((wake_at - datetime.now(UTC)).total_seconds(), 0))
            launch = replace(launch, handoff=result.handoff, reschedules=launch.reschedules + 1)
        else:
            return conclusion, attempt.context


def run(ti: TaskInstance, *, test_mode: bool) -> None:
    """Leaves the outcome in `ti`, and raises what the task raised."""
    plugins.ensure_loaded()
    dag = ti.task.dag
    ti.try_number, ti.start_date = ti.try_number + 1, datetime.now(UTC)
    launch = Launch(
        attempt=0,
        fileloc=dag.fileloc,
        run=ti.dag_run._record,
        task_id=ti.task_id,
        map_index=ti.map_index,
        try_number=ti.try_number,
        max_tries=ti.max_tries,
        start_date=ti.start_date,
        test_mode=test_mode,
    )
    with own_environment():
        (result, callbacks), context = see_through(dag, launch)
        whose = {name: getattr(ti, name) for name in ("dag_id", "run_id", "task_id", "map_index")}
        for key, value in result.xcoms.items():
            ask(SetXCom(**whose, key=key, value=value))
        if callbacks:
            callbacks()
    outcome = result.report.outcome
    may_retry = outcome is Outcome.FAILED and ti.is_eligible_to_retry()
    ti.state = _STATE_AFTER.get(outcome, TaskState.UP_FOR_RETRY if may_retry else TaskState.FAILED)
    ti.task, ti.end_date = context["task"], datetime.now(UTC)
    for other in ti.dag_run.get_task_instances():
        if other.task_id in result.report.skips:
            other.state = TaskState.SKIPPED
    if result.report.has_failed:
        raise context["exception"]


@contextmanager
def own_environment() -> Iterator[None]:
    """Undo what is done to `os.environ`, as the end of a task's own process would."""
    before = dict(os.environ)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before.items() - os.environ.items())
