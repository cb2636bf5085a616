"""A process's way to the database on behalf of DAG code: what is allowed, and for how long."""

import ctypes
import logging
import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.config import settings
from tradewind.store import failures
from tradewind.store.database import Database, Unavailable
from tradewind.store.metadata import errors, statements, views

# SQLite has one writer, so a task's transaction holds up the scheduler, whose lease lasts 7 s.
SQLITE_TRANSACTION = 3.0
_IN_TRANSACTION = 1  # a bit of MariaDB's status

log = logging.getLogger("airflow.task")


class Outcome(NamedTuple):
    description: Any = None
    rows: Sequence[tuple[Any, ...]] = ()
    rowcount: int = -1
    lastrowid: int | None = None


_Failure = sa.exc.DBAPIError


class Gateway:
    def __init__(self, url: str, own_run: Callable[[], int]) -> None:
        self.reader, self.writer = Database(url), Database(url)
        self.own_run = own_run
        self.writing: dict[Line, threading.Thread] = {}
        self.has_inherited_a_lock = self._is_known = False
        _confine(self.reader.engine)
        os.register_at_fork(before=self._close_idle, after_in_child=self._disown)

    def line(self) -> "Line":
        self.check_access()
        if self.reader.is_sqlite and not Path(str(self.reader.url.database)).exists():
            raise errors.no_database_here()
        if not self._is_known:  # the dialect learns from this which server it is writing for
            with _reaching(), self.reader.read_only():
                self._is_known = True
        return Line(self)

    def check_access(self) -> None:
        if settings.TASK_DATABASE_ACCESS.get() == "none":
            raise errors.switched_off()
        if self.has_inherited_a_lock:
            raise errors.forked_while_writing()

    def let_go(self) -> None:
        """Undo what has been left uncommitted. A thread that still runs may yet commit its own."""
        loss = None
        for line, thread in list(self.writing.items()):
            if thread is threading.current_thread() or not thread.is_alive():
                loss = loss or line.loss
                log.warning("Writes that were never committed are rolled back. Call commit().")
                line.rollback()
        self._close_idle()
        if loss:
            raise loss

    def _close_idle(self) -> None:
        self.reader.close()
        self.writer.close()

    def _disown(self) -> None:
        for line in self.writing:
            # SQLite would take the parent's locks for this process's own.
            self.has_inherited_a_lock |= self.writer.is_sqlite and not line.loss
            line.disown()
        self.writing = {}
        for database in self.reader, self.writer:  # another thread may have just used one
            database.engine.dispose(close=False)


class Line:
    """What a session takes for a connection. It has a real one only while it needs one."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._lock = threading.RLock()
        self._transaction: _Transaction | None = None
        # Raised until a rollback, or the rest of a transaction could commit without its start.
        self.loss: Exception | None = None

    def run(self, statement: str, parameters: Any) -> Outcome:
        self._gateway.check_access()
        statements.check(statement)
        sys.audit("tradewind.request", statement)  # so an import that asks is repeated
        may_write = settings.TASK_DATABASE_ACCESS.get() == "write"
        with self._lock, _reaching():
            self._expire_if_due()
            if self.loss:
                raise self.loss
            if not self._transaction and (statements.only_asks(statement) or not may_write):
                reader, own_run = self._gateway.reader, self._gateway.own_run()
                with reader.read_only() as connection:
                    outcome = _execute(connection, statement, parameters, reader.deadline, own_run)
                    connection.rollback()  # with whatever it has set
                if not (may_write and _is_refused_write(outcome)):
                    return _checked(outcome, statement)
            return self._write(statement, parameters)

    def commit(self) -> None:
        with self._lock, _reaching():
            if self._transaction and self._transaction.awaits_rollback:
                self._lose(errors.undone())
            if self.loss:
                raise self.loss
            self._end(commit=True)

    def rollback(self) -> None:
        with self._lock, suppress(Unavailable):  # a lost connection has undone it too
            self.loss = None
            self._end(commit=False)

    def has_half_done_work(self) -> bool:
        """Unless all that it has written is a single insert, as a heartbeat is."""
        writes = self._transaction.writes if self._transaction else []
        return len(writes) > 1 or not all(map(statements.is_insert, writes))

    def disown(self) -> None:
        """In a fork. Even to collect the parent's connection, at exit, would roll it back."""
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._transaction))
        self._lock, self._transaction, self.loss = threading.RLock(), None, None

    def _write(self, statement: str, parameters: Any) -> Outcome:
        statements.check_write(statement)
        if not self._transaction:
            self._transaction = _Transaction(self._gateway.writer, self._expire_if_due)
            self._gateway.writing[self] = threading.current_thread()
        transaction, connection = self._transaction, self._transaction.connection
        has_written = bool(transaction.writes)
        if len(transaction.writes) < 2 and not statements.only_asks(statement):
            transaction.writes.append(statement)
        deadline = min(self._gateway.writer.deadline, transaction.time_left())
        outcome = _execute(connection, statement, parameters, deadline, self._gateway.own_run())
        has_failed = isinstance(outcome, _Failure)
        # Until it goes back to a savepoint, PostgreSQL answers a commit by quietly undoing all.
        transaction.awaits_rollback = has_failed and connection.dialect.name == "postgresql"
        if has_failed:
            self._expire_if_due()
        if self.loss:
            raise self.loss
        if not _is_open(connection, has_failed):  # each further statement would commit by itself
            if has_failed and has_written:
                self._lose(errors.undone())
            else:  # as after COMMIT in SQL text or, on MariaDB, any DDL
                self._end(commit=False)
        return _checked(outcome, statement)

    def _expire_if_due(self) -> None:
        with self._lock:
            if self._transaction and self._transaction.time_left() <= 0:
                self._lose(errors.held_too_long(SQLITE_TRANSACTION))
                log.error("%s", self.loss)

    def _lose(self, loss: Exception) -> None:
        thread = self._gateway.writing[self]
        self.rollback()
        self.loss, self._gateway.writing[self] = loss, thread  # to be reported when its code ends

    def _end(self, *, commit: bool) -> None:
        transaction, self._transaction = self._transaction, None
        self._gateway.writing.pop(self, None)
        if transaction:
            transaction.end(commit=commit)


