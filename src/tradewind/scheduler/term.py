"""One term of leadership: a `Core` that was loaded under one lease, and the batches fed to it."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple, assert_never

import sqlalchemy as sa
from msgspec.structs import replace
from sqlalchemy import Connection

from tradewind.config import settings
from tradewind.core.changes import Changes
from tradewind.core.machine import Core, Event
from tradewind.core.questions import (
    Answer,
    ClashFound,
    FindClash,
    FindPast,
    FindToClear,
    FoundToClear,
    LoadRun,
    Question,
    Revoke,
)
from tradewind.core.slots import Occupancy
from tradewind.core.world import Settings
from tradewind.model.events import AttemptEnded, Command, DagChanged
from tradewind.model.records import AttemptRecord
from tradewind.model.report import Report
from tradewind.model.spec import DagSpec
from tradewind.model.states import AttemptState, Outcome
from tradewind.model.text import storable
from tradewind.processes import progress
from tradewind.scheduler.shards import Shard
from tradewind.store import attempts, inbox, leading, leases, runs
from tradewind.store.database import Database

LETTERS_AT_ONCE = 500
LOOP = "scheduling"

log = logging.getLogger(__name__)


@dataclass
class Batch:
    """What one transaction did."""

    changes: list[Changes] = field(default_factory=list)
    stopping: list[int] = field(default_factory=list)
    is_full: bool = False
    has_loaded: bool = False
    canaries: list[AttemptRecord] = field(default_factory=list)
    occupancy: Occupancy | None = None

    def offered(self) -> list[AttemptRecord]:
        opened = (attempt for changes in self.changes for attempt in changes.attempts)
        return [*(each for each in opened if each.state is AttemptState.QUEUED), *self.canaries]


class Turn(NamedTuple):
    """The end of a transaction, in which a leader may see to other duties."""

    connection: Connection
    core: Core
    ids: Iterator[int]
    batch: Batch
    reports: Mapping[int, Report]  # those that the batch has read, by attempt


class Confused(Exception):
    """The leader's memory cannot be right, and is to be loaded again."""


@dataclass
class Suspects:
    letter: inbox.Letter | None = None
    run: int | None = None
    dag_id: str | None = None


@dataclass
class Conduct:
    """How a term is to go about its work."""

    # Without this, commands are recorded, and their consequences left to the next scheduler.
    schedules: bool = True
    duties: Sequence[Callable[[Turn], None]] = ()
    # Write after every event, so that a write which fails points at its cause.
    is_careful: bool = False
    set_aside: dict[str, tuple[DagSpec, str]] = field(default_factory=dict)  # by DAG id, with why


