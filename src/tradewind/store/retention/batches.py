"""The transactions of one cleaning, kept so short and so far apart that nobody waits for long."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import TypeVar

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.store import audit, leases
from tradewind.store.database import Database

T = TypeVar("T")

LEASE = "cleaner"

_FEWEST_ROWS, _MOST_ROWS = 10, 2000
_SECONDS_OF_WORK = 0.01


class Batches:
    def __init__(
        self,
        database: Database,
        lease: leases.Lease | None,
        entry: audit.Entry,
        rest: Callable[[float], None],
    ) -> None:
        """With no lease it is a dry run. `entry` is stored with the first deletion, if any."""
        self._database, self._lease, self._rest = database, lease, rest
        self._entries = [entry]
        self._renewed_at = time.monotonic()
        self.is_dry_run = lease is None
        self.size = 10 * _FEWEST_ROWS

    def tick(self) -> None:
        """To be called often during any other long work."""
        self._rest(0)
        if self._lease and time.monotonic() - self._renewed_at > leases.DURATION / 3:
            self._database.transact(self._renew)

    def read(self) -> AbstractContextManager[Connection]:
        self.tick()
        return self._database.read()

    def delete(self, work: Callable[[Connection], T]) -> T:
        """Then rests for as long as that took, as SQLite has only one writer at a time."""

        def timed(connection: Connection) -> tuple[T, float]:
            self._renew(connection)
            audit.add(connection, self._entries)
            began = time.monotonic()
            return work(connection), began

        result, began = self._database.transact(timed)
        self._entries = []
        self._rest(time.monotonic() - began)
        return result

    def delete_some(self, work: Callable[[Connection, int], int]) -> int:
        """For work that takes a number of rows, and says how many it has deleted."""

        def measured(connection: Connection) -> int:
            began = time.monotonic()
            count = work(connection, self.size)
            if time.monotonic() - began > _SECONDS_OF_WORK:
                self.size = max(self.size * 2 // 3, _FEWEST_ROWS)
            elif count > self.size // 2:
                self.size = min(self.size * 3 // 2, _MOST_ROWS)
            return count

        return self.delete(measured)

    def empty(self, owner: sa.Column[int], ids: Sequence[int]) -> None:
        """Delete all rows that belong to these, be they a few for each or a million for one."""
        table, left = owner.table, sorted(ids)
        key = table.primary_key.columns
        by_key = table.delete().where(*(c == sa.bindparam(f"its_{c.name}") for c in key))
        # Not with `IN`, for which InnoDB scans a small table, and waits at each uncommitted row.
        by_owner = table.delete().where(owner == sa.bindparam("its"))

        def first(connection: Connection, most: int) -> Sequence[int]:
            query = sa.select(owner).where(owner.in_(left)).order_by(owner)
            return connection.scalars(query.limit(most)).all()

        def some(connection: Connection, most: int) -> int:
            owners = first(connection, most)
            whole = [each for each in set(owners) if len(owners) < most or each != owners[-1]]
            if whole:
                connection.execute(by_owner, [{"its": each} for each in whole])
            elif owners:
                keys = sa.select(*(c.label(f"its_{c.name}") for c in key)).where(owner == owners[0])
                rows = connection.execute(keys.limit(most))
                connection.execute(by_key, [row._asdict() for row in rows])
            return len(owners)

        while True:
            with self.read() as connection:
                if not (lowest := first(connection, 1)):
                    return
            del left[: left.index(lowest[0])]  # or PostgreSQL steps over their dead rows each time
            self.delete_some(some)

    def _renew(self, connection: Connection) -> None:
        assert self._lease
        leases.renew(connection, self._lease)
        self._renewed_at = time.monotonic()
