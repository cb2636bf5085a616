"""One term of leadership: a `Core` that was loaded under one lease, and the batches fed to it."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa
from msgspec.structs import replace

from tradewind.core.census import Census
from tradewind.core.changes import Changes
from tradewind.core.machine import TASKS_PER_BATCH, Core
from tradewind.core.questions import Answer, LoadRun, Question, Revoke
from tradewind.core.slots import Occupancy
from tradewind.model.events import AttemptEnded, AttemptStarted, Command, DagChanged
from tradewind.model.health import Flight
from tradewind.model.records import AttemptRecord
from tradewind.model.report import Report
from tradewind.model.spec import DagSpec
from tradewind.model.states import AttemptState
from tradewind.model.text import storable
from tradewind.processes import progress
from tradewind.scheduler.storage import Storage, Transaction
from tradewind.store import inbox, leases
from tradewind.store.database import Unavailable
from tradewind.telemetry.stopwatch import Step, Stopwatch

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
    flights: list[Flight] = field(default_factory=list)  # of the canaries that it has concluded
    occupancy: Occupancy | None = None
    messages: int = 0
    stopwatch: Stopwatch = field(default_factory=Stopwatch)

    def offered(self) -> list[AttemptRecord]:
        opened = (attempt for changes in self.changes for attempt in changes.attempts)
        return [*(each for each in opened if each.state is AttemptState.QUEUED), *self.canaries]


class Turn(NamedTuple):
    """The end of a transaction, in which a leader may see to other duties."""

    transaction: Transaction
    now: datetime
    core: Core
    ids: Iterator[int]
    batch: Batch
    reports: Mapping[int, Report]  # those that the batch has read, by attempt


class Confused(Exception):
    """The leader's memory cannot be right, and is to be loaded again."""


@dataclass(slots=True)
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
    queue_capacities: Callable[[], Mapping[str, int]] = dict
    letters_at_once: int = 500
    # Write after every event, so that a write which fails points at its cause.
    is_careful: bool = False
    set_aside: dict[str, tuple[DagSpec, str]] = field(default_factory=dict)  # by DAG id, with why


