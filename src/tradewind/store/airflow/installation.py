"""Airflow's DAGs, settings and signs of life."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from tradewind.model.errors import TradewindError
from tradewind.model.schedule import Interval
from tradewind.store.airflow.source import Select, Source

_BUSY = "queued", "running", "deferred", "restarting"
_OF_A_CONNECTION = (
    "conn_type",
    "description",
    "host",
    "login",
    "password",
    "schema",
    "port",
    "extra",
)

# The tables that are read, by a column that came with them, or soon after.
_NEEDED = {
    "dag.dag_id": "dag dag_run task_instance xcom job variable connection slot_pool",
    "dag_run.log_template_id": "log_template task_map",
    "dag_run.updated_at": (
        "dag_run_note task_instance_note asset|dataset asset_event|dataset_event "
        "asset_dag_run_queue|dataset_dag_run_queue dagrun_asset_event|dagrun_dataset_event"
    ),
    "task_instance.executor": "task_instance_history",
}

# Tables whose rows are not imported, with what people call those.
_OTHERS = {
    "ab_user": "users",
    "log": "entries of the audit log",
    "sla_miss": "SLA misses",
    "asset_event|dataset_event": "past asset events",
    "backfill": "records of backfills",
    "task_state_store": "values in tasks' state stores",
    "asset_state_store": "values in assets' state stores",
}


class Dag(NamedTuple):
    dag_id: str
    is_paused: bool
    is_gone: bool  # its file no longer defines it
    runs: int
    has_busy_tasks: bool
    next: Interval | None  # of the run that Airflow would schedule next, where it says

    @property
    def is_active(self) -> bool:
        return not (self.is_paused or self.is_gone)

    @property
    def may_be_busy(self) -> bool:
        return self.is_active or self.has_busy_tasks


def check_access(source: Source) -> None:
    """MySQL hides a table that may not be read, so a running Airflow would seem to have stopped."""
    lacking = []
    for sign, needed in _NEEDED.items():
        table, _, column = sign.partition(".")
        if column in source[table]:
            lacking += [names for names in needed.split() if not _can_read(source, names)]
    if lacking:
        names = ", ".join(lacking).replace("|", " or ")
        raise TradewindError(
            f"These tables of {source} are missing, or may not be read: {names}. "
            "Grant SELECT on them. Nothing was imported."
        )


def _can_read(source: Source, names: str) -> bool:
    try:
        if table := source[names]:
            with source.read() as connection:
                connection.execute(sa.select(table.clause).limit(0))
    except TradewindError:
        with source.read():  # which fails in its turn if the trouble is not with that table
            return False
    return bool(table)


def dags(source: Source) -> list[Dag]:
    dag, run, task = source["dag"], source["dag_run"], source["task_instance"]
    span = "next_dagrun_data_interval_start", "next_dagrun_data_interval_end"
    with source.read() as connection:
        counting = run.select("dag_id").add_columns(sa.func.count()).group_by(run["dag_id"])
        counts: dict[str, int] = dict(connection.execute(counting).all())
        busy = set(connection.scalars(task.select("dag_id").where(task["state"].in_(_BUSY))))
        rows = connection.execute(dag.select("dag_id", "is_paused", "is_stale", "is_active", *span))
        found = [
            Dag(
                name,
                bool(is_paused),
                bool(is_stale) if "is_stale" in dag else not is_active,
                counts.pop(name, 0),
                name in busy,
                Interval(start, end) if start and end else None,
            )
            for name, is_paused, is_stale, is_active, start, end in rows
        ]
    found += [Dag(name, True, True, count, False, None) for name, count in counts.items() if name]
    return sorted(found)


def last_sign_of_life(source: Source) -> datetime | None:
    """Of a scheduler, a backfill or a task that has not said that it has ended."""
    job, task = source["job"], source["task_instance"]
    kinds = "SchedulerJob", "BackfillJob", "LocalTaskJob"
    of_jobs = sa.select(sa.func.max(job["latest_heartbeat"])).where(
        job["state"] == "running", job["job_type"].in_(kinds)
    )
    of_tasks = sa.select(sa.func.max(task["last_heartbeat_at"])).where(task["state"] == "running")
    queries = [of_jobs] * bool(job) + [of_tasks] * ("last_heartbeat_at" in task)
    with source.read() as connection:
        return max(filter(None, map(connection.scalar, queries)), default=None)


def variables(source: Source) -> Sequence[sa.RowMapping]:
    return _rows(source, "variable", "key", "val", "description", "is_encrypted", "team_name")


def connections(source: Source) -> Sequence[sa.RowMapping]:
    flags = "is_encrypted", "is_extra_encrypted"
    return _rows(source, "connection", "conn_id", *_OF_A_CONNECTION, *flags, "team_name")


def pools(source: Source) -> Sequence[sa.RowMapping]:
    return _rows(source, "slot_pool", "pool", "slots", "description", "include_deferred")


def log_templates(source: Source) -> dict[int, str]:
    """By their ids. There are none before Airflow 2.3."""
    return {row["id"]: row["filename"] for row in _rows(source, "log_template", "id", "filename")}


def others(source: Source) -> dict[str, int]:
    """How many there are of each kind of row that is not read, as far as they may be counted."""
    queries: dict[str, Select] = {
        what: sa.select(sa.func.count()).select_from(source[names].clause)
        for names, what in _OTHERS.items()
        if _can_read(source, names)
    }
    run, task = source["dag_run"], source["task_instance"]
    if "run_id" not in task:
        its_run = sa.exists().where(
            *(run[key] == task[key] for key in ("dag_id", "execution_date"))
        )
        orphans = sa.select(sa.func.count()).select_from(task.clause).where(~its_run)
        queries["task instances that have no run"] = orphans
    with source.read() as connection:
        return {what: connection.execute(query).scalar_one() for what, query in queries.items()}


def _rows(source: Source, name: str, *columns: str) -> Sequence[sa.RowMapping]:
    if not (table := source[name]):
        return []
    with source.read() as connection:
        return connection.execute(table.select(*columns).order_by(table["id"])).mappings().all()
