"""A past for an installation, written as the parser and the leader would have written it."""

import itertools
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from tradewind.core.changes import Changes
from tradewind.model.records import AttemptRecord, RunRecord, TaskRecord
from tradewind.model.spec import DagSpec, TaskSpec
from tradewind.store import files, leading, tables

AWKWARD = b'"\\u0000 \\ud800" NaN \x00\xff'  # what a JSON column would refuse


def day(number):
    return datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=number)


class Past:
    def __init__(self, database):
        self.database, self._ids = database, itertools.count(1)

    def parse(self, dag_id="d", tasks=("t",), at=0, source=b"", **options):
        made = tuple(
            each if isinstance(each, TaskSpec) else TaskSpec(task_id=each) for each in tasks
        )
        spec = DagSpec(dag_id=dag_id, tasks=made, **options)
        with self.database.write() as connection:
            done = files.record(connection, f"/{dag_id}.py", source, [spec], [], day(at))
            connection.execute(tables.inbox.delete())  # as a leader would have
        return done

    def run(self, number, state="success", tasks=("t",), shard="main", **fields):
        """Of that day, and named after it."""
        has_ended, date = state in ("success", "failed"), day(number)
        usual = {"dag_id": "d", "run_id": f"day{number}", "run_type": "scheduled"}
        usual |= dict.fromkeys(["logical_date", "run_after", "queued_at", "start_date"], date)
        usual["end_date"] = date + timedelta(hours=1) if has_ended else None
        run = RunRecord(id=next(self._ids), state=state, **usual | {"conf": AWKWARD} | fields)
        changes = Changes(new_runs={run.id: run})
        for name in tasks:
            task = TaskRecord(run=run.id, task_id=name, state=state, try_number=1)
            changes.new_tasks[task.key] = task
            changes.attempts.append(self.attempt(run.id, task_id=name))
        with self.database.write() as connection:
            leading.write(connection, shard, changes)
        key = {"run": run.id, "map_index": -1, "key": "k", "value": AWKWARD}
        self.insert(tables.xcom, *(key | {"task_id": name} for name in tasks))
        return run

    def attempt(self, run, **fields):
        usual = {"kind": "task", "state": "ended", "task_id": "t", "version": "v"}
        return AttemptRecord(id=next(self._ids), run=run, queued_at=day(0), **usual | fields)

    def write(self, **changes):
        with self.database.write() as connection:
            leading.write(connection, "main", Changes(**changes))

    def insert(self, table, *rows):
        if rows:
            self.database.transact(lambda connection: connection.execute(table.insert(), rows))

    def values(self, column):
        with self.database.read() as connection:
            return sorted(connection.scalars(sa.select(column)))

    def days(self):
        return sorted(int(name.removeprefix("day")) for name in self.values(tables.run.c.run_id))
