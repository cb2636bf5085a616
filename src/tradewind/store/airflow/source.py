"""The connection to Airflow's database, and its tables."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.model.errors import TradewindError
from tradewind.store import urls
from tradewind.store.backends import CONNECT_TIMEOUT, backend_of
from tradewind.store.tables import Moment

Select = sa.Select[*tuple[Any, ...]]

_SILENCE = 600  # seconds. Counting years of rows can take minutes.

_OPENINGS = {
    "sqlite": ["BEGIN"],
    "postgresql": [
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY",
        "SET LOCAL DateStyle = ISO",  # the only one that the driver reads
        f"SET LOCAL statement_timeout = '{_SILENCE}s'",
    ],
    "mysql": [
        "SET time_zone = '+00:00'",
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        "START TRANSACTION READ ONLY",
    ],
}


class _Moment(Moment):
    """SQLite keeps any text as a date, and MySQL one that is all zeros."""

    cache_ok = True

    def result_processor(self, dialect: sa.Dialect, coltype: Any) -> Callable[[Any], Any]:
        convert = super().result_processor(dialect, coltype)
        assert convert

        def checked(value: Any) -> datetime | None:
            try:
                return convert(value)
            except (AttributeError, OverflowError, TypeError, ValueError):
                raise _Unreadable(f"it has {value!r} for a date. Correct that row.") from None

        return checked


class Table:
    def __init__(self, name: str, columns: dict[str, Any]) -> None:
        self._kinds = columns
        typed = (
            sa.column(key, _Moment if isinstance(kind, sa.DateTime) else None)
            for key, kind in columns.items()
        )
        self.clause = sa.table(name, *typed)

    def __bool__(self) -> bool:
        return bool(self._kinds)

    def __contains__(self, name: str) -> bool:
        return name in self._kinds

    def __getitem__(self, names: str) -> sa.ColumnElement[Any]:
        """`new|old` is whichever of those it has. JSON comes as text, and a pickle as bytes."""
        name = next((each for each in names.split("|") if each in self), None)
        if name is None:
            return sa.null()
        column = self.clause.c[name]
        return sa.cast(column, sa.Text) if isinstance(self._kinds[name], sa.JSON) else column

    def select(self, *names: str) -> Select:
        labelled = (self[name].label(name.partition("|")[0]) for name in names)
        return sa.select(*labelled).select_from(self.clause)


class Source:
    def __init__(self, address: str) -> None:
        url = _url_of(address)
        self._name, self._kind = urls.shown(url), url.get_backend_name()
        self._engine = _engine(url)
        self._tables: dict[str, Table] = {}
        with self.read() as connection:
            self._names = set(sa.inspect(connection).get_table_names())
        if not self._names >= {"dag", "dag_run", "task_instance"}:
            raise TradewindError(
                f"The database {self} has none of Airflow's tables. Give --from the value of "
                "`airflow config get-value database sql_alchemy_conn`. If they are in another "
                "schema of PostgreSQL's, add ?options=-csearch_path%3DSCHEMA to it."
            )
        run = self["dag_run"]
        self.major = 3 if "run_after" in run else 2 if "run_type" in run else 1

    def __str__(self) -> str:
        return self._name

    def __getitem__(self, names: str) -> Table:
        """`new|old` is whichever of those it has. With neither, the table is false."""
        if names not in self._tables:
            name = next((each for each in names.split("|") if each in self._names), "")
            with self.read() as connection:
                columns = sa.inspect(connection).get_columns(name) if name else []
            self._tables[names] = Table(name, {each["name"]: each["type"] for each in columns})
        return self._tables[names]

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One snapshot, in which the server refuses any write."""
        try:
            with self._engine.connect() as connection:
                for statement in _OPENINGS[self._kind]:
                    connection.exec_driver_sql(statement)
                yield connection
        except _Unreadable as error:
            raise TradewindError(f"Cannot read Airflow's database {self}: {error}") from None

    def close(self) -> None:
        self._engine.dispose()


class _Unreadable(Exception):
    """Unlike the driver's errors, it cannot be taken for one of our own database's."""


def _url_of(address: str) -> sa.URL:
    """No error may show a password, wherever a slip has put it."""
    is_path = "://" not in address and (Path(address).is_file() or not {*"@="} & {*address})
    url = urls.parse(f"sqlite:///{address}" if is_path else address, "--from")
    if url.get_backend_name() != "sqlite" and "@" in f"{url.host}{url.database}":
        raise TradewindError("--from has an @ too many. In a password, write it as %40.")
    return url


def _open_file(path: Path) -> sqlite3.Connection:
    file = sqlite3.connect(f"{path.as_uri()}?mode=ro", 30, uri=True)
    # The driver's own error would quote the value, which may be a secret.
    file.text_factory = lambda data: data.decode(errors="replace")
    return file


def _engine(url: sa.URL) -> sa.Engine:
    backend_of(url)  # which says how to get a missing driver
    waits = {"connect_timeout": CONNECT_TIMEOUT}
    match url.get_backend_name():
        case "postgresql":
            options = {"prepare_threshold": None, **waits}  # which a pooler could not follow
            engine = sa.create_engine(url, connect_args={**options, "client_encoding": "UTF8"})
        case "mysql":
            engine = sa.create_engine(url, connect_args={"read_timeout": _SILENCE, **waits})
        case _:
            if not (path := Path(str(url.database))).is_file():
                raise TradewindError(f"There is no file {path}. Give --from Airflow's database.")
            engine = sa.create_engine(url, creator=lambda: _open_file(path))

    @sa.event.listens_for(engine, "do_connect")
    def connect(dialect: Any, _record: Any, arguments: Any, options: Any) -> Any:
        try:
            return dialect.connect(*arguments, **options)
        except TypeError as error:  # Airflow's driver for MySQL has other options than ours
            raise _Unreadable(f"{error}. Take that option out of the URL.") from None

    @sa.event.listens_for(engine, "handle_error")
    def tell_apart(context: sa.engine.ExceptionContext) -> None:
        error = context.original_exception
        if isinstance(error, engine.dialect.loaded_dbapi.Error):
            raise _Unreadable(str(error.args[-1] if error.args else error).partition("\n")[0])

    return engine