class _Transaction:
    """On a server, it may stay open for as long as that lets anybody's."""

    def __init__(self, database: Database, when_due: Callable[[], None]) -> None:
        self.writes: list[str] = []  # the first two
        self.awaits_rollback = False
        self._due = math.inf
        with ExitStack() as held:
            self.connection = held.enter_context(database.write())
            if database.is_sqlite:
                self._due = time.monotonic() + SQLITE_TRANSACTION
                timer = threading.Timer(SQLITE_TRANSACTION, when_due)
                held.callback(timer.cancel)
                timer.start()
            else:
                self.connection.exec_driver_sql(_patience(self.connection.dialect))
            self._held = held.pop_all()

    def time_left(self) -> float:
        return self._due - time.monotonic()

    def end(self, *, commit: bool) -> None:
        with self._held:
            if not commit:
                self.connection.rollback()


def _patience(dialect: sa.Dialect) -> str:
    """Lifts the limit on idleness that is meant for a frozen scheduler."""
    if dialect.name == "postgresql":
        return "SET LOCAL idle_in_transaction_session_timeout TO DEFAULT"
    limit = "idle_transaction_timeout" if getattr(dialect, "is_mariadb", False) else "wait_timeout"
    return f"SET SESSION {limit} = DEFAULT"


def _execute(
    connection: Connection, statement: str, parameters: Any, deadline: float, own_run: int
) -> Outcome | _Failure:
    """A failure is returned: `Database` would take most of SQLite's for an outage."""
    try:
        with _interrupted_after(deadline, connection):
            supplied = views.supplied(connection, statement, own_run)
            result = connection.exec_driver_sql(supplied, parameters)
            if not result.returns_rows:
                last = None if connection.dialect.name == "postgresql" else result.lastrowid
                count = result.rowcount
                if count < 0 and connection.dialect.name == "sqlite" and supplied != statement:
                    count = connection.scalar(sa.func.changes())  # a WITH hides it from the driver
                return Outcome(rowcount=count, lastrowid=last)
            description, rows = result.cursor.description, list(map(tuple, result))
            return Outcome(description, rows, len(rows))
    except sa.exc.DBAPIError as error:
        return error


def _checked(outcome: Outcome | _Failure, statement: str) -> Outcome:
    if isinstance(outcome, _Failure):
        raise errors.explained(outcome, statement) from None
    return outcome


def _is_refused_write(outcome: Outcome | _Failure) -> bool:
    return isinstance(outcome, _Failure) and failures.is_read_only(outcome.orig or outcome)


def _is_open(connection: Connection, has_failed: bool) -> bool:
    if connection.invalidated:
        return False
    link: Any = connection.connection.driver_connection
    if connection.dialect.name == "postgresql":
        return bool(link.info.transaction_status.name != "IDLE")
    if connection.dialect.name == "sqlite":
        return bool(link.in_transaction)
    if has_failed:  # an error does not tell the server's status
        connection.exec_driver_sql("DO 0")
    return bool(link.server_status & _IN_TRANSACTION)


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
