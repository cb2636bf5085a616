"""Airflow's tables as queries on ours, put before a statement in a `WITH` clause.

Stored views would need a migration for each change, and could not show what is encrypted or inside
a DAG's spec. Those columns are worked out here, and only for a statement that names them.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.model.records import MAIN_SHARD
from tradewind.model.states import AttemptKind, Presence, RunType
from tradewind.model.text import storable
from tradewind.sdk.dag_model import columns_of
from tradewind.store import dags, pools, vault
from tradewind.store import tables as ours
from tradewind.store.expressions import BytesAsText, FromEpoch, LeadingField, SecondsBetween
from tradewind.store.metadata import statements, tables
from tradewind.store.tables import attempt, dag_task, run, task

_EVERY_COLUMN = re.compile(r"(?:select|distinct|[,.])\s*\*")


def supplied(connection: Connection, statement: str, own_run: int) -> str:
    """The statement, with the tables of Airflow's that it reads."""
    dialect = connection.dialect
    names = statements.read_by(statement)
    if not (names and statements.takes_with_clause(statement, dialect.name)):
        return statement
    reader = _Reader(connection, statement.lower(), own_run)
    # Or a table that is read twice would first be copied whole. MariaDB has no such words.
    inline = "" if dialect.name == "mysql" else "NOT MATERIALIZED "
    definitions = ", ".join(
        f"{dialect.identifier_preparer.quote_identifier(name)} AS {inline}"
        f"({_VIEWS[name](reader).compile(dialect=dialect, compile_kwargs={'literal_binds': True})})"
        for name in sorted(names)
    )
    return statements.with_definitions(statement, definitions)


@dataclass
class _Reader:
    connection: Connection
    statement: str
    own_run: int

    def sees_run(self) -> sa.ColumnElement[bool]:
        """A test run is no part of history, but sees itself."""
        own = run.alias()
        own_shard = sa.select(own.c.shard).where(own.c.id == self.own_run).scalar_subquery()
        return run.c.shard.in_([MAIN_SHARD, own_shard])

    def worked_out(
        self,
        table: sa.Table,
        key: sa.Column[str],
        names: str,
        rows: Callable[[Connection], Mapping[str, Mapping[str, Any]]],
    ) -> list[sa.Label[Any]]:
        wants_all = _EVERY_COLUMN.search(self.statement)
        wanted = [n for n in names.split() if wants_all or re.search(rf"\b{n}\b", self.statement)]
        found = rows(self.connection) if wanted else {}

        def column(name: str) -> sa.ColumnElement[Any]:
            values = {
                k: _literal(v) for k, row in found.items() if (v := row.get(name)) is not None
            }
            return sa.case(values, value=key) if values else sa.cast(None, table.c[name].type)

        return [column(name).label(name) for name in wanted]


def _literal(value: object) -> sa.ColumnElement[Any]:
    return sa.literal(storable(value) if isinstance(value, str) else value)


def _dates() -> tuple[sa.ColumnElement[Any], ...]:
    return run.c.logical_date, run.c.logical_date.label("execution_date")


def _dag_run(reader: _Reader) -> sa.Select[Any]:
    return sa.select(
        *run.c["id", "dag_id", "run_id", "run_type", "state", "triggered_by"],
        *run.c["triggering_user_name", "bundle_version", "data_interval_start"],
        *run.c["data_interval_end", "run_after", "queued_at", "start_date", "end_date"],
        *_dates(),
        (run.c.run_type == RunType.MANUAL.value).label("external_trigger"),
        BytesAsText(run.c.conf).label("conf"),
        FromEpoch(run.c.updated_at).label("updated_at"),
    ).where(reader.sees_run())


def _task_instance(reader: _Reader) -> sa.Select[Any]:
    its_task = (dag_task.c.dag_id == run.c.dag_id) & (dag_task.c.task_id == task.c.task_id)
    account = BytesAsText(attempt.c.account)
    of_last_attempt = {
        "job_id": attempt.c.id,
        "queued_dttm": attempt.c.queued_at,
        "hostname": LeadingField(account, 4, "$.host"),
        "unixname": LeadingField(account, 8, "$.user"),
    }
    last_attempt = (
        sa.select()
        .where(*(attempt.c[name] == task.c[name] for name in ("run", "task_id", "map_index")))
        .where(attempt.c.kind == AttemptKind.TASK.value)
        .order_by(attempt.c.id.desc())
        .limit(1)
        .correlate(task)
    )
    return (
        sa.select(
            *run.c["dag_id", "run_id"],
            *_dates(),
            *task.c["task_id", "map_index", "state", "try_number", "start_date", "end_date"],
            *dag_task.c["operator", "pool", "pool_slots", "queue", "executor"],
            dag_task.c.display_name.label("task_display_name"),
            dag_task.c.priority.label("priority_weight"),
            (task.c.tries_before_clear + sa.func.coalesce(dag_task.c.retries, 0)).label(
                "max_tries"
            ),
            task.c.label.label("rendered_map_index"),
            SecondsBetween(task.c.start_date, task.c.end_date).label("duration"),
            *(last_attempt.add_columns(v).label(name) for name, v in of_last_attempt.items()),
            FromEpoch(task.c.updated_at).label("updated_at"),
        )
        .select_from(run.join(task, task.c.run == run.c.id).outerjoin(dag_task, its_task))
        .where(reader.sees_run())
    )


