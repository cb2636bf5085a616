"""The supervisor, which runs whatever its ledger claims."""

import asyncio
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tradewind.config import settings
from tradewind.logs import journal, paths
from tradewind.logs.writer import LogWriter
from tradewind.model.report import Report
from tradewind.model.states import AttemptKind
from tradewind.processes.pacer import Pacer
from tradewind.protocol.launch import Launch
from tradewind.protocol.notices import StallRules
from tradewind.sdk import ambient_secrets
from tradewind.worker import inquiries
from tradewind.worker.finding import Finder
from tradewind.worker.ledger import Errands, Ledger
from tradewind.worker.lookups import Lookups
from tradewind.worker.spool import Spool
from tradewind.worker.supervision import Supervision, Workshop
from tradewind.worker.templates import Templates

KINDS = frozenset(AttemptKind) - {AttemptKind.TRIGGER}

_LOOKUP_THREADS = 4
_BEGINNING = 0.03  # seconds, in which an attempt is taken to be all CPU

log = logging.getLogger(__name__)


def log_of(launch: Launch) -> Path:
    return _subject_of(launch).path


def pen_of(launch: Launch) -> journal.Pen | None:
    """Nothing that `dags test` runs is shipped."""
    return None if launch.is_trial else journal.pen_for(_subject_of(launch), launch.attempt)


def _subject_of(launch: Launch) -> paths.Subject:
    run = launch.run.dag_id, launch.run.run_id
    if launch.of_run:
        return paths.Subject(*run)
    return paths.Subject(*run, launch.task_id, launch.map_index, launch.try_number)


class Worker:
    why_shut_down = "It was stopped because the worker shut down."

    def __init__(self, spool: Spool, ledger: Ledger, lookups: Lookups, find: Finder) -> None:
        self._loop = asyncio.get_running_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(_LOOKUP_THREADS))
        ambient_secrets.learn()
        templates = Templates(spool.scope, lookups, find)
        rules = StallRules(settings.TASK_STALL_TIMEOUT.get(), settings.KILL_ON_STALL.get())
        self._ledger = ledger
        patience = 3 * settings.STALL_TIMEOUT.get()
        # More beginnings than cores would end no sooner, and keep the scheduler waiting for one.
        # The extra one is for an attempt that waits for this process.
        pacer = Pacer((os.cpu_count() or 1) + 1, _BEGINNING)
        self._workshop = Workshop(
            spool, templates, lookups, rules, ledger.add_account, patience, pacer
        )
        self._watched: dict[int, Supervision] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_stopping = False
        self._crash: asyncio.Future[None] = self._loop.create_future()

    async def serve(self, stop: asyncio.Event) -> None:
        """Raises if any part fails. The next worker then recovers, as it would from a kill."""
        ledger = asyncio.create_task(self._ledger.serve(self._deliver))
        stopping = asyncio.create_task(stop.wait())
        worker, lookups = self._workshop.spool.worker_id(), self._workshop.lookups
        answering = asyncio.create_task(inquiries.serve(lookups, worker, self._watched))
        try:
            ends: list[asyncio.Future[Any]] = [ledger, self._crash, stopping]
            done, _ = await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
            for future in done:
                future.result()
            await self._wind_down(ledger)
        finally:
            stopping.cancel()
            answering.cancel()
            self._workshop.templates.close()

    def stop_attempts(self, why: str) -> None:
        for supervision in self._watched.values():
            supervision.stop(why)

    async def _wind_down(self, ledger: "asyncio.Task[None]") -> None:
        self._ledger.stop_claiming()
        self._is_stopping = True
        if any(each.launch.kind is not AttemptKind.CANARY for each in self._watched.values()):
            drain = settings.DRAIN_TIME.get()
            log.info("Giving %d running attempts up to %g s to end.", len(self._tasks), drain)
            await asyncio.wait(self._tasks, timeout=drain)
        self.stop_attempts(self.why_shut_down)
        while self._tasks:
            await asyncio.wait(self._tasks)
        await self._ledger.finish(ledger)

    def _deliver(self, errands: Errands) -> None:
        self._loop.call_soon_threadsafe(self._take, errands)

    def _take(self, errands: Errands) -> None:
        for launch in errands.launches:
            supervision = Supervision(self._workshop, launch, self._open_log(launch))
            if self._is_stopping:
                supervision.stop(self.why_shut_down)
            self._watched[launch.attempt] = supervision
            task = asyncio.create_task(self._see_through(supervision))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        for attempt in (*errands.stops, *errands.disowned):
            if attempt in self._watched:
                self._watched[attempt].stop(errands.why)

    def _open_log(self, launch: Launch) -> LogWriter:
        if launch.kind is AttemptKind.CANARY:
            return LogWriter(paths.of_canary(), afresh=True)
        return LogWriter(log_of(launch), pen=pen_of(launch))

    async def _see_through(self, supervision: Supervision) -> None:
        launch = supervision.launch
        try:
            result = await supervision.run()
            self._ledger.add(launch.attempt, result)
            if not launch.is_trial:  # which ends with a summary
                _log_failed_callback(launch, result.report)
        except Exception as error:
            if not self._crash.done():
                self._crash.set_exception(error)
        finally:
            del self._watched[launch.attempt]


def _log_failed_callback(launch: Launch, report: Report) -> None:
    """Callbacks raise the alarm, so nothing else will tell anyone that one has failed."""
    is_callback = launch.kind is AttemptKind.CALLBACK
    if error := report.callback_error or (is_callback and report.error):
        owner = launch.run.dag_id + ("" if launch.of_run else f".{launch.task_id}")
        log.error("A callback of %s failed in run %s: %s", owner, launch.run.run_id, error)
