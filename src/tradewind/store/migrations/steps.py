"""The changes that a migration can make to the schema. Each looks at what is there already."""

import shutil
from pathlib import Path
from typing import Any, Protocol

import sqlalchemy as sa
from sqlalchemy import Connection

_INDEX_SHARE = 0.25  # of a SQLite file: more than any index of ours, with its copy in the WAL
_IS_OWNER = sa.text(
    "SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = to_regclass(:name)"
)
_IS_VALID = sa.text("SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass(:name)")


class Step(Protocol):
    @property
    def takes_long(self) -> bool:
        """If so, a server makes it outside any transaction, beside its other work."""

    def obstacle(self, connection: Connection) -> str | None:
        """What would make it fail, with the cure."""

    def make(self, connection: Connection) -> None: ...


class CreateTable:
    takes_long = False

    def __init__(self, name: str, *parts: sa.Column[Any] | sa.Index, **options: Any) -> None:
        self._table = sa.Table(name, sa.MetaData(), *parts, **options)

    def __str__(self) -> str:
        return f"create table {self._table.name}"

    def obstacle(self, connection: Connection) -> str | None:
        if connection.dialect.name != "postgresql":
            return None
        may_create = sa.select(sa.func.has_schema_privilege(sa.func.current_schema(), "CREATE"))
        if not connection.scalar(may_create):
            return "this account may not create tables. Grant it CREATE on the schema"
        if (encoding := connection.exec_driver_sql("SHOW server_encoding").scalar()) != "UTF8":
            return (
                f"its encoding is {encoding}, which cannot hold all text. Make it anew with "
                "CREATE DATABASE name ENCODING UTF8 TEMPLATE template0"
            )
        return None

    def make(self, connection: Connection) -> None:
        table = self._table
        if connection.dialect.name == "mysql":
            # Names that differ in case, accents or trailing spaces are different names.
            is_mariadb = getattr(connection.dialect, "is_mariadb", False)
            table.dialect_kwargs.update(
                mysql_engine="InnoDB",
                mysql_row_format="DYNAMIC",
                mysql_charset="utf8mb4",
                mysql_collate="utf8mb4_nopad_bin" if is_mariadb else "utf8mb4_0900_bin",
            )
        if sa.inspect(connection).has_table(table.name):
            for index in table.indexes:  # MariaDB and MySQL commit each by itself
                index.create(connection, checkfirst=True)
        else:
            table.create(connection)


class AddColumn:
    """It is null in the rows that exist, and in those that the last release goes on writing."""

    takes_long = False

    def __init__(self, table: str, name: str, kind: sa.types.TypeEngine[Any]) -> None:
        self._table, self._name, self._kind = table, name, kind

    def __str__(self) -> str:
        return f"add column {self._name} to {self._table}"

    def obstacle(self, connection: Connection) -> str | None:
        return _lack_of_ownership(connection, self._table)

    def make(self, connection: Connection) -> None:
        if any(c["name"] == self._name for c in sa.inspect(connection).get_columns(self._table)):
            return
        dialect = connection.dialect
        column = f"{dialect.identifier_preparer.quote(self._name)} {self._kind.compile(dialect)}"
        # Asked for by name, so that the server refuses where it would have to copy the table.
        how = ", ALGORITHM=INSTANT" if dialect.name == "mysql" else ""
        connection.exec_driver_sql(f"ALTER TABLE {self._table} ADD COLUMN {column}{how}")


class AddIndex:
    """Never a unique one, which the rows that exist could break."""

    takes_long = True

    def __init__(self, table: str, name: str, *columns: str) -> None:
        self._table, self._name, self._columns = table, name, columns

    def __str__(self) -> str:
        return f"add index {self._name} to {self._table}"

    def obstacle(self, connection: Connection) -> str | None:
        if connection.dialect.name != "sqlite":
            return _lack_of_ownership(connection, self._table)
        file = Path(str(connection.engine.url.database))
        if shutil.disk_usage(file).free < (needed := file.stat().st_size * _INDEX_SHARE):
            return f"it may need {needed / 2**20:,.0f} MB in {file.parent}. Make room there"
        return None

    def make(self, connection: Connection) -> None:
        dialect, name = connection.dialect, self._name
        columns = ", ".join(map(dialect.identifier_preparer.quote, self._columns))
        index = f"{name} ON {self._table} ({columns})"
        if dialect.name == "postgresql":
            # One whose building was cut off has its name, but is never used.
            if not connection.scalar(_IS_VALID, {"name": name}):
                connection.exec_driver_sql(f"DROP INDEX CONCURRENTLY IF EXISTS {name}")
                connection.exec_driver_sql(f"CREATE INDEX CONCURRENTLY {index}")
        elif not sa.inspect(connection).has_index(self._table, name):
            how = " ALGORITHM=INPLACE LOCK=NONE" if dialect.name == "mysql" else ""
            connection.exec_driver_sql(f"CREATE INDEX {index}{how}")


def _lack_of_ownership(connection: Connection, table: str) -> str | None:
    is_postgresql = connection.dialect.name == "postgresql"
    if is_postgresql and connection.scalar(_IS_OWNER, {"name": table}) is False:
        return f"this account does not own {table}. Migrate as its owner"
    return None
