"""Give the stored DAGs a past of N task instances or a few more, each with its attempt.

The database makes the rows itself. `scheduler` runs this in our own Python.
"""

import itertools
import math
import sys
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from tradewind.model.records import MAIN_SHARD
from tradewind.store.schema import open_database
from tradewind.store.tables import attempt, dag_task, run, task

RUNS_AT_ONCE = 200
IDS_FOR_EACH_RUN = 1000  # no DAG has more tasks
AFTERWARDS = {
    "postgresql": ["VACUUM ANALYZE", "CHECKPOINT"],
    "mysql": [f"ANALYZE TABLE {run.name}, {task.name}, {attempt.name}"],
}


def past_runs(sizes, instances):
    """Hourly, and oldest first. Their ids are below any that a leader hands out."""
    hours, ids = math.ceil(instances / sum(sizes.values())), itertools.count(1)
    for ago, dag_id in itertools.product(range(hours, 0, -1), sizes):
        if instances <= 0:
            return
        instances -= sizes[dag_id]
        at = datetime.now(UTC) - timedelta(hours=ago)
        yield (
            {"id": next(ids), "shard": MAIN_SHARD, "dag_id": dag_id, "run_id": f"past_{ago}"}
            | {"run_type": "manual", "state": "success", "conf": b"{}"}
            | dict.fromkeys(["logical_date", "run_after", "start_date", "end_date"], at)
        )


def fill(connection, table, runs, constants, **columns):
    """Add a row for each task of each of the runs."""
    columns |= {"run": run.c.id, "task_id": dag_task.c.task_id, "map_index": sa.literal(-1)}
    columns |= {name: sa.literal(value) for name, value in constants.items()}
    rows = (
        sa.select(*columns.values())
        .join_from(run, dag_task, run.c.dag_id == dag_task.c.dag_id)
        .where(run.c.id.between(runs[0]["id"], runs[-1]["id"]))
        .order_by(run.c.id, dag_task.c.task_id)
    )
    connection.execute(table.insert().from_select(list(columns), rows))


def add(connection, runs):
    connection.execute(run.insert(), runs)
    began, ended = run.c.start_date, run.c.end_date
    tried = {"try_number": 1, "reschedules": 0}
    of_task = {"state": "success", "tries_before_clear": 0, "cut_short": False, "is_forced": False}
    fill(connection, task, runs, tried | of_task, ready_at=began, start_date=began, end_date=ended)
    of_attempt = (
        {"kind": "task", "state": "ended", "outcome": "success", "max_tries": 0, "of_run": False}
        | {"version": "0" * 16, "worker": "0" * 32}
        | {"executor": "LocalExecutor", "queue": "default"}
    )
    position = sa.func.row_number().over(partition_by=run.c.id, order_by=dag_task.c.task_id)
    times = {"queued_at": began, "started_at": began, "ended_at": ended}
    its_id = run.c.id * IDS_FOR_EACH_RUN + position
    fill(connection, attempt, runs, tried | of_attempt, id=its_id, **times)


def main():
    database = open_database()
    with database.read() as connection:
        counts = sa.select(dag_task.c.dag_id, sa.func.count()).group_by(dag_task.c.dag_id)
        runs = past_runs(dict(connection.execute(counts).all()), int(sys.argv[1]))
    while some := list(itertools.islice(runs, RUNS_AT_ONCE)):
        with database.write_without_deadline() as connection:
            add(connection, some)
    # As a server would have done by itself over those weeks. SQLite would not.
    with database.outside_transactions() as connection:
        for statement in AFTERWARDS.get(database.kind, ()):
            connection.exec_driver_sql(statement)


if __name__ == "__main__":
    main()
