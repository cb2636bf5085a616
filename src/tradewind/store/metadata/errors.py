"""Saying why a statement of DAG code has failed, where the database's own words would not help."""

import re

import sqlalchemy as sa

from tradewind.config import settings
from tradewind.sdk.exceptions import AirflowException, UnsupportedFeature
from tradewind.store import failures
from tradewind.store.metadata import tables

WITHOUT_A_SESSION = (
    "DagRun.find, dag_run.get_task_instances, DagModel.get_dagmodel, XCom.get_many, Variable.get "
    "and BaseHook.get_connection need no session, and work everywhere."
)

_MISSING_TABLE = re.compile(
    r"no such table: (?:\w+\.)?(\w+)|relation \"(?:\w+\.)?(\w+)\" does not|\.(\w+)' doesn't exist"
)
_MISSING_COLUMN = re.compile(r"no such column|column \S+ does not exist|Unknown column")
_OTHERS_OF_AIRFLOW = re.compile(
    r"ab_\w+|asset\w*|dataset\w*|alembic_version|backfill|celery_\w+|dag_(?:code|pickle|version)"
    r"|dag_(?:run_note|warning)|import_error|job|log|rendered_task_instance_fields|serialized_dag"
    r"|sla_miss|task_(?:fail|instance_history|instance_note|map|reschedule)|trigger"
)


def switched_off() -> UnsupportedFeature:
    return UnsupportedFeature(
        f"DAG code may not query the database, as {settings.TASK_DATABASE_ACCESS} is `none`. "
        f"Set it to `read`, or do without: {WITHOUT_A_SESSION}"
    )


def no_database_here() -> UnsupportedFeature:
    return UnsupportedFeature(
        "A session needs Tradewind's database, and this machine has none, as is usual on a Celery "
        f"worker or in a pod. Set {settings.DATABASE_URL} here, run the task with "
        f"executor='LocalExecutor', or do without: {WITHOUT_A_SESSION}"
    )


def unreachable(cause: Exception) -> AirflowException:
    return AirflowException(
        f"A session cannot reach the database from this machine. {str(cause).rstrip('.')}. "
        f"{WITHOUT_A_SESSION}"
    )


def held_too_long(seconds: float) -> AirflowException:
    return AirflowException(
        f"A session's writes were rolled back, as they had kept SQLite's only write lock from the "
        f"scheduler for {seconds:g} s. Call session.commit() straight after writing, before slow "
        "work, xcom_push or Variable.set. PostgreSQL and MariaDB have no such limit."
    )


def undone() -> AirflowException:
    return AirflowException(
        "The database undid a session's transaction, as a statement in it failed. After an error, "
        "call session.rollback() and write again."
    )


def forked_while_writing() -> AirflowException:
    return AirflowException(
        "This process cannot use SQLite, as it was forked while a session had uncommitted writes. "
        "Call session.commit() before starting other processes."
    )


def explained(error: sa.exc.DBAPIError, statement: str) -> BaseException:
    """Otherwise the driver's own error, which code may be ready to catch."""
    assert error.orig
    if failures.is_too_slow(error.orig):
        return AirflowException(
            f"A statement was cancelled after {settings.STATEMENT_TIMEOUT.get()} s. Narrow it, as "
            f"by dag_id and a date, or raise {settings.STATEMENT_TIMEOUT}."
        )
    if failures.is_read_only(error.orig) and settings.TASK_DATABASE_ACCESS.get() != "write":
        return UnsupportedFeature(
            f"The database refused a write, as {settings.TASK_DATABASE_ACCESS} is `read`. Set it "
            "to `write` to let DAG code keep tables of its own there, or use another database."
        )
    said, served = str(error.orig), tables.metadata.tables
    if missing := _MISSING_TABLE.search(said):
        name = missing[missing.lastindex or 0]
        # SQLAlchemy learns from this very error that a table does not exist.
        if not statement.startswith("DESCRIBE") and (refusal := _of_missing(name)):
            return refusal
    read = [table for name, table in served.items() if re.search(rf"\b{name}\b", statement)]
    if read and _MISSING_COLUMN.search(said):
        has = (f"{t.name} has {', '.join(sorted(set(t.c.keys()) - {'tw_spec'}))}" for t in read)
        return UnsupportedFeature(
            f"{said.splitlines()[0]}. In Tradewind, {'; '.join(has)}. "
            "The rest of a Variable or a Connection is encrypted: select it through its class."
        )
    return error.orig


def _of_missing(name: str) -> UnsupportedFeature | None:
    served = tables.metadata.tables
    if name in served:
        return UnsupportedFeature(
            f"Tradewind stores no table {name}: it makes one up for each query that reads it. "
            "Read it in a SELECT of its own, with no schema before its name."
        )
    if _OTHERS_OF_AIRFLOW.fullmatch(name):
        return UnsupportedFeature(
            f"Tradewind does not have Airflow's table {name}. It has {', '.join(sorted(served))}. "
            "For the rest, use the REST API or the `tradewind` command."
        )
    return None
