"""A worker's or a triggerer's dealings with the database: claiming attempts, storing results."""

import logging
import math
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from tradewind.model.records import MAIN_SHARD, AttemptRecord
from tradewind.model.report import Account, Report
from tradewind.model.states import AttemptKind
from tradewind.processes import progress
from tradewind.processes.bell import Bell
from tradewind.protocol.launch import Result
from tradewind.store import attempts
from tradewind.store.attempts import Claimed, Ending
from tradewind.store.database import Database, Unavailable
from tradewind.store.hints import POLL_INTERVAL
from tradewind.store.outage import Outage
from tradewind.worker import notes, remains
from tradewind.worker.gathering import Gathering
from tradewind.worker.ledger import LOOP, LOST, Deliver, Errands, Ledger
from tradewind.worker.lookout import Lookout
from tradewind.worker.spool import Spool

CLAIMS_AT_ONCE = 64
CALLBACKS_AT_ONCE = 8  # not counting the slow ones, so that those which hang hold up no alarm
MOST_CALLBACKS = 256
_SLOW_CALLBACK = 1.0
# A start is no news that the scheduler acts on. For a short task it can travel with the end.
_START_NEWS_DELAY = 0.1

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Post:
    """Where a worker stands: whose attempts it takes, and how it and their leader are woken."""

    database: Database
    shard: str
    bell: Bell
    wake_leader: Callable[[], None]


