"""Airflow's tables as DAG code knows them. `views` gives them their rows."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import Boolean, Column, Double, Integer, LargeBinary, Table, Text

from tradewind.model.states import RunState, RunType, TaskState
from tradewind.store.metadata.types import Json, Member, Moment

metadata = sa.MetaData()


def _columns(kind: Any, names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names.split()]


dag_run = Table(
    "dag_run",
    metadata,
    Column("id", sa.BigInteger, primary_key=True),
    *_columns(Text, "dag_id run_id triggered_by triggering_user_name bundle_version"),
    Column("run_type", Member(RunType)),
    Column("state", Member(RunState)),
    Column("external_trigger", Boolean),
    Column("conf", Json),
    *_columns(Moment, "execution_date logical_date data_interval_start data_interval_end"),
    *_columns(Moment, "run_after queued_at start_date end_date updated_at"),
)

task_instance = Table(
    "task_instance",
    metadata,
    *_columns(Text, "dag_id run_id task_id operator pool queue executor"),
    *_columns(Text, "task_display_name rendered_map_index hostname unixname"),
    Column("job_id", sa.BigInteger),
    *_columns(Integer, "map_index try_number max_tries pool_slots priority_weight"),
    Column("state", Member(TaskState)),
    Column("duration", Double),
    *_columns(Moment, "execution_date logical_date queued_dttm start_date end_date updated_at"),
    sa.PrimaryKeyConstraint("dag_id", "task_id", "run_id", "map_index"),
    sa.ForeignKeyConstraint(["dag_id", "run_id"], [dag_run.c.dag_id, dag_run.c.run_id]),
)

xcom = Table(
    "xcom",
    metadata,
    *_columns(Text, "dag_id run_id task_id key"),
    Column("dag_run_id", sa.BigInteger),
    Column("map_index", Integer),
    Column("value", LargeBinary),
    *_columns(Moment, "timestamp execution_date logical_date"),
    sa.PrimaryKeyConstraint("dag_run_id", "task_id", "map_index", "key"),
    sa.ForeignKeyConstraint(task_instance.primary_key.columns.keys(), [*task_instance.primary_key]),
)

dag = Table(
    "dag",
    metadata,
    Column("dag_id", Text, primary_key=True),
    *_columns(Text, "fileloc dag_display_name description owners root_dag_id"),
    *_columns(Text, "schedule_interval timetable_summary"),
    *_columns(Boolean, "is_paused is_active is_stale is_subdag has_import_errors"),
    *_columns(Integer, "max_active_runs max_active_tasks"),
    *_columns(Moment, "next_dagrun next_dagrun_create_after last_parsed_time"),
    Column("tw_spec", LargeBinary),
)

dag_tag = Table(
    "dag_tag",
    metadata,
    Column("name", Text, primary_key=True),
    Column("dag_id", Text, sa.ForeignKey(dag.c.dag_id), primary_key=True),
)

variable = Table(
    "variable", metadata, Column("key", Text, primary_key=True), Column("description", Text)
)

connection = Table(
    "connection",
    metadata,
    Column("conn_id", Text, primary_key=True),
    Column("conn_type", Text),
)

slot_pool = Table(
    "slot_pool",
    metadata,
    Column("pool", Text, primary_key=True),
    Column("slots", Integer),
    Column("description", Text),
    Column("include_deferred", Boolean),
)
