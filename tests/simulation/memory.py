"""The database, in memory: the store of the `core` tests with an inbox, a lease and rollback."""

import copy
import dataclasses
from collections import defaultdict
from contextlib import contextmanager

import msgspec
from core.store import FakeStore
from msgspec.structs import replace

from tradewind.core.changes import Changes
from tradewind.core.questions import DateFound, FoundToRepair, Revoke, RunLoaded
from tradewind.model.events import FORMAT, AttemptEnded, AttemptStarted, DagChanged
from tradewind.model.records import DagRecord, Pool
from tradewind.model.spec import DEFAULT_POOL
from tradewind.model.states import (
    FINISHED_STATES,
    AttemptKind,
    AttemptState,
    Outcome,
    RunState,
    TaskState,
)
from tradewind.scheduler.storage import STILL_STOPPING
from tradewind.store import leases
from tradewind.store.inbox import Letter
from tradewind.store.leading import SET_ASIDE

REFUSED_LABEL = "a value that the database refuses"
NO_CHANGES = Changes()


class BadRow(ValueError):
    """The one error that a leader has an excuse for meeting."""


class MemoryStore(FakeStore):
    """No record in here is ever changed, only replaced, so a shallow copy is a snapshot."""

    def __init__(self):
        super().__init__()
        self.pools = {DEFAULT_POOL: Pool(DEFAULT_POOL, 128, "Default pool")}
        self.inbox = {}  # by id: the letter, and when it becomes visible
        self.last_letter = 0
        self.errands = {}  # by attempt: the worker that is to stop it, or None while on offer
        self.workers = {}  # by attempt
        self.unreadable = set()  # runs and DAG ids
        self.epoch, self.holder, self.expires = 0, None, 0.0

    def snapshot(self):
        saved = {name: copy.copy(value) for name, value in vars(self).items()}
        saved["tasks"] = defaultdict(dict, {run: rows.copy() for run, rows in self.tasks.items()})
        return saved

    def load_run(self, run):
        if run in self.unreadable:
            raise BadRow(f"run {run} cannot be read")
        return super().load_run(run)

    def read_run(self, *which):
        try:
            return super().read_run(*which)
        except BadRow as error:
            return f"cannot be read: {error}"

    def to_repair(self, *which):
        loaded = self.read_run(*which)
        if isinstance(loaded, RunLoaded) and loaded.record.reason == SET_ASIDE:
            made = (a for a in self.attempts.values() if a.run == loaded.record.id)
            if any(a.state is AttemptState.RUNNING and not a.callback for a in made):
                return STILL_STOPPING
        return loaded


class MemoryDatabase:
    def __init__(self, timeline):
        self.timeline, self.store = timeline, MemoryStore()

    @contextmanager
    def transaction(self):
        """Gives what a process is to use, and the `MemoryTransaction` behind that."""
        transaction = MemoryTransaction(self.store, self.timeline)
        try:
            yield transaction, transaction
        except BaseException:
            transaction.roll_back()
            raise

    def holder(self):
        store = self.store
        is_held = store.holder and store.expires > self.timeline.seconds
        return store.holder if is_held and not store.holder.is_known_dead else None

    def acquire(self, process, replacing):
        store = self.store
        if self.holder() and not (replacing and replacing.epoch == store.epoch):
            return None
        store.epoch, store.holder = store.epoch + 1, process
        store.expires = self.timeline.seconds + leases.DURATION
        return leases.Lease("leader", store.epoch)

    def release(self, lease):
        if lease.epoch == self.store.epoch:
            self.store.holder = None