class StoreLedger(Ledger):
    def __init__(
        self, post: Post, spool: Spool, kinds: Collection[AttemptKind] = tuple(AttemptKind)
    ) -> None:
        super().__init__(post.bell)
        self._post, self._spool, self._kinds = post, spool, kinds
        self._worker = spool.worker_id()
        is_main = post.shard == MAIN_SHARD
        self._lookout = Lookout(post.database, self._worker, kinds) if is_main else None
        self._unstored: list[Ending] = []
        self._unstored_accounts: dict[int, Account] = {}
        self._held: dict[int, AttemptRecord] = {}  # claimed, with no end stored yet
        self._callbacks: dict[int, float] = {}  # those of them, with when they began
        self._gathering = Gathering()
        self._news_due = math.inf
        self._is_in_doubt = True  # whether the database may know of claims that we do not
        self._has_recovered = False

    def run(self, deliver: Deliver) -> None:
        self._deliver, outage = deliver, Outage(log)
        while self._is_claiming or self._held:
            progress.note(LOOP)
            try:
                self._step()
                outage.end()
            except Unavailable as error:
                self._is_in_doubt = True
                time.sleep(outage.note(error))
                continue
            if self._is_claiming or self._held:
                self._wait()
        progress.end(LOOP)

    def _step(self) -> None:
        if self._lookout and self._lookout.is_due() and not self._is_in_doubt:
            self._look_out(self._lookout)
        if self._is_in_doubt:
            self._recover()
        if self._gathering.is_due(time.monotonic()):
            self._take_results()
        try:
            errands = self._exchange()
        except sa.exc.StatementError:
            self._store_one_by_one(self._unstored)
            errands = self._exchange(with_endings=False)
        if errands.launches or errands.stops:
            self._held |= {record.id: record for record, _ in errands.launches}
            self._callbacks |= {
                record.id: time.monotonic()
                for record, _ in errands.launches
                if record.kind is AttemptKind.CALLBACK
            }
            self._gathering.note_claims((each for each, _ in errands.launches), time.monotonic())
            self._deliver(Errands([launch for _, launch in errands.launches], errands.stops))
            self._news_due = min(self._news_due, time.monotonic() + _START_NEWS_DELAY)
        if self._unstored:
            self._tell_leader()
        while self._unstored:
            stored = self._unstored.pop().record.id
            self._spool.remove(stored)
            self._held.pop(stored, None)
            self._callbacks.pop(stored, None)
        if len(errands.launches) + len(errands.stops) >= CLAIMS_AT_ONCE:
            self._post.bell.ring()
        self._store_accounts()

    def _on_result(self, attempt: int) -> None:
        if self._gathering.note_end(attempt, time.monotonic()):
            self._bell.ring()

    def _take_results(self) -> None:
        self._gathering.begin_anew()
        while not self._results.empty():
            attempt, result, at = self._results.get()
            self._unstored.append(Ending(self._held[attempt], result, at))

    def _tell_leader(self) -> None:
        self._post.wake_leader()
        self._news_due = math.inf

    def _store_accounts(self) -> None:
        """Last and apart, as they are only to be shown."""
        while not self._accounts.empty():
            self._unstored_accounts.update([self._accounts.get()])
        if running := {k: v for k, v in self._unstored_accounts.items() if k in self._held}:
            try:
                with self._post.database.write() as connection:
                    attempts.put_accounts(connection, running)
            except sa.exc.StatementError as error:
                log.warning("The database refused the fields of running tasks: %s", error.orig)
        self._unstored_accounts.clear()

    def _wait(self) -> None:
        """Until there may be something to claim, or there is something to store."""
        poll_at = time.monotonic() + POLL_INTERVAL
        while True:
            if self._news_due <= (now := time.monotonic()):
                self._tell_leader()
            until = min(poll_at, self._news_due, self._gathering.next_look(now))
            has_rung = self._bell.wait(max(until - now, 0))
            if has_rung or (now := time.monotonic()) >= poll_at or self._gathering.is_due(now):
                return

    def _exchange(self, with_endings: bool = True) -> Claimed:
        ending = {ending.record.id for ending in self._unstored}
        began = [at for id_, at in self._callbacks.items() if id_ not in ending]
        recent = sum(time.monotonic() - at < _SLOW_CALLBACK for at in began)
        callbacks = min(CALLBACKS_AT_ONCE - recent, MOST_CALLBACKS - len(began))
        with self._post.database.step() as connection:
            if with_endings:
                attempts.end(connection, self._post.shard, self._unstored)
            if not self._is_claiming:
                return Claimed([], [])
            room = attempts.Room(self._kinds, CLAIMS_AT_ONCE, callbacks)
            now = datetime.now(UTC)
            return attempts.claim(connection, self._post.shard, self._worker, now, room)

    def _store_one_by_one(self, endings: list[Ending]) -> None:
        """So that a result which the database refuses fails only its own task."""
        for ending in endings:
            try:
                self._store(ending)
            except sa.exc.StatementError as error:
                report = Report.failure(f"The database refused its result: {error.orig}")
                self._store(ending._replace(result=Result(report)))

    def _store(self, *endings: Ending) -> None:
        with self._post.database.step() as connection:
            attempts.end(connection, self._post.shard, endings)

    def _explain(self, lost: list[Ending]) -> None:
        """Before they are stored, so that an alert's quote of the log has the cause."""
        with self._post.database.read() as connection:
            notes.explain(connection, lost)

    def _look_out(self, lookout: Lookout) -> None:
        stored, endings = lookout.look()
        if endings:
            self._explain(endings)
            self._store(*endings)
            self._post.wake_leader()
        held = sum(each.kind is not AttemptKind.CANARY for each in self._held.values())
        self._is_in_doubt = stored != held

    def _recover(self) -> None:
        """End the attempts that are ours by the database, but that we are not watching.

        And the reverse: stop those that another worker has given up for lost.
        """
        if self._lookout:
            self._lookout.count_afresh()
        with self._post.database.write() as connection:
            records = attempts.held_by(connection, self._worker)
        if disowned := self._held.keys() - {record.id for record in records}:
            self._deliver(Errands(disowned=disowned))
        lost = [record for record in records if record.id not in self._held]
        # There may be thousands of these, and nothing is to be found out about them.
        if waits := [record for record in lost if record.kind is AttemptKind.TRIGGER]:
            log.warning("%d triggers were running, and begin again.", len(waits))
            self._store(*(Ending(each, remains.NOT_STARTED, datetime.now(UTC)) for each in waits))
            self._post.wake_leader()
        for record in lost:
            if record.kind is not AttemptKind.TRIGGER:
                result = remains.of_lost_attempt(self._spool, record.id, record.kind, LOST)
                if record.kind is not AttemptKind.CANARY:
                    log.warning("Recovered %s, as %s.", record.task_id, result.report.outcome)
                progress.note(LOOP)
                self._explain(endings := [Ending(record, result, datetime.now(UTC))])
                self._store_one_by_one(endings)
                self._post.wake_leader()
        if not self._has_recovered:
            self._spool.reset()
        self._has_recovered, self._is_in_doubt = True, False
