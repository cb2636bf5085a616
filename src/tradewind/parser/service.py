"""The parser's loop: parse what has changed at once, and everything again from time to time."""

import asyncio
import logging
import time
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field

from tradewind.bundles import declarations
from tradewind.config import settings
from tradewind.model.spec import ImportProblem
from tradewind.parser.arguments import Drift
from tradewind.parser.catalogue import LEASE, Reader, Reading, note_missing, record
from tradewind.parser.inventory import Copy, Inventory
from tradewind.parser.messages import Parsed
from tradewind.parser.meter import Meter
from tradewind.parser.tracking import Tracker, forget_undeclared
from tradewind.parser.watcher import Watcher
from tradewind.processes import progress, stamps
from tradewind.processes.inputs import Inputs, rest_together
from tradewind.processes.pacer import Pacer
from tradewind.store import leases
from tradewind.store.database import Database, Unavailable
from tradewind.store.files import Recorded, digest_of
from tradewind.store.hints import Hint
from tradewind.store.outage import Outage

TICK = 2.0
SURVEY_INTERVAL = 10.0
_LOOP = "surveying"
_FEW = 10  # files that have changed at once
_MOST_INTERRUPTIONS = 3  # or a file that is rewritten faster than it imports would never be stored
_PATIENCE = 60.0  # with the import after those, which may hang, and may have no timeout

log = logging.getLogger(__name__)


@dataclass
class _File:
    copy: Copy
    parsing: asyncio.Task[None] | None = None
    waits_in: Pacer | None = None  # until that parse has its turn
    interruptions: int = 0  # of its imports by changes, since one has ended
    started_at: float = 0.0  # that parse
    has_unread_change: bool = False  # as it has left that parse alone
    due: float = 0.0
    steady_since: float | None = None  # of a parse that only a file's change should outdate
    inputs: Inputs = field(default_factory=Inputs)
    problems: list[ImportProblem] = field(default_factory=list)
    parse_time: float = 0.0
    drift: Drift = field(default_factory=Drift)

    def may_be_interrupted(self) -> bool:
        """Each further import is given twice as long, so that any which can end does."""
        further = self.interruptions - _MOST_INTERRUPTIONS
        return further < 0 or time.monotonic() - self.started_at > _PATIENCE * (1 << further)