class Term:
    def __init__(self, storage: Storage, lease: leases.Lease, conduct: Conduct) -> None:
        self.ids = lease.ids()
        self._storage, self._lease, self._conduct = storage, lease, conduct
        self._core: Core | None = None
        self._batch = Batch()
        self._suspects = Suspects()
        self._reports: dict[int, Report] = {}
        self._news_times: list[datetime] = []
        self._new_tasks = 0  # that this batch has written

    def next_timer(self) -> datetime | None:
        return self._core.next_timer() if self._core else None

    def take_census(self) -> Census:
        assert self._core
        return self._core.take_census()

    def suspects(self) -> Suspects:
        """After a failure, what was being worked on."""
        dag_id, run = self._core.suspects() if self._core else (None, None)
        letter = self._suspects.letter
        run = self._suspects.run or run or (letter.run if letter else None)
        return Suspects(letter, run, dag_id)

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """One that commits only if this term's lease has not passed on."""
        with self._storage.transaction() as transaction:
            transaction.renew(self._lease)
            yield transaction

    def step(self) -> Batch:
        """One transaction. The first loads the shard; each obeys messages and timers."""
        self._batch = Batch(has_loaded=self._core is None)
        self._reports, self._news_times, self._new_tasks = {}, [], 0
        stopwatch = self._batch.stopwatch
        with self.transaction() as transaction:
            letters = transaction.letters(most := self._conduct.letters_at_once)
            for letter in letters:
                letter.check_format()
            now = self._storage.now()
            core = self._core or self._load(transaction, now)
            stopwatch.switch(Step.DECIDE)
            core.begin(now)
            obeyed = self._obey_some(transaction, core, letters, now)
            self._batch.messages = len(obeyed)
            self._batch.is_full = len(obeyed) < len(letters) or len(letters) == most
            if self._conduct.schedules:
                core.tick()
                if heard_until := self._heard_until(now):
                    core.tick_slas(heard_until)
                self._settle(transaction, core)
                core.resize_queues(self._conduct.queue_capacities())
                core.dispatch()
            stopwatch.switch(Step.COMMIT)
            self._write(transaction, core)
            transaction.delete(obeyed)
            stopwatch.switch(Step.UPKEEP)
            core.begin(now)  # so that no run is blamed for what follows
            for duty in self._conduct.duties:
                duty(Turn(transaction, now, core, self.ids, self._batch, self._reports))
            stopwatch.switch(Step.COMMIT)
        stopwatch.switch(Step.DISPATCH)
        self._batch.occupancy = core.occupancy()
        return self._batch

    def _heard_until(self, now: datetime) -> datetime | None:
        """In a backlog, a result that is still unread may have met a later deadline."""
        if not self._batch.is_full:
            return now
        return min(now, *self._news_times) if self._news_times else None

    def _load(self, transaction: Transaction, now: datetime) -> Core:
        core = self._core = Core(self._storage.limits(), transaction.pools(), self.ids, now)
        under_way = transaction.unfinished_runs()
        for dag_id in sorted({*transaction.dag_ids(), *under_way.values()}):
            self._load_dag(transaction, core, dag_id)
        # Nothing is decided until all runs are in memory, or limits would be overrun.
        for run, dag_id in under_way.items():
            with self._suspecting(Suspects(run=run)):
                if not core.has_dag(dag_id):
                    raise LookupError(f"DAG {dag_id!r} cannot be loaded")
                core.handle(transaction.load(run))
        # Left for later, these would be lost by a stand-in, or confused with a letter's own.
        self._answer_all(transaction, core, core.next_question)
        return core

    def _load_dag(self, transaction: Transaction, core: Core, dag_id: str) -> None:
        try:
            with self._timing(Step.READ):
                loaded = transaction.dag(dag_id)
            spec, why = self._conduct.set_aside.get(dag_id, (None, None))
            core.handle(replace(loaded, set_aside=why if spec == loaded.spec else None))
        except (sa.exc.DBAPIError, Unavailable):
            raise
        except Exception as error:  # `core` checks a DAG before it changes any memory
            why = storable(f"Its stored form cannot be used: {error!r}")
            log.error("DAG %s is set aside until it is parsed again. %s", dag_id, why)
            transaction.set_dag_aside(dag_id, why)

    def _obey_some(
        self, transaction: Transaction, core: Core, letters: list[inbox.Letter], now: datetime
    ) -> list[inbox.Letter]:
        """All, unless they make so many tasks that the transaction would be long."""
        count = 0
        while count < len(letters) and self._new_tasks + core.count_new_tasks() < TASKS_PER_BATCH:
            progress.note(LOOP)
            core.begin(now)  # so that the run of the last letter is not blamed for this one
            self._suspects = Suspects(letters[count])
            self._obey(transaction, core, letters[count])
            count += 1
        self._suspects = Suspects()
        return letters[:count]

    def _obey(self, transaction: Transaction, core: Core, letter: inbox.Letter) -> None:
        message = letter.open()
        if isinstance(message, (AttemptStarted, AttemptEnded)):
            self._news_times.append(message.at)
            if isinstance(message, AttemptEnded):
                self._reports[message.attempt] = message.report
            core.handle(message)
        elif isinstance(message, DagChanged):
            self._load_dag(transaction, core, message.dag_id)
        elif not self._was_obeyed(transaction, core, message):
            core.handle(message)
        if self._conduct.is_careful:
            self._write(transaction, core)  # before its consequences lead on to other runs
        self._settle(transaction, core)

    def _was_obeyed(self, transaction: Transaction, core: Core, command: Command) -> bool:
        self._write(transaction, core)
        with self._timing(Step.READ):
            return transaction.has_reply(command.key)

    def _settle(self, transaction: Transaction, core: Core) -> None:
        advance = core.advance if self._conduct.schedules else core.next_question
        self._answer_all(transaction, core, advance)

    def _answer_all(
        self, transaction: Transaction, core: Core, advance: Callable[[], Question | None]
    ) -> None:
        while question := advance():
            self._write(transaction, core)
            if answer := self._ask(transaction, question):
                core.handle(answer)
            elif isinstance(question, Revoke):
                self._batch.stopping.append(question.attempt)
        if self._conduct.is_careful:
            self._write(transaction, core)

    def _ask(self, transaction: Transaction, question: Question) -> Answer | None:
        run = question.run if isinstance(question, LoadRun) else None
        with self._suspecting(Suspects(self._suspects.letter, run)), self._timing(Step.READ):
            return transaction.answer(question, self._storage.now())

    def _write(self, transaction: Transaction, core: Core) -> None:
        changes = core.take_changes()
        with self._timing(Step.COMMIT):
            transaction.write(changes)
            if self._conduct.is_careful:
                transaction.flush()
        self._batch.changes.append(changes)
        self._new_tasks += len(changes.new_tasks)

    @contextmanager
    def _timing(self, step: Step) -> Iterator[None]:
        before = self._batch.stopwatch.switch(step)
        try:
            yield
        finally:
            self._batch.stopwatch.switch(before)

    @contextmanager
    def _suspecting(self, suspects: Suspects) -> Iterator[None]:
        progress.note(LOOP)  # a batch may be long, on a database that is slow
        before, self._suspects = self._suspects, suspects
        yield
        self._suspects = before  # not after an exception: `suspects` is about to be asked
