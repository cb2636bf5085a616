"""`settings.engine`, which takes plain strings and commits by itself, as SQLAlchemy 1's did."""

from functools import cache, partial
from typing import Any

import sqlalchemy as sa

from tradewind.compat.orm import results
from tradewind.config import settings
from tradewind.sdk import loose_ends
from tradewind.sdk.execution import census
from tradewind.store.metadata.driver import DriverConnection
from tradewind.store.metadata.gateway import Gateway


class Connection(sa.Connection):
    def execute(self, statement: Any, parameters: Any = None, **options: Any) -> Any:
        stands_alone = not self.in_transaction()
        run: Any = self.exec_driver_sql if isinstance(statement, str) else super().execute
        try:
            result = run(statement, parameters, **options)
        except BaseException:
            if stands_alone:
                self.rollback()
            raise
        if stands_alone:
            self.commit()
        return results.of(statement, result)


class Engine(sa.Engine):
    def connect(self) -> Connection:
        return Connection(self)

    def execute(self, statement: Any, parameters: Any = None) -> Any:
        with self.connect() as connection:
            return connection.execute(statement, parameters)


def current() -> Engine:
    return _engine(settings.DATABASE_URL.get())


@cache
def _engine(url: str) -> Engine:
    gateway = Gateway(url, census.asker)
    loose_ends.to_tie.insert(0, lambda _: gateway.let_go())  # after the sessions
    pool = sa.NullPool(partial(DriverConnection, gateway))  # type: ignore[arg-type]
    return Engine(pool, gateway.reader.engine.dialect, gateway.reader.url)


def __getattr__(name: str) -> Engine:
    if name == "engine":
        return current()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