class Term:
    def __init__(
        self, database: Database, shard: Shard, lease: leases.Lease, conduct: Conduct
    ) -> None:
        self.lease = lease
        self.ids = lease.ids()
        self._database, self._shard, self._conduct = database, shard, conduct
        self._shard_name = shard.name
        self._core: Core | None = None
        self._batch = Batch()
        self._suspects = Suspects()
        self._reports: dict[int, Report] = {}

    def next_timer(self) -> datetime | None:
        return self._core.next_timer() if self._core else None

    def suspects(self) -> Suspects:
        """After a failure, what was being worked on."""
        dag_id, run = self._core.suspects() if self._core else (None, None)
        letter = self._suspects.letter
        run = self._suspects.run or run or (letter.run if letter else None)
        return Suspects(letter, run, dag_id)

    def step(self) -> Batch:
        """One transaction. The first loads the shard; each obeys messages and timers."""
        self._batch, self._reports = Batch(has_loaded=self._core is None), {}
        with self._database.write() as connection:
            leases.renew(connection, self.lease)
            letters = inbox.read(connection, self._shard_name, LETTERS_AT_ONCE)
            now = datetime.now(UTC)
            core = self._core or self._load(connection, now)
            core.begin(now)
            for letter in letters:
                with self._suspecting(Suspects(letter=letter)):
                    self._obey(connection, core, letter)
            if self._conduct.schedules:
                core.tick()
                self._settle(connection, core)
                core.dispatch()
            self._write(connection, core)
            inbox.delete(connection, letters)
            core.begin(now)  # so that no run is blamed for what follows
            for duty in self._conduct.duties:
                duty(Turn(connection, core, self.ids, self._batch, self._reports))
        self._batch.is_full = len(letters) == LETTERS_AT_ONCE
        self._batch.occupancy = core.occupancy()
        return self._batch

    def _load(self, connection: Connection, now: datetime) -> Core:
        limits = Settings(settings.PARALLELISM.get(), settings.MAX_TASK_RETRY_DELAY.get())
        core = self._core = Core(limits, self._shard.pools(connection), self.ids, now)
        under_way = [run for run in runs.unfinished(connection) if run.shard == self._shard_name]
        for dag_id in sorted({*self._shard.dag_ids(connection), *(r.dag_id for r in under_way)}):
            self._load_dag(connection, core, dag_id)
        # Nothing is decided until all runs are in memory, or limits would be overrun.
        for run in under_way:
            with self._suspecting(Suspects(run=run.id)):
                if not core.has_dag(run.dag_id):
                    raise LookupError(f"DAG {run.dag_id!r} cannot be loaded")
                core.handle(runs.load(connection, run.id))
        return core

    def _load_dag(self, connection: Connection, core: Core, dag_id: str) -> None:
        try:
            loaded = self._shard.dag(connection, dag_id)
            spec, why = self._conduct.set_aside.get(dag_id, (None, None))
            core.handle(replace(loaded, set_aside=why if spec == loaded.spec else None))
        except sa.exc.DBAPIError:
            raise
        except Exception as error:  # `core` checks a DAG before it changes any memory
            why = storable(f"Its stored form cannot be used: {error!r}")
            log.error("DAG %s is set aside until it is parsed again. %s", dag_id, why)
            leading.set_dag_aside(connection, dag_id, why)

    def _obey(self, connection: Connection, core: Core, letter: inbox.Letter) -> None:
        message = letter.open()
        if isinstance(message, AttemptEnded):
            self._reports[message.attempt] = message.report
        if isinstance(message, DagChanged):
            self._load_dag(connection, core, message.dag_id)
        elif not (isinstance(message, Command) and self._was_obeyed(connection, core, message)):
            core.handle(message)
        self._settle(connection, core)

    def _was_obeyed(self, connection: Connection, core: Core, command: Command) -> bool:
        self._write(connection, core)
        return inbox.find_reply(connection, command.key) is not None

    def _settle(self, connection: Connection, core: Core) -> None:
        advance = core.advance if self._conduct.schedules else core.next_question
        while question := advance():
            self._write(connection, core)
            event: Event | None = self._answer(connection, question)
            if event:
                core.handle(event)
        if self._conduct.is_careful:
            self._write(connection, core)

    def _answer(self, connection: Connection, question: Question) -> Answer | None:
        match question:
            case LoadRun(run):
                with self._suspecting(Suspects(self._suspects.letter, run)):
                    return runs.load(connection, run)
            case FindClash(order):
                return ClashFound(order, runs.clash(connection, self._shard_name, order.run))
            case FindToClear(wanted):
                found = runs.id_in(connection, self._shard_name, wanted.dag_id, wanted.run_id)
                return FoundToClear(wanted, runs.load(connection, found) if found else None)
            case FindPast():
                return runs.past(connection, self._shard_name, question)
            case Revoke(attempt):
                now = datetime.now(UTC)
                if attempts.revoke(connection, self._shard_name, attempt, now):
                    return AttemptEnded(attempt, now, Report(Outcome.NOT_STARTED))
                self._batch.stopping.append(attempt)
                return None
            case _:
                assert_never(question)

    def _write(self, connection: Connection, core: Core) -> None:
        changes = core.take_changes()
        leading.write(connection, self._shard_name, changes)
        self._batch.changes.append(changes)

    @contextmanager
    def _suspecting(self, suspects: Suspects) -> Iterator[None]:
        progress.note(LOOP)  # a batch may be long, on a database that is slow
        before, self._suspects = self._suspects, suspects
        yield
        self._suspects = before  # not after an exception: `suspects` is about to be asked
