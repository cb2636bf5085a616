"""What backing up, restoring and moving ask of the SQLite database."""

from pathlib import Path

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.config import settings
from tradewind.model.errors import Clash, TradewindError
from tradewind.store import leases, schema, services
from tradewind.store.database import Database


def configured(command: str) -> Database:
    if not (database := Database()).is_sqlite:
        tools = "pg_dump and pg_restore" if database.kind == "postgresql" else "mariadb-dump"
        raise TradewindError(
            f"`db {command}` is for SQLite, and {settings.DATABASE_URL} names {database}. Use "
            f"that server's own tools, such as {tools}."
        )
    return database


def file_of(database: Database) -> Path:
    """With links followed, as SQLite keeps its WAL beside the real file."""
    return Path(str(database.url.database)).resolve()


def at(file: Path) -> Database:
    return Database(sa.URL.create("sqlite", database=str(file)).render_as_string())


def check_exists(database: Database) -> None:
    if not file_of(database).is_file():
        raise TradewindError(
            f"There is no database at {file_of(database)}. Check TRADEWIND_HOME and "
            f"{settings.DATABASE_URL}."
        )


def check_is_ours(database: Database, connection: Connection) -> None:
    """Of whatever release. One with no tables is nobody's."""
    tables = set(sa.inspect(connection).get_table_names())
    schema.refuse_airflows(database, tables)
    if tables and schema.VERSION_TABLE not in tables:
        raise TradewindError(f"{database} is not Tradewind's. Check {settings.DATABASE_URL}.")


def check_at_rest(connection: Connection) -> None:
    at_work = [each.description for each in services.listed(connection) if each.is_at_work]
    users = [f"the {each.name} on {each.host}" for each in at_work]
    if users := sorted(users or map(str, leases.holders(connection))):
        raise Clash(f"The database is in use by {', '.join(users)}. Stop all services first.")