def _xcom(reader: _Reader) -> sa.Select[Any]:
    return sa.select(
        run.c.id.label("dag_run_id"),
        *run.c["dag_id", "run_id"],
        *_dates(),
        *ours.xcom.c["task_id", "map_index", "key", "value"],
        FromEpoch(ours.xcom.c.at).label("timestamp"),
    ).where(ours.xcom.c.run == run.c.id, reader.sees_run())


def _dag(reader: _Reader) -> sa.Select[Any]:
    def of_specs(connection: Connection) -> dict[str, dict[str, Any]]:
        return {each.spec.dag_id: columns_of(each.spec) for each in _stored_dags(connection)}

    dag, file = ours.dag, ours.file
    names = """dag_display_name description owners schedule_interval timetable_summary
        max_active_runs max_active_tasks"""
    return sa.select(
        *dag.c["dag_id", "fileloc", "is_paused"],
        (dag.c.presence != Presence.REMOVED.value).label("is_active"),
        (dag.c.presence == Presence.REMOVED.value).label("is_stale"),
        sa.false().label("is_subdag"),
        sa.cast(None, sa.Text).label("root_dag_id"),
        dag.c.next_logical_date.label("next_dagrun"),
        dag.c.next_run_after.label("next_dagrun_create_after"),
        *reader.worked_out(tables.dag, dag.c.dag_id, names, of_specs),
        file.c.parsed_at.label("last_parsed_time"),
        (sa.func.coalesce(sa.func.length(file.c.problems), 0) > len("[]")).label(
            "has_import_errors"
        ),
        *[dag.c.spec.label("tw_spec")] * ("tw_spec" in reader.statement),
    ).outerjoin_from(dag, file, file.c.path == dag.c.fileloc)


def _stored_dags(connection: Connection) -> list[dags.StoredDag]:
    return dags.listed(connection, with_removed=True)[0]


def _dag_tag(reader: _Reader) -> sa.SelectBase:
    """Every DAG's first tag, then every second one: a union of few parts, however many DAGs."""
    by_position: dict[int, dict[str, sa.ColumnElement[Any]]] = defaultdict(dict)
    for each in _stored_dags(reader.connection):
        for position, tag in enumerate(each.spec.tags):
            by_position[position][each.spec.dag_id] = _literal(tag)
    dag_id = ours.dag.c.dag_id
    parts = [
        sa.select(sa.case(tags, value=dag_id).label("name"), dag_id).where(dag_id.in_(list(tags)))
        for tags in by_position.values()
    ]
    return sa.union_all(sa.select(dag_id.label("name"), dag_id).where(sa.false()), *parts)


def _variable(reader: _Reader) -> sa.Select[Any]:
    return sa.select(*ours.variable.c["key", "description"])


def _connection(reader: _Reader) -> sa.Select[Any]:
    """Of what is encrypted, only the type goes into a statement, which a server may log."""

    def decrypted(connection: Connection) -> dict[str, dict[str, Any]]:
        return {key: json.loads(text) for key, text in vault.every_connection(connection).items()}

    key = ours.connection.c.key
    fields = reader.worked_out(tables.connection, key, "conn_type", decrypted)
    return sa.select(key.label("conn_id"), *fields)


def _slot_pool(reader: _Reader) -> sa.SelectBase:
    pool, default = ours.pool, pools.default()
    stored = sa.select(
        pool.c.name.label("pool"), *pool.c["slots", "description", "include_deferred"]
    )
    if reader.connection.scalar(sa.select(pool.c.name).filter_by(name=default.name)):
        return stored
    fields = map(_literal, (default.name, default.slots, default.description))
    return sa.union_all(stored, sa.select(*fields, sa.false()))


_VIEWS: dict[str, Callable[[_Reader], sa.SelectBase]] = {
    "connection": _connection,
    "dag": _dag,
    "dag_run": _dag_run,
    "dag_tag": _dag_tag,
    "slot_pool": _slot_pool,
    "task_instance": _task_instance,
    "variable": _variable,
    "xcom": _xcom,
}
