"""Give the stored DAGs a past of N task instances. `racelib.history` runs it in our own Python.

Rows go to the driver as they are, which is several times as fast as through SQLAlchemy.
"""

import itertools
import json
import random
import sys
import time
from collections import defaultdict
from datetime import UTC, datetime
from graphlib import TopologicalSorter

from tradewind.logs import paths
from tradewind.model.records import MAIN_SHARD
from tradewind.store import dags, tables
from tradewind.store.schema import open_database

DAY = 86400
RUNS_OF = {"frequent": 10_000, "huge": 3}
FAILS, RETRIES, SKIPS = 0.003, 0.02, 0.01  # the share of tasks that do
MAP_LENGTH = 8
ORDERS_FOR_EACH_RUN = 0.4  # in the audit log
ERROR = "ConnectionResetError: [Errno 104] Connection reset by peer"

NOW = time.time()
chance = random.Random(0)
ids = itertools.count(1)  # below any that a leader hands out


def moment(seconds):
    """As every database reads it, and SQLite stores it."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(" ", "microseconds")[:26]


class Dag:
    def __init__(self, spec):
        self.spec, self.dag_id, self.version = spec, spec.dag_id, spec.version()
        by_id = {task.task_id: task for task in spec.tasks}
        order = TopologicalSorter({name: task.upstream for name, task in by_id.items()})
        self.tasks = [by_id[name] for name in order.static_order()]
        self.size = sum(MAP_LENGTH if task.map_length else 1 for task in self.tasks)
        self.is_mapped = self.size > len(self.tasks)
        self.seconds = {name: chance.lognormvariate(3, 0.7) for name in by_id}
        self.period, offset = DAY, 0
        if self.dag_id == "frequent":
            self.period = 300
        elif not spec.awaits:
            minute, hour = map(int, spec.schedule.expressions[0].split()[:2])
            offset = hour * 3600 + minute * 60
        settled = NOW - 3600  # so that its last run has ended
        self.last_tick = settled - (settled - offset) % self.period


def planned_runs(all_dags, instances):
    """The time and DAG of each, oldest first. The ordinary DAGs go back as far as it takes."""
    special = [dag for dag in all_dags if dag.dag_id in RUNS_OF]
    runs = [(d.last_tick - n * d.period, d) for d in special for n in range(RUNS_OF[d.dag_id])]
    left = instances - sum(dag.size for _, dag in runs)
    ordinary = [dag for dag in all_dags if dag not in special]
    for days, dag in ((days, dag) for days in itertools.count() for dag in ordinary):
        if left <= 0 and days:
            break
        runs.append((dag.last_tick - days * DAY, dag))
        left -= dag.size
    return sorted(runs, key=lambda run: run[0])


class Past:
    def __init__(self):
        self.rows = defaultdict(list)
        self._last_events = {}

    def add_run(self, tick, dag):
        at = datetime.fromtimestamp(tick, UTC).isoformat()
        run_type = "asset_triggered" if dag.spec.awaits else "scheduled"
        date = None if dag.spec.awaits else moment(tick)
        run = {"id": next(ids), "dag_id": dag.dag_id, "run_id": f"{run_type}__{at}"}
        began, states, ends = tick + chance.random() / 10, {}, {}
        for task in dag.tasks:
            ready = max((ends[name] for name in task.upstream), default=began)
            is_blocked = any("failed" in states[name] for name in task.upstream)
            indexes = range(MAP_LENGTH) if task.map_length else [-1]
            made = [self._add_instance(dag, run, task, n, ready, is_blocked) for n in indexes]
            states[task.task_id] = min(state for state, _ in made)
            ends[task.task_id] = max(end for _, end in made)
        has_failed, ended = "failed" in states["publish"], max(ends.values())
        self.rows[tables.run].append(
            run
            | dict.fromkeys(["logical_date", "data_interval_start", "data_interval_end"], date)
            | dict.fromkeys(["queued_at", "start_date"], moment(began))
            | {"shard": MAIN_SHARD, "run_type": run_type, "run_after": moment(tick), "conf": b"{}"}
            | {"state": "failed" if has_failed else "success", "end_date": moment(ended)}
            | {"reason": "task_failure" if has_failed else "success", "updated_at": ended}
        )
        self._add_events(dag, run, ended, has_failed)
        if chance.random() < ORDERS_FOR_EACH_RUN:
            self.rows[tables.audit].append(
                {"at": moment(ended), "author": "ci", "via": "rest_api", "details": ""}
                | {"action": chance.choice(["clear_tasks", "mark_success", "set_note"])}
                | {"dag_id": dag.dag_id, "run_id": run["run_id"]}
            )

    def _add_instance(self, dag, run, task, index, ready, is_blocked):
        key = {"run": run["id"], "task_id": task.task_id, "map_index": index}
        state, tries, start, end = "upstream_failed", 0, ready, ready
        if not is_blocked:
            state, tries = self._fate_of(dag, task)
        for number in range(1, tries + 1):
            ready = end + task.retry_delay * (number > 1)
            start = ready + chance.uniform(0.01, 0.5)
            end = start + dag.seconds[task.task_id] * chance.uniform(0.7, 1.3)
            outcome = state if number == tries else "failed"
            account = {"host": "worker-1", "user": "etl", "pid": 1000 + run["id"] % 30000}
            fields = {"templates_dict": None, "op_args": [], "op_kwargs": {}}
            self.rows[tables.attempt].append(
                key
                | {"id": next(ids), "kind": "task", "state": "ended", "outcome": outcome}
                | {"try_number": number, "max_tries": task.retries, "reschedules": 0}
                | {"version": dag.version, "of_run": False, "worker": "0" * 32}
                | {"executor": "LocalExecutor", "queue": "default"}
                | {"queued_at": moment(ready), "started_at": moment(start), "ended_at": moment(end)}
                | {"error": ERROR if outcome == "failed" else None}
                | {"account": json.dumps(account | {"fields": fields}).encode()}
            )
            if dag.last_tick <= ready and (dag.period == DAY or ready < dag.last_tick + 600):
                path = paths.of_try(dag.dag_id, run["run_id"], task.task_id, index, number)
                write_log(path, start, outcome)
        is_source = dag.is_mapped and task.task_id == "begin" and state == "success"
        self.rows[tables.task].append(
            key
            | {"state": state, "try_number": tries, "tries_before_clear": 0, "reschedules": 0}
            | {"ready_at": moment(ready) if tries else None, "updated_at": end}
            | {"start_date": moment(start), "end_date": moment(end)}
            | {"map_length": MAP_LENGTH if is_source else None}
            | {"error": ERROR if state == "failed" else None}
            | {"cut_short": False, "is_forced": False}
        )
        if state == "success":
            value = list(range(MAP_LENGTH)) if task.task_id == "begin" else {"rows": int(end % 1e5)}
            self.rows[tables.xcom].append(
                key | {"key": "return_value", "value": json.dumps(value).encode(), "at": end}
            )
        return state, end

    def _fate_of(self, dag, task):
        """Its state and its tries. Only a last task skips, and only a late one of `huge` fails."""
        luck = chance.random()
        if luck < FAILS and (dag.dag_id != "huge" or task.task_id.startswith("layer9")):
            return "failed", 2
        if luck > 1 - SKIPS and task.task_id == "publish":
            return "skipped", 1
        return "success", 2 if luck < RETRIES else 1

    def _add_events(self, dag, run, at, has_failed):
        for asset in dag.spec.assets:
            if dag.spec.awaits:
                if event := self._last_events.pop(asset.uri, None):
                    taken = {"event": event, "dag_id": dag.dag_id, "run": run["id"]}
                    self.rows[tables.delivery].append(taken)
            elif not has_failed:
                self._last_events[asset.uri] = event = next(ids)
                self.rows[tables.asset_event].append(
                    run
                    | {"id": event, "shard": MAIN_SHARD, "at": moment(at), "extra": "{}"}
                    | {"name": asset.name, "uri": asset.uri, "asset_group": asset.group}
                    | {"asset_extra": asset.extra, "task_id": "publish", "map_index": -1}
                )


def write_log(path, start, outcome):
    prefix = f"[{moment(start)[:23].replace(' ', 'T')}Z]"
    lines = [f"{prefix} INFO etl: Copied batch {n} of 40, with 2,500 rows." for n in range(1, 41)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([*lines, *[f"{prefix} ERROR {ERROR}"] * (outcome == "failed"), ""]))


def store(connection, table, rows):
    kind, quoted = connection.dialect.name, connection.dialect.identifier_preparer.quote
    target = f"{table.name} ({', '.join(map(quoted, rows[0]))})"
    values = [tuple(row.values()) for row in rows]
    if kind == "postgresql":
        connection.exec_driver_sql("SET LOCAL TIME ZONE 'UTC'")
        with connection.connection.cursor().copy(f"COPY {target} FROM STDIN") as copy:
            for row in values:
                copy.write_row(row)
    else:
        marks = ", ".join(["?" if kind == "sqlite" else "%s"] * len(rows[0]))
        connection.exec_driver_sql(f"INSERT INTO {target} VALUES ({marks})", values)


def settle(connection, all_dags, since):
    """Leave the DAGs as that past would have, so that the scheduler has nothing to catch up on."""
    connection.execute(tables.dag_version.update().values(created_at=since))
    for dag in (dag for dag in all_dags if not dag.spec.awaits):
        due = datetime.fromtimestamp(NOW - (NOW - dag.last_tick) % dag.period, UTC)
        row = tables.dag.update().filter_by(dag_id=dag.dag_id)
        is_paused = dag.period < DAY
        connection.execute(
            row.values(last_interval_start=due, last_interval_end=due, is_paused=is_paused)
        )


def analyse(database, filled):
    """As a server would have done by itself over those weeks. SQLite would not."""
    statement = {"postgresql": "VACUUM ANALYZE {}", "mysql": "ANALYZE TABLE {}"}.get(database.kind)
    for table in filled if statement else ():
        with database.write_without_deadline() as connection:
            connection.exec_driver_sql("COMMIT")
            connection.exec_driver_sql(statement.format(table.name))


def main():
    database, past = open_database(), Past()
    with database.read() as connection:
        all_dags = [Dag(stored.spec) for stored in dags.listed(connection)[0]]
    runs = planned_runs(all_dags, int(sys.argv[1]))
    for first in range(0, len(runs), 1000):
        for tick, dag in runs[first : first + 1000]:
            past.add_run(tick, dag)
        with database.write_without_deadline() as connection:
            for table, rows in past.rows.items():
                if rows:
                    store(connection, table, rows)
                rows.clear()
    with database.write_without_deadline() as connection:
        settle(connection, all_dags, datetime.fromtimestamp(runs[0][0] - DAY, UTC))
    analyse(database, tables.metadata.sorted_tables)


if __name__ == "__main__":
    main()