class MemoryTransaction:
    """Stands for `scheduler.storage.Transaction`, and for what other services do in theirs."""

    def __init__(self, store, timeline):
        self._store, self._timeline = store, timeline
        self._saved = None
        # For the checks:
        self.read = []  # letters
        self.log = []  # in order: each `Changes`, each `DagLoaded`, each run that is set aside
        self.runs_loaded = self.rows_rewritten = 0

    def roll_back(self):
        vars(self._store).update(self._saved or {})

    def _writable(self):
        self._saved = self._saved or self._store.snapshot()
        return self._store

    # The leader

    def renew(self, lease):
        if lease.epoch != self._store.epoch or not self._store.holder:
            raise leases.Deposed
        # Kept after a rollback, as if the transaction had held the row's lock until then.
        self._store.expires = self._timeline.seconds + leases.DURATION

    def letters(self, most):
        now = self._timeline.seconds
        self.read = [letter for letter, at in self._store.inbox.values() if at <= now][:most]
        return self.read

    def delete(self, letters):
        for letter in letters:
            self._writable().inbox.pop(letter.id, None)

    def post(self, messages):
        for message, run in messages:
            self.post_bytes(msgspec.json.encode(message), run)

    def runs_with_news(self):
        return {letter.run for letter, _ in self._store.inbox.values()} - {None}

    def has_reply(self, key):
        return key in self._store.replies

    def pools(self):
        return list(self._store.pools.values())

    def dag_ids(self):
        return sorted(self._store.specs)

    def dag(self, dag_id):
        if dag_id in self._store.unreadable:
            raise BadRow(f"DAG {dag_id} cannot be read")
        loaded = self._store.load_dag(dag_id)
        self.log.append(loaded)
        return loaded if loaded.spec.awaits else replace(loaded, heard=None)

    def unfinished_runs(self):
        return {run.id: run.dag_id for run in self._store.unfinished_runs()}

    def load(self, run):
        self.runs_loaded += 1
        return self._store.load_run(run)

    def unended_attempts(self):
        return {a.id for a in self._store.attempts.values() if a.state is not AttemptState.ENDED}

    def answer(self, question, now):
        if isinstance(question, Revoke):
            return self._revoke(question.attempt, now)
        answer = self._store.answer(question, now)
        self.runs_loaded += isinstance(answer, RunLoaded | FoundToRepair | DateFound)
        return answer

    def flush(self):
        """No write waits here."""

    def write(self, changes):
        if changes == NO_CHANGES:
            return
        store = self._writable()
        if any(task.label == REFUSED_LABEL for task in changes.tasks.values()):
            raise BadRow(REFUSED_LABEL)
        assert store.replies.keys().isdisjoint(changes.replies), "a command is obeyed twice"
        assert not any(a.id in store.attempts for a in changes.attempts), "an id is used twice"
        self.rows_rewritten += sum(store.tasks[k[0]].get(k) == t for k, t in changes.tasks.items())
        store.write(changes)
        store.errands |= {a.id: None for a in changes.attempts if a.state is AttemptState.QUEUED}
        # With the store's copies, for `core` goes on changing its own.
        copies = {
            "dags": {dag_id: store.dags[dag_id] for dag_id in changes.dags},
            "runs": {run: store.runs[run] for run in changes.runs},
            "new_runs": {run: store.runs[run] for run in changes.new_runs},
            "tasks": {key: store.tasks[key[0]][key] for key in changes.tasks},
        }
        self.log.append(dataclasses.replace(changes, **copies))

    def set_run_aside(self, run, why, now):
        store = self._writable()
        for key, task in store.tasks[run].items():
            if task.attempt is not None:
                self._revoke(task.attempt, now)
            if task.state not in FINISHED_STATES:
                store.tasks[run][key] = replace(
                    task,
                    state=TaskState.FAILED,
                    attempt=None,
                    stopping_as=None,
                    wake_at=None,
                    end_date=now,
                    error=why,
                )
        store.runs[run] = replace(
            store.runs[run], state=RunState.FAILED, end_date=now, reason=SET_ASIDE, error=why
        )
        self.log.append(store.runs[run])

    def set_dag_aside(self, dag_id, why):
        store = self._writable()
        store.dags[dag_id] = replace(store.dags[dag_id], error=why)

    def _revoke(self, attempt, now):
        store = self._writable()
        store.errands.pop(attempt, None)
        store.attempts[attempt] = replace(store.attempts[attempt])
        if store.attempts[attempt].state is AttemptState.RUNNING:
            store.errands[attempt] = store.workers[attempt]
        return store.answer(Revoke(attempt), now)

    # The others

    def post_bytes(self, body, run):
        store, timeline = self._writable(), self._timeline
        # Ids commit out of order, so a letter can be overtaken by later ones.
        delay = timeline.dice.uniform(0, 4) if timeline.strikes("late message", "inbox") else 0
        store.last_letter += 1
        letter = Letter(store.last_letter, run, FORMAT, body)
        store.inbox[letter.id] = letter, timeline.seconds + delay

    def put_dag(self, spec):
        store = self._writable()
        store.specs[spec.dag_id] = spec
        store.dags.setdefault(spec.dag_id, DagRecord(dag_id=spec.dag_id))
        self.post([(DagChanged(spec.dag_id), None)])

    def add_backfill(self, record, dates):
        return self._writable().add_backfill(record, dates)

    def claim(self, worker, kinds, most, now):
        """The attempts to start, and those to stop."""
        store = self._writable()
        mine = [
            attempt
            for attempt, stopper in sorted(store.errands.items())
            if stopper in (None, worker) and store.attempts[attempt].kind in kinds
        ]
        starts, stops = [], []
        for attempt in mine[:most]:
            (stops if store.errands.pop(attempt) else starts).append(attempt)
        for attempt in starts:
            record = replace(store.attempts[attempt], state=AttemptState.RUNNING, started_at=now)
            store.attempts[attempt], store.workers[attempt] = record, worker
            if record.kind is AttemptKind.TASK:
                self.post([(AttemptStarted(attempt, now), record.run)])
        return starts, stops

    def end(self, record, report, now):
        store = self._writable()
        stored = store.attempts[record.id]
        if stored.state is not AttemptState.RUNNING:
            return
        if record.kind is AttemptKind.CALLBACK and report.outcome is Outcome.NOT_STARTED:
            store.attempts[record.id] = replace(stored, state=AttemptState.QUEUED, started_at=None)
            store.errands[record.id] = None
            return
        store.attempts[record.id] = replace(
            stored, state=AttemptState.ENDED, outcome=report.outcome
        )
        if record.kind is not AttemptKind.CALLBACK:
            self.post([(AttemptEnded(record.id, now, report), record.run)])
