"""A process's way to the database on behalf of DAG code: what is allowed, and for how long."""

import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.config import settings
from tradewind.sdk import refusals
from tradewind.sdk.exceptions import AirflowException
from tradewind.store import failures
from tradewind.store.backends import FROZEN_AFTER
from tradewind.store.database import Database, Unavailable
from tradewind.store.metadata import errors, views

# SQLite has one writer, so a task's transaction holds up the scheduler, whose lease lasts 7 s.
SQLITE_TRANSACTION, SQLITE_WRITE = 2.0, 3.0
# A server would undo the transaction soon after.
SERVER_IDLENESS = FROZEN_AFTER - 2.0

log = logging.getLogger("airflow.task")


class Outcome(NamedTuple):
    description: Any = None
    rows: Sequence[tuple[Any, ...]] = ()
    rowcount: int = -1
    lastrowid: int | None = None


class Gateway:
    def __init__(self, url: str, own_run: Callable[[], int]) -> None:
        self.reader, self.writer = Database(url), Database(url)
        self.own_run = own_run
        self.writing: set[Line] = set()
        self._is_known = False
        _confine(self.reader.engine)
        os.register_at_fork(before=self.let_go, after_in_child=self._disown)

    def line(self) -> "Line":
        if settings.TASK_DATABASE_ACCESS.get() == "none":
            raise errors.switched_off()
        if self.reader.is_sqlite and not Path(str(self.reader.url.database)).exists():
            raise errors.no_database_here()
        if not self._is_known:  # the dialect learns from this which server it is writing for
            with _reaching(), self.reader.read_only():
                self._is_known = True
        return Line(self)

    def let_go(self) -> None:
        """Commit what is open, and close every connection."""
        try:
            for line in list(self.writing):
                line.commit_early("the process forked or its work ended")
        finally:
            self.reader.close()
            self.writer.close()

    def _disown(self) -> None:
        """Another thread may have been in the middle of a statement."""
        self.writing = set()
        for database in self.reader, self.writer:
            database.engine.dispose(close=False)


