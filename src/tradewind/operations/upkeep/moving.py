"""Moving from SQLite to a server. All rows go in one transaction, so it has all or none."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.config import settings
from tradewind.model.errors import Clash, TradewindError
from tradewind.operations import audit
from tradewind.operations.upkeep import embedded
from tradewind.store import disk, schema, transfer, urls
from tradewind.store.database import Database

_DONE = "The database has moved to"

log = logging.getLogger(__name__)


def move(address: str, tell: Callable[[str, int], None]) -> str:
    """`tell` gets each table that has rows, once it is verified. Gives what to do next."""
    if urls.parse(address, "--to").get_backend_name() == "sqlite":
        raise TradewindError("--to must name a server. To copy the file, use `db backup`.")
    with closing(embedded.configured("move")) as source, closing(Database(address)) as target:
        embedded.check_exists(source)
        if schema.revision_of(source) != schema.REVISION:
            raise TradewindError(f"{source} is not up to date. Run: tradewind db migrate")
        note = schema.forwarding_note(source)
        if note.exists() and note.read_text().startswith(_DONE):  # its rows are out of date
            schema.refuse_if_moved(source)
        _check_is_empty(target)
        # As its one writer, so that nothing is stored here that would be missing there.
        with source.write() as reading:
            embedded.check_at_rest(reading)
            with _out_of_use(source, target):
                schema.migrate(target)
                _copy(reading, source, target, tell)
            if others := transfer.foreign_tables(reading):
                log.warning(
                    "These tables are not Tradewind's, and stay behind: %s. Copy any that your "
                    "DAGs use before you start the services.",
                    ", ".join(others),
                )
        next_step = f"{_DONE} {target}. Set {settings.DATABASE_URL} to that."
        _leave_note(source, next_step)
        return next_step


def _check_is_empty(target: Database) -> None:
    is_set_up = schema.revision_of(target)  # which refuses Airflow's
    with target.read() as connection:
        if table := transfer.table_with_rows(connection):
            raise Clash(
                f"{target} is in use: {table} has rows. Name an empty database. If they are from "
                f"a move that was cut off, it is complete: set {settings.DATABASE_URL} to that."
            )
        if not is_set_up and (others := transfer.foreign_tables(connection)):
            raise Clash(
                f"{target} holds tables that are not Tradewind's, such as {others[0]}. Name an "
                "empty database or, if this one is meant, first run `db migrate` on it."
            )


@contextmanager
def _out_of_use(source: Database, target: Database) -> Iterator[None]:
    """Before the first row, as a kill just after the commit must not leave two live copies."""
    note = schema.forwarding_note(source)
    was_in_use = not note.exists()
    if was_in_use:
        _leave_note(source, f"A move to {target} has begun. If it was cut off, run it again.")
    try:
        yield
    except BaseException:
        if was_in_use and _is_surely_empty(target):
            note.unlink()
        raise


def _is_surely_empty(target: Database) -> bool:
    try:
        with target.read() as connection:
            return transfer.table_with_rows(connection) is None
    except TradewindError:
        return False


def _leave_note(source: Database, text: str) -> None:
    (note := schema.forwarding_note(source)).write_text(f"{text}\n")
    disk.sync(note)
    disk.sync(note.parent)


def _copy(
    reading: Connection, source: Database, target: Database, tell: Callable[[str, int], None]
) -> None:
    with target.write_without_deadline() as writing:
        transfer.carry_counters(reading, writing)
        for table in transfer.every_table():
            try:
                rows = transfer.copy(reading, writing, table)
            except sa.exc.DBAPIError as error:
                cause = str(error.orig).strip().partition("\n")[0]
                raise TradewindError(
                    f"{table.name} could not be copied to {target}: {cause}. Nothing was moved."
                ) from None
            if rows:
                tell(table.name, rows)
        audit.note(writing, "move_database", f"from {source}")