class Parser:
    def __init__(self, database: Database) -> None:
        loop = asyncio.get_running_loop()
        self._database = database
        self._reader, self._inventory = Reader(database), Inventory(database)
        self._trackers = {each.name: Tracker(database, each) for each in declarations.of_git()}
        self._tracking: list[asyncio.Task[None]] | None = None  # while it leads
        folders = [*self._inventory.folders, settings.PLUGINS_FOLDER.get()]
        self._watcher = Watcher(folders, lambda: loop.call_soon_threadsafe(self._on_change))
        self._files: dict[str, _File] = {}
        self._lease: leases.Lease | None = None
        self._wake = asyncio.Event()
        self._survey_at = 0.0
        self._interval = max(settings.REPARSE_INTERVAL.get(), 1)
        # Most parses queue in one of these first, so that an edited file never waits behind them.
        processes = settings.PARSING_PROCESSES.get()
        self._routine = Pacer(max(processes // 2, 1))
        self._crowd = Pacer(processes + 1)  # as one is being stored
        self._recording = asyncio.Lock()
        self._warned: set[str] = set()
        self._meter = Meter()

    async def serve(self) -> None:
        """Runs until it is cancelled."""
        outage = Outage(log)
        try:
            async with asyncio.TaskGroup() as self._tasks:
                while True:
                    progress.note(_LOOP)
                    self._wake.clear()
                    try:
                        await self._look()
                        outage.end()
                    except Unavailable as error:
                        await asyncio.sleep(outage.note(error))
                        continue
                    with suppress(TimeoutError):
                        async with asyncio.timeout(min(TICK, self._interval)):
                            await self._wake.wait()
        finally:
            self._watcher.close()
            self._reader.close()
            if self._lease:
                leases.release(self._database, self._lease)
            self._meter.close()

    @property
    def is_leading(self) -> bool:
        return self._lease is not None

    def _on_change(self) -> None:
        self._survey_at = 0.0
        self._wake.set()

    async def _look(self) -> None:
        if not await asyncio.to_thread(self._hold_lease):
            for path in list(self._files):
                self._drop(path)
            for tracking in self._tracking or ():
                tracking.cancel()
            self._survey_at, self._tracking = 0.0, None
            return
        if self._tracking is None:
            await self._start_tracking()
        self._watcher.follow()
        if time.monotonic() >= self._survey_at:
            self._survey_at = time.monotonic() + min(SURVEY_INTERVAL, self._interval)
            await self._survey()
        self._start_those_due()
        files = self._files.values()
        self._meter.leading([f.parse_time for f in files], sum(bool(f.problems) for f in files))

    def _start_those_due(self) -> None:
        steady = (file.inputs for file in self._files.values() if file.steady_since)
        now, rest = time.monotonic(), rest_together(steady, self._interval)
        for path, file in self._files.items():
            is_resting = file.steady_since and now < file.steady_since + rest
            if not file.parsing and file.due <= now and not is_resting:
                self._start(path, file, self._routine)

    async def _start_tracking(self) -> None:
        await asyncio.to_thread(forget_undeclared, self._database)
        trackers = self._trackers.values()
        self._tracking = [self._tasks.create_task(t.serve(self._on_change)) for t in trackers]

    def _hold_lease(self) -> bool:
        self._lease = leases.keep(self._database, LEASE, self._lease)
        return self._lease is not None

    async def _survey(self) -> None:
        stock = await asyncio.to_thread(self._inventory.take)
        self._warn(stock.warnings)
        for name in stock.unseen:
            self._trackers[name].hurry()
        for path in self._files.keys() - stock.files.keys():
            if stock.lacks(path, self._files[path].copy.provenance):
                log.info("%s has gone.", path)
            self._drop(path)
            self._reconsider_refusals()
        self._start_those_changed(stock.files)
        async with self._recording:
            await asyncio.to_thread(note_missing, self._database, stock)

    def _start_those_changed(self, copies: dict[str, Copy]) -> None:
        changed = {path: copy for path, copy in copies.items() if self._has_changed(path, copy)}
        queue = self._crowd if len(changed) > _FEW else None
        for path, copy in changed.items():
            file = self._files.setdefault(path, _File(copy))
            if file.parsing and not file.waits_in:
                if not file.may_be_interrupted():
                    file.has_unread_change = True
                    continue
                file.interruptions += 1
            file.copy, file.has_unread_change = copy, False
            file.drift.forget()
            # It keeps its place, or the last of a crowd that keeps changing would never be read.
            if not queue or file.waits_in is not queue:
                self._start(path, file, queue)

    def _has_changed(self, path: str, copy: Copy) -> bool:
        if not (file := self._files.get(path)) or file.copy != copy:
            return True
        is_seen_to = file.parsing and file.waits_in is not self._routine
        return not is_seen_to and stamps.any_changed(file.inputs.files)

    def _drop(self, path: str) -> None:
        if parsing := self._files.pop(path).parsing:
            parsing.cancel()

    def _start(self, path: str, file: _File, queue: Pacer | None) -> None:
        if file.parsing:
            file.parsing.cancel()
        file.waits_in, file.started_at = queue, time.monotonic()
        file.parsing = self._tasks.create_task(self._parse(path, file, queue))

    async def _parse(self, path: str, file: _File, queue: Pacer | None) -> None:
        file.steady_since, wait = None, TICK
        try:
            async with queue.turn() if queue else nullcontext():
                file.waits_in = None
                reading = await self._reader.read(file.copy.path, is_urgent=not queue)
                recorded = await asyncio.shield(self._record(reading, queue is self._crowd))
            file.parse_time = reading.seconds
            self._meter.parsed(path, reading.seconds)
            if recorded:
                file.inputs = inputs = reading.parsed.inputs
                # The cure for a problem, such as installing a package, may not show in the inputs.
                # Nor does a survey notice a file that was read while it was written again alike.
                may_rest = not recorded.problems and digest_of(reading.source) == file.copy.digest
                wait = inputs.rest(self._interval) if may_rest else self._interval
                follows_clock = queue is self._routine and recorded.changed
                if may_rest and inputs.is_complete and not follows_clock:
                    file.steady_since = time.monotonic()
                self._report(path, file, recorded)
                self._report_drift(file, reading.parsed)
            else:  # its commit is superseded, which a survey will find
                self._on_change()
        except (Unavailable, ChildProcessError) as error:
            log.warning("Could not parse %s, and will try again: %s", path, error)
        if file.has_unread_change:
            file.has_unread_change = False
            self._on_change()
        file.parsing, file.interruptions, file.due = None, 0, time.monotonic() + wait

    async def _record(self, reading: Reading, is_in_crowd: bool) -> Recorded | None:
        def store() -> Recorded | None:
            recorded = record(self._database, reading)
            # The scheduler looks once a second anyway, and takes a crowd far more cheaply so.
            if recorded and (recorded.changed or recorded.removed) and not is_in_crowd:
                Hint(self._database, "scheduler").send()
            return recorded

        # One at a time and in order, or an older version of a file could overwrite a newer one.
        async with self._recording:
            progress.note(_LOOP)  # which may be queued behind these
            return await asyncio.to_thread(store)

    def _report(self, path: str, file: _File, recorded: Recorded) -> None:
        for problem in recorded.problems:
            if problem not in file.problems:
                log.error("%s, %s", path, problem.summary())
        file.problems = recorded.problems
        for spec in recorded.changed:
            self._warn([f"DAG {spec.dag_id}: {warning}" for warning in spec.warnings])
        for name in recorded.added:
            log.info("Found DAG %s in %s.", name, path)
        if recorded.removed:
            log.info("%s no longer defines %s.", path, ", ".join(recorded.removed))
            self._reconsider_refusals()

    def _report_drift(self, file: _File, parsed: Parsed) -> None:
        tasks = {spec.dag_id: spec.tasks for spec in parsed.specs}
        for dag_id, name, position in file.drift.follow(parsed.arguments):
            for task in tasks.get(dag_id, ())[position : position + 1]:
                log.warning(
                    "DAG %s: %s of task %r changes at every parse, so each try may get another "
                    "value. In place of now() or a random value, use a template such as {{ ts }}.",
                    *(dag_id, name, task.task_id),
                )

    def _reconsider_refusals(self) -> None:
        """An id that a file was refused may be free now."""
        for file in self._files.values():
            if any(problem.dag_id for problem in file.problems):
                file.due = 0.0
                self._wake.set()

    def _warn(self, warnings: list[str]) -> None:
        for warning in warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                log.warning("%s", warning)
