"""Checking a database before it is used, and bringing its schema up to date."""

import logging
import math
import os
from pathlib import Path
from typing import TYPE_CHECKING

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.config import settings
from tradewind.config.sources import celery_folder
from tradewind.model.errors import TradewindError
from tradewind.store.database import Database

if TYPE_CHECKING:
    from tradewind.store.migrations.runner import Migrations

REVISION = "0001"
VERSION_TABLE = "tw_schema"

_AIRFLOW_TABLES = {"dag_run", "task_instance"}

log = logging.getLogger(__name__)


def open_database() -> Database:
    """The configured database, ready for use. A new SQLite file is set up on the way."""
    database = Database()
    _refuse_a_workers_own(database)
    refuse_if_moved(database)
    revision = revision_of(database)
    if revision is None and database.is_sqlite:
        migrate(database)
    elif revision != REVISION:
        state = "is from an earlier release" if revision else "has no Tradewind tables"
        raise TradewindError(f"The database {database} {state}. Run: tradewind db migrate")
    return database


def _refuse_a_workers_own(database: Database) -> None:
    """A command would make one that nobody reads, and seem to have worked."""
    is_worker = celery_folder().exists() or "AIRFLOW_IS_K8S_EXECUTOR_POD" in os.environ
    if is_worker and not (
        settings.DATABASE_URL.is_given() or Path(str(database.url.database)).exists()
    ):
        raise TradewindError(
            "This is the home of a worker, which has no database. Run the command beside a "
            f"scheduler, use the REST API, or set {settings.DATABASE_URL}."
        )


def migrate(database: Database, migrations: "Migrations | None" = None) -> bool:
    """Whether there was anything to do. Safe to run twice at once, and to interrupt."""
    latest = max(migrations or [REVISION])
    refuse_if_moved(database)
    is_current = revision_of(database, latest) == latest
    if database.kind == "mysql":
        _check_packet_size(database)
    if is_current:
        return False
    from tradewind.store.migrations import runner

    runner.run(database, migrations or runner.MIGRATIONS)
    return True


def rehearse(database: Database) -> list[str]:
    """Make the checks that precede a migration, and give its steps in words."""
    from tradewind.store.migrations import runner

    refuse_if_moved(database)
    revision = revision_of(database)
    with database.read() as connection:
        pending = runner.checked(database, connection, runner.MIGRATIONS, revision)
    return [str(step) for steps in pending.values() for step in steps]


def forwarding_note(database: Database) -> Path:
    """While this file exists, the SQLite database beside it is out of use. It says why."""
    return Path(f"{database.url.database}.moved")


def refuse_if_moved(database: Database) -> None:
    """Two schedulers, one on each copy, would run everything twice."""
    if database.is_sqlite and (note := forwarding_note(database)).exists():
        raise TradewindError(
            f"{note.read_text().strip()} To use {database} all the same, delete {note}."
        )


def _check_packet_size(database: Database) -> None:
    with database.read() as connection:
        packet = connection.exec_driver_sql("SELECT @@max_allowed_packet").scalar_one()
    # Bytes travel as hexadecimal text.
    if packet < (needed := 2 * settings.MAX_XCOM_BYTES.get() + 2**20):
        log.warning(
            "With the server's max_allowed_packet, no XCom, Variable or DAG file can be over "
            "%.1f MiB. Raise it to %dM, or lower %s.",
            *(packet / 2**21, math.ceil(needed / 2**20), settings.MAX_XCOM_BYTES),
        )


def revision_of(database: Database, latest: str = REVISION) -> str | None:
    """None if it has no tables of ours. Refuses one that this release must not touch."""
    try:
        with database.read() as connection:
            tables = set(sa.inspect(connection).get_table_names())
            revision = stored_revision(connection) if VERSION_TABLE in tables else None
    except sa.exc.DatabaseError as error:
        raise TradewindError(f"Cannot use the database {database}: {error.orig}") from None
    refuse_airflows(database, tables)
    if revision and revision > latest:
        raise TradewindError(
            f"The database {database} was migrated by a later release (schema {revision}; this "
            f"one knows {latest}). Upgrade Tradewind."
        )
    return revision


def refuse_airflows(database: Database, tables: set[str]) -> None:
    if tables >= _AIRFLOW_TABLES:
        raise TradewindError(
            f"The database {database} holds Airflow's own tables, and Tradewind never writes to "
            f"those. Give it one of its own: set {settings.DATABASE_URL} in tradewind.cfg, or "
            "TRADEWIND__DATABASE__SQL_ALCHEMY_CONN."
        )


def stored_revision(connection: Connection) -> str | None:
    revision: str | None = connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))
    return revision
