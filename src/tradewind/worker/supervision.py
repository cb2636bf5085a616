"""Watching one attempt from outside: its requests, its deadlines, its log and its end."""

import asyncio
import logging
import signal
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, get_args

from msgspec.structs import replace

from tradewind.config import settings
from tradewind.logs.writer import LogWriter
from tradewind.model.report import MAX_ERROR_LENGTH, Report
from tradewind.model.secrets import MaskedStream, Secrets
from tradewind.model.states import AttemptKind, Outcome
from tradewind.model.text import storable
from tradewind.processes.diagnosis.report import Diagnosis
from tradewind.processes.exits import ORPHANED, describe_exit
from tradewind.processes.forker import Child
from tradewind.processes.pacer import Leave, Pacer
from tradewind.protocol import wire
from tradewind.protocol.launch import Launch, Result
from tradewind.protocol.notices import Notice, Resting, StallRules
from tradewind.protocol.requests import CleaningUp, Mask, Request, SetDeadline
from tradewind.worker import remains
from tradewind.worker.accounts import Keeper, RunningAccount
from tradewind.worker.finding import CannotImport
from tradewind.worker.lookups import Lookups
from tradewind.worker.messages import STOP_SIGNAL, TIMEOUT_SIGNAL, BeforeCallbacks, Finished, Start
from tradewind.worker.spares import Spares
from tradewind.worker.spool import Entry, Spool
from tradewind.worker.stalls import StallWatch
from tradewind.worker.templates import Templates

_PAUSE_AFTER_FALSE_START = 1.0
_FROM_ATTEMPT = wire.requests_or(BeforeCallbacks, Finished, *get_args(Notice))

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Workshop:
    """What all of a worker's attempts share."""

    spool: Spool
    templates: Templates
    lookups: Lookups
    stall_rules: StallRules
    keep_account: Keeper
    time_to_begin: float
    pacer: Pacer  # of beginnings


