"""Making the steps that a database lacks, in one process at a time."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.model.errors import TradewindError
from tradewind.store import failures
from tradewind.store.database import Conflict, Database
from tradewind.store.migrations import v0001_first_schema
from tradewind.store.migrations.steps import CreateTable, Step
from tradewind.store.schema import VERSION_TABLE, stored_revision

Migrations = Mapping[str, Callable[[], Iterable[Step]]]  # by the revision that each arrives at

MIGRATIONS: Migrations = {"0001": v0001_first_schema.steps}

_LOCK = 0x7472616465  # any number that no other program is likely to choose
_TRY_LOCK = {
    "postgresql": f"SELECT pg_try_advisory_xact_lock({_LOCK})",
    # The session's lock, as DDL ends a transaction. Its name is the whole server's, and short.
    "mysql": "SELECT GET_LOCK(CONCAT('tradewind ', CRC32(DATABASE())), 0)",
}
_BETWEEN_LOOKS = 0.1
# All other queries on a table queue behind a step that waits for it. So it gives way, and rests.
_TABLE_WAIT, _TRIES = 1, 150

log = logging.getLogger(__name__)


def run(database: Database, migrations: Migrations) -> None:
    with _alone(database) as connection:
        has_revision = sa.inspect(connection).has_table(VERSION_TABLE)
        revision = stored_revision(connection) if has_revision else None
        for reached, steps in checked(database, connection, migrations, revision).items():
            for step in steps:
                _make(database, connection, step)
            change = f"UPDATE {VERSION_TABLE} SET version_num = '{reached}'"
            first = f"INSERT INTO {VERSION_TABLE} VALUES ('{reached}')"
            connection.exec_driver_sql(change if revision else first)
            revision = reached


def checked(
    database: Database, connection: Connection, migrations: Migrations, revision: str | None
) -> dict[str, list[Step]]:
    """The steps after a revision. Raises if anything stands in the way of one."""
    later = sorted(each for each in migrations if each > (revision or ""))
    pending = {each: list(migrations[each]()) for each in later}
    if not revision:
        number = sa.Column("version_num", sa.String(32), primary_key=True)
        pending[later[0]].insert(0, CreateTable(VERSION_TABLE, number))
    for step in (step for steps in pending.values() for step in steps):
        if obstacle := step.obstacle(connection):
            raise TradewindError(f"Cannot {step} in {database}: {obstacle}. Nothing was changed.")
    return pending


@contextmanager
def _alone(database: Database) -> Iterator[Connection]:
    """On SQLite all is one transaction. On a server each step is committed by itself."""
    if database.is_sqlite:
        with database.outside_transactions() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    with database.write_without_deadline() as guard:
        if not database.is_sqlite:
            _await_turn(guard)
        if database.kind == "mysql":
            guard.exec_driver_sql(f"SET SESSION lock_wait_timeout = {_TABLE_WAIT}")
        if database.kind != "postgresql":
            yield guard
            return
        # A pooler keeps no session's lock, so an idle transaction holds it.
        guard.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        with database.outside_transactions() as connection:
            if not getattr(connection.connection.dbapi_connection, "is_pooled", False):
                connection.exec_driver_sql("SET statement_timeout = 0")
            yield connection


def _await_turn(guard: Connection) -> None:
    """Not in one statement: the building of an index would wait for that statement's end."""
    has_said = False
    while not guard.exec_driver_sql(_TRY_LOCK[guard.dialect.name]).scalar():
        if not has_said:
            log.warning("Waiting for another migration of this database to end.")
        has_said = True
        time.sleep(_BETWEEN_LOOKS)


def _make(database: Database, connection: Connection, step: Step) -> None:
    is_timed = database.kind == "postgresql" and not step.takes_long
    for tries in range(1, _TRIES + 1):
        try:
            if is_timed:
                connection.exec_driver_sql(f"BEGIN; SET LOCAL lock_timeout = '{_TABLE_WAIT}s'")
            step.make(connection)
            if is_timed:
                connection.commit()
            return
        except sa.exc.DBAPIError as error:
            is_busy = isinstance(failures.as_unavailable(error, str(database)), Conflict)
            if not is_busy or tries == _TRIES:
                cause = str(error.orig).strip().partition("\n")[0]
                raise TradewindError(
                    f"Could not {step} in {database}: {cause}. Nothing is lost. When that is put "
                    "right, go on with: tradewind db migrate"
                ) from None
        if tries == 1:
            log.warning("Waiting to %s, as a long transaction is using the table.", step)
        connection.rollback()
        time.sleep(_TABLE_WAIT)
