"""The inside of an attempt's process. Run with `python -m` when it needs a new interpreter."""

import atexit
import logging
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import msgspec
from msgspec.structs import replace

from tradewind import loader
from tradewind.config import settings
from tradewind.loader import places
from tradewind.logs.format import log_to_stderr
from tradewind.model.report import MAX_ERROR_LENGTH, Report
from tradewind.model.secrets import known
from tradewind.model.states import AttemptKind, Outcome
from tradewind.model.text import storable
from tradewind.processes import fork_safety, nursery
from tradewind.processes.diagnosis import witness
from tradewind.processes.framing import Channel
from tradewind.processes.identity import Identity, login_name, machine
from tradewind.processes.orders import MARK
from tradewind.protocol.launch import Result
from tradewind.protocol.requests import SetDeadline
from tradewind.protocol.runtime import ask, use_runtime
from tradewind.sdk import ambient_secrets, execution, leftovers
from tradewind.worker import discretion, rehearsal, spool
from tradewind.worker.interruptions import InterruptibleRuntime
from tradewind.worker.messages import BeforeCallbacks, Finished, Start
from tradewind.worker.reuse import Slate

if TYPE_CHECKING:
    from tradewind.sdk.dag import DAG

Dags = dict[str, "DAG"]
Callbacks = Callable[[], str | None]

log = logging.getLogger("tradewind")
_STARTS = msgspec.msgpack.Decoder(Start)


def needs_new_interpreter() -> bool:
    return settings.IMPORT_PER_ATTEMPT.get() or sys.platform == "darwin"


def prepare() -> None:
    """All that can be done once, before forking."""
    nursery.prepare_output()
    log_to_stderr()
    ambient_secrets.learn()
    machine()
    login_name()
    witness.prepare()
    loader.prepare_process()


def run(channel: Channel, dags: Dags) -> NoReturn:
    code = 1
    try:
        # A spare does this while it waits.
        runtime = InterruptibleRuntime(channel)
        runtime.handle_signals()
        witness.start()
        fork_safety.reseed()
        atexit._clear()  # the template's handlers are not this process's to run
        code = _serve(channel, runtime, dags)
    except (OSError, EOFError) as error:
        log.error("This attempt's process cannot go on: %r", error)
    except BaseException:
        log.exception("This attempt's process cannot go on")
    finally:
        os._exit(code)


def _serve(channel: Channel, runtime: InterruptibleRuntime, dags: Dags) -> int:
    """Run one attempt or, if its DAG says so, one after another. Gives the exit code."""
    runner, slate = (Identity.own(), os.environ[MARK]), None
    if dags and not channel.has_news():
        rehearsal.in_spare()
    while True:
        try:
            start = channel.receive(_STARTS)
        except (EOFError, ConnectionError):  # it is not needed after all
            return 0
        spool.append(start.entry, runner)
        # The supervisor hangs up and then reads the spool; we write to it and then listen. So if
        # it has concluded that this attempt never started, we find that out here.
        if channel.is_abandoned():
            return 1
        if (dag := dags.get(start.launch.run.dag_id)) and dag.task_isolation == "reuse":
            slate = slate or Slate()
        with use_runtime(runtime):
            result = _attempt(runtime, start, dags)
        has_failed = result.report.has_failed
        is_reusable = slate is not None and not has_failed and slate.wipe()
        nursery.flush_output()
        channel.send(Finished(result, is_reusable))
        if not is_reusable:
            return int(has_failed)
        runtime.handle_signals()


def _attempt(runtime: InterruptibleRuntime, start: Start, dags: Dags) -> Result:
    pid, entry = os.getpid(), start.entry
    try:
        with runtime.exposed():
            result, callbacks = _execute(start, dags)
            result = discretion.concealed(result)
    except BaseException as error:
        log.error("%s", _summary(error))
        result, callbacks = Result(Report.failure(_summary(error))), None
    if os.getpid() != pid:  # user code forked, and let the fork return
        os._exit(0)
    runtime.forget_pending()
    _keep(entry, result)
    if callbacks and runtime.exchange(BeforeCallbacks(), bool):
        report = replace(
            result.report, callbacks_ran=True, callback_error=_call(runtime, callbacks)
        )
        _keep(entry, result := replace(result, report=report))
    if atexit._ncallbacks():
        leftovers.note("has registered an atexit handler")
        atexit._run_exitfuncs()
    return result


def _execute(start: Start, dags: Dags) -> tuple[Result, Callbacks | None]:
    launch = discretion.revealed(start.launch)
    dag_id = launch.run.dag_id
    if launch.kind is AttemptKind.CANARY:
        return Result(Report(Outcome.SUCCESS)), None
    if start.source is not None:
        places.enter(start.folder)
        dags = _import(Path(launch.fileloc), start.source, dag_id)
    if launch.kind is AttemptKind.CALLBACK:
        ask(SetDeadline(seconds=settings.CALLBACK_TIMEOUT.get()))
        return execution.run_callback(dags[dag_id], launch), None
    conclusion = execution.run_task(dags[dag_id], launch)
    return conclusion.result, conclusion.callbacks


def _import(path: Path, source: bytes, dag_id: str) -> Dags:
    timeout = settings.IMPORT_TIMEOUT.get()
    ask(SetDeadline(seconds=timeout if timeout > 0 else None))
    loaded = loader.load_file(path, source, only=dag_id)
    ask(SetDeadline(seconds=None))
    if dag_id not in loaded.dags:
        why = "; ".join(problem.summary() for problem in loaded.problems)
        raise ImportError(f"{path} did not define DAG {dag_id!r} this time. {why}")
    return loaded.dags


def _call(runtime: InterruptibleRuntime, callbacks: Callbacks) -> str | None:
    try:
        with runtime.exposed():
            failure = callbacks()
            return failure and known.hide(failure)
    except BaseException as error:
        return _summary(error)


def _keep(entry: str, result: Result) -> None:
    with suppress(OSError):  # the supervisor is told as well
        spool.append(entry, result)


def _summary(error: BaseException) -> str:
    return storable(known.hide(f"{type(error).__name__}: {error}"), MAX_ERROR_LENGTH)


if __name__ == "__main__":
    connection, mark = nursery.inherited()
    prepare()
    os.environ[MARK] = mark
    run(Channel(connection), {})