class Supervision:
    def __init__(self, workshop: Workshop, launch: Launch, its_log: LogWriter) -> None:
        self.launch = launch
        self._workshop, self._log = workshop, its_log
        self._loop = asyncio.get_running_loop()
        self._child: Child | None = None
        self._spares: Spares | None = None  # from which it was taken
        self._leave_pacer: Leave = lambda: None
        self._secrets = Secrets()
        self._account: RunningAccount | None = None  # of a task, once it is forked
        self._waiting: asyncio.Timeout | None = None
        self._timer: asyncio.TimerHandle | asyncio.Task[None] | None = None
        self._stopped_because: str | None = None
        self._killed_because: str | None = None
        self._is_in_callbacks = self._is_ending = self._is_reusable = self._was_signalled = False
        self._stalls = StallWatch(
            workshop.spool, launch.attempt, workshop.stall_rules, self._on_stall, self._on_recovery
        )

    async def run(self) -> Result:
        try:
            child = await self._start()
        except CannotImport as error:
            return self._fail(str(error))
        except Exception as error:
            return await self._false_start(str(error))
        try:
            if self.launch.kind is not AttemptKind.CANARY:
                self._stalls.start()
            if self.launch.kind is AttemptKind.TASK:
                workshop, attempt = self._workshop, self.launch.attempt
                self._account = RunningAccount(
                    workshop.spool, attempt, self._secrets, workshop.keep_account
                )
            result = await self._watch(child)
        finally:
            if self._account:
                self._account.close()
            self._stalls.close()
            self._set_timer(None, self._time_out)
            self._let_go(child)
            self._leave_pacer()
        if self._account and not result.account:
            return replace(result, account=self._account.current())
        return result

    def stop(self, why: str) -> None:
        if self._stopped_because:
            return
        self._stopped_because = why
        if self._child:
            self._log.note(logging.WARNING, why)
            self._interrupt(STOP_SIGNAL, why)
        elif self._waiting:
            self._waiting.reschedule(0)

    async def diagnose(self) -> Diagnosis:
        return await self._stalls.diagnose()

    async def _start(self) -> Child:
        try:
            async with asyncio.timeout(0 if self._stopped_because else None) as self._waiting:
                self._leave_pacer = await self._workshop.pacer.enter(self.launch.run.id)
                origin = await self._workshop.templates.origin_of(self.launch, self._log.note)
        finally:
            self._waiting = None
        if self._stopped_because:
            raise TimeoutError
        self._spares = origin.spares
        self._child, self._secrets = origin.spares.take(self.launch.run.dag_id, origin.secrets)
        self._output = MaskedStream(self._secrets, self._log.write)
        self._child.send_output_to(self._output.write)
        self._set_timer(self._workshop.time_to_begin, self._demand_start)
        launch = replace(self.launch, fileloc=origin.path)
        entry = self._workshop.spool.path_of(launch.attempt)
        await self._child.send(Start(launch, entry, origin.source, origin.folder))
        # A spare saves a wait, and no work. Nor is it worth much to one that must import its file.
        if origin.path and not origin.source and not self._workshop.pacer.is_crowded:
            origin.spares.replenish()
        return self._child

    def _let_go(self, child: Child) -> None:
        # A signal that is still on its way would strike the next attempt.
        if self._spares and self._is_reusable and not self._was_signalled:
            self._output.write(b"")
            self._spares.put_back(self.launch.run.dag_id, child, self._secrets)
        else:
            child.close()

    async def _watch(self, child: Child) -> Result:
        result = await self._converse(child)
        if result is None or result.report.has_failed:
            code = await child.exit_code
            child.drain_output()
            return await self._conclude(result, code)
        child.drain_output()
        return result

    async def _converse(self, child: Child) -> Result | None:
        try:
            while message := await child.receive(_FROM_ATTEMPT):
                if isinstance(message, Finished):
                    self._is_reusable = message.is_reusable
                    return message.result
                if isinstance(message, Notice):
                    self._take(message)
                else:
                    await child.send(await self._answer(message))
        except Exception as error:
            self._kill(f"It was killed, as it sent a message that cannot be answered: {error}")
        return None

    def _take(self, notice: Notice) -> None:
        if isinstance(notice, Resting | StallRules):
            self._stalls.take(notice)
        elif self._account:
            self._account.take(notice)

    async def _answer(self, message: Request[Any] | BeforeCallbacks) -> wire.Answer:
        match message:
            case SetDeadline(seconds=seconds):
                if not self._stopped_because:
                    self._set_timer(seconds, self._time_out)
            case Mask():
                self._secrets.add(message.texts)
                if self._account:
                    self._account.mask_again()
            case CleaningUp():
                self._is_ending = True
                why = f"Cleaning up took longer than {settings.CLEANUP_TIME} allows."
                self._set_timer(settings.CLEANUP_TIME.get(), self._kill, why)
            case BeforeCallbacks():
                # A stopped task's state is not its own to decide, so neither are its callbacks.
                if not self._stopped_because:
                    self._is_in_callbacks = True
                    self._set_timer(settings.CALLBACK_TIMEOUT.get(), self._time_out)
                return wire.answered(self._is_in_callbacks)
            case _:
                with self._stalls.excused():
                    return await self._look_up(message)
        return wire.answered()

    async def _look_up(self, request: Request[Any]) -> wire.Answer:
        """Its process may die while this waits for the database, and must be missed at once."""
        assert self._child
        lookup = asyncio.create_task(self._workshop.lookups.answer(request, self.launch.attempt))
        ends: list[asyncio.Future[Any]] = [lookup, self._child.exit_code]
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        return wire.answered() if lookup.cancel() else lookup.result()

    async def _conclude(self, said: Result | None, code: int) -> Result:
        """The result of an attempt that has failed, or has died without a word."""
        assert self._child
        self._child.hang_up()
        spool, launch = self._workshop.spool, self.launch
        death = self._killed_because or f"Its process {describe_exit(code)}."
        if code == ORPHANED:
            lost = spool, launch.attempt, launch.kind, death
            result = await asyncio.to_thread(remains.of_lost_attempt, *lost)
            if result.report.outcome is Outcome.NOT_STARTED:
                return await self._false_start(death)
        else:
            entry = Entry(result=said) if said else spool.read(launch.attempt)
            if not entry.result and not entry.process:
                if not self._stopped_because:
                    self._workshop.templates.distrust(self._child.forker)
                return await self._false_start(death)
            result = entry.result or Result(Report.failure(death))
        if said is None:
            self._log.note(logging.ERROR, death)
        if self._is_in_callbacks and not result.report.callbacks_ran:
            return remains.with_failed_callbacks(result, death)
        if self._stopped_because and result.report.has_failed and not self._is_in_callbacks:
            if launch.kind is not AttemptKind.TASK:
                return remains.NOT_STARTED
            return replace(result, report=replace(result.report, error=self._stopped_because))
        return result

    async def _false_start(self, why: str) -> Result:
        if not self._stopped_because:
            name = f"{self.launch.run.dag_id}.{self.launch.task_id}"
            log.error("Could not start %s, and will try again: %s", name, why)
            self._log.note(logging.ERROR, f"Could not start, and will try again: {why}")
            await asyncio.sleep(_PAUSE_AFTER_FALSE_START)
        return remains.not_started(self._stopped_because or why)

    def _fail(self, why: str) -> Result:
        self._log.note(logging.ERROR, why)
        return Result(Report.failure(why))

    def _demand_start(self) -> None:
        has_begun = self._workshop.spool.read(self.launch.attempt).process
        if not has_begun or self.launch.kind is AttemptKind.CANARY:
            self._kill("Its process was killed, as it hung before it began.")

    def _time_out(self) -> None:
        # In the timer's place, so that a deadline which is lifted meanwhile interrupts nothing.
        self._timer = asyncio.create_task(self._diagnose_and_interrupt())

    async def _diagnose_and_interrupt(self) -> None:
        """In that order, as the interruption unwinds the stack and closes the sockets."""
        self._log.note(logging.ERROR, f"Timed out: {await self.diagnose()}")
        self._timer = None
        self._interrupt(TIMEOUT_SIGNAL, "It ran out of time.")

    def _on_stall(self, diagnosis: Diagnosis, since: datetime) -> None:
        diagnosis = Diagnosis(*map(self._secrets.hide, diagnosis))
        self._log.note(logging.WARNING, f"Stalled: {diagnosis}")
        if self._account:
            self._account.set_stall(diagnosis, since)
        # Callbacks and cleaning up have deadlines of their own.
        is_task = self.launch.kind is AttemptKind.TASK and not self._is_in_callbacks
        if self._stalls.kills and is_task and not self._is_ending:
            why = (
                f"Stalled: {diagnosis.headline}. It was stopped, as kill_on_stall is set and it "
                f"did nothing for its task_stall_timeout of {self._stalls.timeout:g} s."
            )
            self.stop(storable(why, MAX_ERROR_LENGTH))

    def _on_recovery(self) -> None:
        if self._account:
            self._account.lift_stall()

    def _interrupt(self, number: signal.Signals, why: str) -> None:
        self._signal(number)
        grace = settings.STOP_GRACE.get()
        self._set_timer(grace, self._kill, f"{why} It was killed after going on for {grace:g} s.")

    def _kill(self, why: str) -> None:
        self._killed_because = why
        self._signal(signal.SIGKILL)

    def _signal(self, number: signal.Signals) -> None:
        assert self._child
        self._was_signalled = True
        self._child.signal(number)

    def _set_timer(self, seconds: float | None, action: Callable[..., None], *why: str) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None if seconds is None else self._loop.call_later(seconds, action, *why)
