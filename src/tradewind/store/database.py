"""The kinds of transaction, and where each goes."""

import logging
import random
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.config import settings
from tradewind.model.errors import TradewindError
from tradewind.processes.locks import file_lock
from tradewind.store import failures, urls
from tradewind.store.backends import Access, backend_of
from tradewind.store.backends.sqlite import LOCK_TIMEOUT
from tradewind.store.failures import Conflict, Unavailable, Unwritable

__all__ = ["Conflict", "Database", "Unavailable"]

T = TypeVar("T")

_TRIES = 6
_FIRST_PAUSE = 0.02
_REPLICA_REST = 30.0
_WRITE_ERROR_KEPT = 5.0  # longer than any service waits before it tries again

log = logging.getLogger(__name__)


class Database:
    def __init__(self, url: str | None = None, replica_url: str | None = None) -> None:
        """With no `url`, both are taken from the settings."""
        if not url:
            url, replica_url = settings.DATABASE_URL.get(), settings.REPLICA_URL.get()
        self.url = urls.parse(url, settings.DATABASE_URL)
        self.kind = self.url.get_backend_name()
        self.is_sqlite = self.kind == "sqlite"
        self.deadline = settings.STATEMENT_TIMEOUT.get()
        self._primary = _Pool(self.url, self.deadline)
        self.engine = self._primary.engine
        self._replica = _Pool(self._replica_at(replica_url), self.deadline) if replica_url else None
        self._replica_rests_until = 0.0

    def __str__(self) -> str:
        return urls.shown(self.url)

    def write(self) -> AbstractContextManager[Connection]:
        return self._primary.transaction(Access.WRITE)

    def step(self) -> AbstractContextManager[Connection]:
        """A `write` on the path of every task. No statement in it is planned as a scan."""
        return self._primary.transaction(Access.STEP)

    def read(self) -> AbstractContextManager[Connection]:
        """Sees all that has been committed."""
        return self._primary.transaction(Access.READ)

    def read_only(self) -> AbstractContextManager[Connection]:
        """A server refuses any write in it. A router may send it to a replica."""
        return self._primary.transaction(Access.LIST)

    def transact(self, work: Callable[[Connection], T]) -> T:
        """`write`, done again after a deadlock: for callers with no loop that tries again."""
        for earlier in range(_TRIES - 1):
            try:
                with self.write() as connection:
                    return work(connection)
            except Conflict as conflict:
                log.debug("%s. Trying again.", conflict)
                time.sleep(random.uniform(0, _FIRST_PAUSE * 2**earlier))
        with self.write() as connection:
            return work(connection)

    def listing(self, query: Callable[[Connection], T]) -> T:
        """Read what is only to be shown. It may be out of date, so decide nothing by it."""
        if self._replica and time.monotonic() >= self._replica_rests_until:
            try:
                with self._replica.transaction(Access.LIST) as connection:
                    return query(connection)
            except (TradewindError, sa.exc.DBAPIError) as error:  # it may even lack the tables
                self._replica_rests_until = time.monotonic() + _REPLICA_REST
                cause = str(getattr(error, "orig", error)).partition("\n")[0]
                log.warning(
                    "Listing from the primary, as %s fails. %s", settings.REPLICA_URL, cause
                )
        with self.read() as connection:
            return query(connection)

    @contextmanager
    def write_without_deadline(self) -> Iterator[Connection]:
        """For a migration. The connection is its own, so what it leaves in the session ends too."""
        pool = _Pool(self.url, deadline=None)
        try:
            with pool.transaction(Access.WRITE) as connection:
                yield connection
        finally:
            pool.engine.dispose()

    @contextmanager
    def outside_transactions(self) -> Iterator[Connection]:
        """For statements that no transaction may hold. It too is its own, and has no deadline."""
        engine = backend_of(self.url).engine(self.url, None)
        try:
            with engine.connect() as connection:
                yield connection
        except sa.exc.SQLAlchemyError as error:
            if unavailable := failures.as_unavailable(error, str(self)):
                raise unavailable from error
            raise
        finally:
            engine.dispose()

    def recent_write_error(self) -> str | None:
        """Whether this process has just found it full or read-only, in the database's words."""
        at, error = self._primary.last_write_error
        return error if time.monotonic() - at < _WRITE_ERROR_KEPT else None

    def close(self) -> None:
        self.engine.dispose()
        if self._replica:
            self._replica.engine.dispose()

    def _replica_at(self, text: str) -> sa.URL:
        url = urls.parse(text, settings.REPLICA_URL)
        if self.is_sqlite or url.get_backend_name() != self.kind:
            raise TradewindError(
                f"{settings.REPLICA_URL} names {urls.shown(url)}, which cannot be a replica of "
                f"{self}. Name a server of the same kind, or leave the setting out."
            )
        return url


class _Pool:
    """The connections to one address. When one is lost, SQLAlchemy drops all that are as old."""

    def __init__(self, url: sa.URL, deadline: int | None) -> None:
        self._url, self._deadline, backend = url, deadline, backend_of(url)
        self._openings = {access: backend.opening(access, deadline) for access in Access}
        self.engine = backend.engine(url, deadline)
        self._lock_path = Path(f"{url.database}.lock")
        self.last_write_error: tuple[float, str | None] = 0.0, None

        @sa.event.listens_for(self.engine, "handle_error")
        def reconnect_after_failover(context: sa.engine.ExceptionContext) -> None:
            context.is_disconnect |= failures.calls_for_reconnecting(context.original_exception)

    @contextmanager
    def transaction(self, access: Access) -> Iterator[Connection]:
        try:
            with self._turn(access), self.engine.connect() as connection:
                self._begin(connection, access)
                yield connection
                connection.commit()
        except (sa.exc.SQLAlchemyError, TimeoutError) as error:
            if unavailable := failures.as_unavailable(error, urls.shown(self._url)):
                if isinstance(unavailable, Unwritable):
                    self.last_write_error = time.monotonic(), str(unavailable)
                raise unavailable from error
            raise

    def _begin(self, connection: Connection, access: Access) -> None:
        if access is Access.STEP and self.engine.name == "postgresql":
            link: Any = connection.connection.dbapi_connection
            if link.begin_step(self._deadline):
                connection.begin()
                return
        try:
            connection.exec_driver_sql(self._openings[access])
        except sa.exc.DBAPIError as error:
            if not error.connection_invalidated:
                raise
            # It died in the pool. Nothing is done yet, so a new one can take its place.
            connection.rollback()
            connection.exec_driver_sql(self._openings[access])

    def _turn(self, access: Access) -> AbstractContextManager[None]:
        # SQLite's own wait for its lock sleeps for up to 100 ms at a time.
        if access.writes and self.engine.name == "sqlite":
            return file_lock(self._lock_path, LOCK_TIMEOUT)
        return nullcontext()
