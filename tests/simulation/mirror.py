"""Repeating every call to the in-memory database on a real one, and comparing what they say."""

from contextlib import contextmanager

import sqlalchemy as sa
from simulation.memory import MemoryDatabase
from simulation.timeline import Broken

from tradewind.model.events import FORMAT
from tradewind.model.records import MAIN_SHARD
from tradewind.protocol.launch import Result
from tradewind.scheduler.shards import MainShard
from tradewind.scheduler.storage import Transaction
from tradewind.store import attempts, backfills, dags, files, runs, slas, tables

EVERY = 10_000


class MirroredDatabase(MemoryDatabase):
    def __init__(self, timeline, database):
        super().__init__(timeline)
        self._database = database

    @contextmanager
    def transaction(self):
        with super().transaction() as (_, memory), self._database.write() as connection:
            yield _Both(memory, _Sql(connection, MainShard()), self.store), memory

    def compare_rows(self):
        store, attempt = self.store, tables.attempt.c
        with self._database.read() as connection:
            for run, record in store.runs.items():
                loaded = runs.load(connection, run)
                _agree("a run", record, loaded.record)
                _agree("tasks", store.tasks[run], {task.key: task for task in loaded.tasks})
            for dag_id, record in store.dags.items():
                _agree("a DAG", record, dags.get(connection, dag_id).record)
            _agree(
                "misses", store.slas[::-1], [row for row, _ in slas.listed(connection, None, None)]
            )
            _agree("backfills", list(store.backfills.values()), backfills.listed(connection, None))
            rows = connection.execute(sa.select(attempt.id, attempt.state, attempt.outcome))
            ours = {(a.id, a.state, a.outcome) for a in store.attempts.values()}
            _agree("attempts", ours, set(map(tuple, rows)))
            rows = connection.execute(sa.select(tables.delivery))
            _agree("deliveries", store.deliveries, {(r.event, r.dag_id): r.run for r in rows})


class _Both:
    def __init__(self, memory, sql, store):
        self._memory, self._sql, self._store = memory, sql, store

    def __getattr__(self, name):
        def call(*arguments):
            ours = getattr(self._memory, name)(*arguments)
            _agree(name, ours, getattr(self._sql, name)(*arguments))
            return ours

        return call

    def renew(self, lease):
        """In memory alone: a real lease runs out in real time."""
        self._memory.renew(lease)

    def answer(self, question, now):
        """Only in memory can a run be unreadable."""
        ours = self._memory.answer(question, now)
        if not str(getattr(ours, "run", "")).startswith("cannot be read"):
            _agree("an answer", ours, self._sql.answer(question, now))
        return ours

    def letters(self, most):
        """Only in memory can a letter be late, so there is the choice made."""
        ours = sorted(letter.body for letter, _ in self._store.inbox.values())
        _agree("the inbox", ours, sorted(letter.body for letter in self._sql.letters(EVERY)))
        return self._memory.letters(most)

    def delete(self, letters):
        self._memory.delete(letters)
        for letter in letters:  # the ids differ
            twin = next(each for each in self._sql.letters(EVERY) if each[1:] == letter[1:])
            self._sql.delete([twin])


class _Sql(Transaction):
    def post_bytes(self, body, run):
        row = {"shard": MAIN_SHARD, "run": run, "format": FORMAT, "body": body}
        self.connection.execute(tables.inbox.insert(), row)

    def put_dag(self, spec):
        path = f"{spec.dag_id}.py"
        files.record(self.connection, path, b"", [spec], [], spec.restriction.earliest)

    def add_backfill(self, record, dates):
        return backfills.add(self.connection, record, dates)

    def claim(self, worker, kinds, most, now):
        room = attempts.Room(kinds, most, most)
        errands = attempts.claim(self.connection, MAIN_SHARD, worker, now, room)
        return [record.id for record, _ in errands.launches], errands.stops

    def end(self, record, report, now):
        attempts.end(self.connection, MAIN_SHARD, [attempts.Ending(record, Result(report), now)])


def _agree(what, ours, real):
    if ours != real:
        raise Broken(f"The stores differ on {what}.\nIn memory: {ours}\nIn SQL:    {real}")