class Line:
    """What a session takes for a connection. It has a real one only while it needs one."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._lock = threading.RLock()
        self._transaction = ExitStack()
        self._connection: Connection | None = None
        self._timer: threading.Timer | None = None
        self._is_aborted = self._was_committed_early = False
        self._loss: Exception | None = None

    def run(self, statement: str, parameters: Any) -> Outcome:
        if table := views.changed_by(statement):
            raise refusals.of_change(table)
        sys.audit("tradewind.request", statement)  # so an import that asks is repeated
        may_write = settings.TASK_DATABASE_ACCESS.get() == "write"
        with self._lock, _reaching():
            self._own_up()
            if not self._connection and (views.is_query(statement) or not may_write):
                deadline = self._gateway.reader.deadline
                outcome = self._read(statement, parameters, deadline)
                if not (may_write and _is_refused_write(outcome)):
                    return _checked(outcome, statement, deadline)
            return self._write(statement, parameters)

    def commit(self) -> None:
        with self._lock, _reaching():
            self._was_committed_early = False
            self._end(commit=True)
            self._own_up()

    def rollback(self) -> None:
        with self._lock:
            if self._was_committed_early:
                log.error("The rollback does not undo the writes that were already committed.")
            self._was_committed_early, self._loss = False, None
            self._end(commit=False)

    def commit_early(self, why: str) -> None:
        with self._lock:
            if not self._connection:
                return
            try:
                self._end(commit=True)
            except Exception as error:
                log.error("A session's writes are lost. %s", error)
                self._loss = error
            else:
                self._was_committed_early = True
                log.warning("A session's writes were committed for it, as %s.", why)

    def _own_up(self) -> None:
        if loss := self._loss:
            self._loss = None
            raise loss

    def _read(self, statement: str, parameters: Any, deadline: float) -> "Outcome | _Failure":
        with self._gateway.reader.read_only() as connection:
            outcome = _execute(connection, statement, parameters, deadline, self._gateway.own_run())
            connection.rollback()  # with whatever it has set
        return outcome

    def _write(self, statement: str, parameters: Any) -> Outcome:
        database = self._gateway.writer
        deadline = min(database.deadline, SQLITE_WRITE) if database.is_sqlite else database.deadline
        if not self._connection:
            self._connection = self._transaction.enter_context(database.write())
            self._gateway.writing.add(self)
            if database.is_sqlite:
                self._commit_after(SQLITE_TRANSACTION, "they kept SQLite's only write lock")
        try:
            outcome = _execute(
                self._connection, statement, parameters, deadline, self._gateway.own_run()
            )
        finally:
            if not database.is_sqlite:
                self._commit_after(SERVER_IDLENESS, "its transaction lay idle")
        if isinstance(outcome, _Failure):
            # PostgreSQL would answer a commit by quietly undoing all. SQLite may have done so.
            self._is_aborted = database.kind == "postgresql" or not _is_open(self._connection)
        elif database.kind == "postgresql":
            self._is_aborted = False  # it has gone back to a savepoint
        return _checked(outcome, statement, deadline)

    def _commit_after(self, seconds: float, why: str) -> None:
        def commit() -> None:
            with self._lock:
                if self._timer is timer:
                    self.commit_early(f"{why} for {seconds:g} s. Commit sooner")

        if self._timer:
            self._timer.cancel()
        timer = self._timer = threading.Timer(seconds, commit)
        timer.start()

    def _end(self, *, commit: bool) -> None:
        if not (connection := self._connection):
            return
        if self._timer:
            self._timer.cancel()
        is_aborted = self._is_aborted
        self._connection, self._timer, self._is_aborted = None, None, False
        self._gateway.writing.discard(self)
        with self._transaction:
            if is_aborted or not commit:
                connection.rollback()
        if is_aborted and commit:
            raise AirflowException(
                "The database undid a session's transaction, as a statement in it failed. After "
                "an error, call session.rollback() and write again."
            )


_Failure = sa.exc.DBAPIError


def _execute(
    connection: Connection, statement: str, parameters: Any, deadline: float, own_run: int
) -> Outcome | _Failure:
    """A failure is returned: `Database` would take most of SQLite's for an outage."""
    try:
        with _interrupted_after(deadline, connection):
            statement = views.supplied(connection, statement, own_run)
            result = connection.exec_driver_sql(statement, parameters)
            if not result.returns_rows:
                last = None if connection.dialect.name == "postgresql" else result.lastrowid
                return Outcome(rowcount=result.rowcount, lastrowid=last)
            description, rows = result.cursor.description, list(map(tuple, result))
            return Outcome(description, rows, len(rows))
    except sa.exc.DBAPIError as error:
        return error


def _checked(outcome: Outcome | _Failure, statement: str, deadline: float) -> Outcome:
    if isinstance(outcome, _Failure):
        raise errors.explained(outcome, statement, deadline) from None
    return outcome


def _is_refused_write(outcome: Outcome | _Failure) -> bool:
    return isinstance(outcome, _Failure) and failures.is_read_only(outcome.orig or outcome)


def _is_open(connection: Connection) -> bool:
    if connection.invalidated:
        return False
    return bool(getattr(connection.connection.driver_connection, "in_transaction", True))


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except Unavailable as error:
        raise errors.unreachable(error) from None


@contextmanager
def _interrupted_after(seconds: float, connection: Connection) -> Iterator[None]:
    """A server keeps its own deadline."""
    if connection.dialect.name != "sqlite":
        yield
        return
    link: Any = connection.connection.driver_connection
    timer = threading.Timer(seconds, link.interrupt)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


def _confine(engine: sa.Engine) -> None:
    """Closes the ways out of a read-only transaction."""

    def execute(cursor: Any, statement: str, parameters: Any, context: Any) -> bool:
        if context.root_connection.engine is not engine:  # DAG code's shares the dialect
            return False
        if engine.name == "sqlite":  # which has no read-only transactions
            cursor.execute("PRAGMA query_only = ON")
        elif engine.name == "mysql":  # where DDL ends the transaction before it runs
            if statement.startswith("START TRANSACTION"):
                cursor.execute("SET SESSION TRANSACTION READ ONLY")
        elif not statement.startswith("BEGIN ISOLATION LEVEL"):
            with cursor.connection.pipeline():  # takes one statement, so none follows a COMMIT
                cursor.execute(statement, parameters)
            return True
        return False

    sa.event.listen(engine, "do_execute", execute)
