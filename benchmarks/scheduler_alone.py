"""Run each stored DAG once, and print what that cost. `scheduler` runs it in our own Python.

Its argument is the process that the database's server is a child of.
"""

import gc
import json
import multiprocessing
import os
import resource
import sys
import time
from datetime import UTC, datetime

import sqlalchemy as sa
from racelib import processes

from tradewind.config.sources import home
from tradewind.executors.mixed import Executors
from tradewind.model.events import CreateRun
from tradewind.model.records import MAIN_SHARD, RunRecord
from tradewind.model.report import Account, Report
from tradewind.model.states import Outcome, RunType, TaskState
from tradewind.processes.bell import Bell
from tradewind.protocol.launch import Result
from tradewind.scheduler.audit import Audit
from tradewind.scheduler.chores import Chores
from tradewind.scheduler.observers import prometheus
from tradewind.scheduler.observers.effort import Timesheet
from tradewind.scheduler.observers.observation import Observers
from tradewind.scheduler.overseer import Overseer
from tradewind.scheduler.service import OBJECTS_BETWEEN_COLLECTIONS, Scheduler
from tradewind.scheduler.shards import MainShard
from tradewind.scheduler.storage import Storage
from tradewind.scheduler.term import Conduct
from tradewind.store import dags, inbox, tables
from tradewind.store.hints import Hint
from tradewind.store.schema import open_database
from tradewind.worker.spool import Spool
from tradewind.worker.store_ledger import Post, StoreLedger

RUN_ID = "measured"
FIELDS = {"templates_dict": None, "op_args": [], "op_kwargs": {}}  # a PythonOperator's
SUCCESS = Result(Report(Outcome.SUCCESS), account=Account("worker-1", "etl", 1000, FIELDS))


def work_instantly(is_ready):
    """A real worker's ledger, with no supervisor behind it."""
    database, bell = open_database(), Bell()
    post = Post(database, MAIN_SHARD, bell, Hint(database, "scheduler").send)
    ledger = StoreLedger(post, Spool(home() / "spool"))

    def succeed(errands):
        for launch in errands.launches:
            ledger.add(launch.attempt, SUCCESS)

    with Hint(database, "worker").listen(bell):
        is_ready.set()
        ledger.run(succeed)


class Leader:
    """Wired as the service is, with its metrics, but without canaries and a heartbeat."""

    def __init__(self, database):
        self.ended_runs = self.batches = 0
        self.longest_batch = 0.0
        self._chores, bell = Chores(database), Bell()
        self.scheduler = Scheduler(
            Storage(database, MainShard()),
            Executors(database, bell.ring),
            self._after_commit,
            Hint(database, "scheduler").listen,
            Conduct(duties=[Overseer(), Audit()]),
            bell,
        )
        census = self.scheduler.leadership.take_census
        self._observe = Observers(database, census, [Timesheet(), prometheus.record])

    def _after_commit(self, batch):
        self._observe(batch)
        self._chores(batch)
        self.ended_runs += sum(bool(r.end_date) for c in batch.changes for r in c.runs.values())
        if not batch.has_loaded:
            self.batches += 1
            self.longest_batch = max(self.longest_batch, batch.stopwatch.total)


def trigger_all(database):
    common = {"run_id": RUN_ID, "run_type": RunType.MANUAL, "run_after": datetime.now(UTC)}
    with database.write() as connection:
        runs = [RunRecord(dag_id=dag_id, **common) for dag_id in dags.ids(connection)]
        inbox.post(connection, MAIN_SHARD, [(CreateRun(run, key=run.dag_id), None) for run in runs])
    return len(runs)


def count_successes(database):
    task, run = tables.task, tables.run
    query = sa.select(sa.func.count()).join_from(run, task, task.c.run == run.c.id)
    with database.write_without_deadline() as connection:
        return connection.scalar(
            query.where(run.c.run_id == RUN_ID, task.c.state == TaskState.SUCCESS)
        )


def meters(worker):
    server = processes.descendants(int(sys.argv[1]), skip=[os.getpid()])
    return {
        "s": time.perf_counter(),
        "cpu_s": time.process_time(),
        "worker_cpu_s": processes.cpu_seconds(processes.descendants(worker.pid, inclusive=True)),
        "db_cpu_s": processes.cpu_seconds(server),
        "peak_bytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024,
    }


def main():
    gc.freeze()  # as the watchdog leaves it for a service
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    is_ready = multiprocessing.Event()
    worker = multiprocessing.Process(target=work_instantly, args=(is_ready,), daemon=True)
    worker.start()
    if not is_ready.wait(60):
        sys.exit("The worker did not start.")
    database = open_database()
    leader = Leader(database)
    while not leader.scheduler.turn():  # it loads the DAGs, and reads the parser's messages
        pass

    before, runs = meters(worker), trigger_all(database)
    pause = 0.0
    while leader.ended_runs < runs:
        if not leader.scheduler.bell.wait(pause) and not worker.is_alive():
            sys.exit("The worker has died.")
        pause = leader.scheduler.turn()
    spent = {name: after - before[name] for name, after in meters(worker).items()}

    tasks = count_successes(database)
    costs = "cpu_s", "worker_cpu_s", "db_cpu_s"
    figures = {
        "tasks": tasks,
        "tasks_per_s": round(tasks / spent["s"]),
        **{f"{name}_per_task": round(spent[name] / tasks, 7) for name in costs},
        "peak_bytes_per_task": round(spent["peak_bytes"] / tasks),
        "batches": leader.batches,
        "longest_batch_ms": round(leader.longest_batch * 1000),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
