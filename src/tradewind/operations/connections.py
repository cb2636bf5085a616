"""Connections."""

from pathlib import Path
from typing import Any

import sqlalchemy as sa

from tradewind.model.errors import Clash, NotFound, TradewindError, did_you_mean
from tradewind.model.text import storable
from tradewind.operations import audit, inputs, secrets
from tradewind.processes.secrets_child import ask_child
from tradewind.sdk import secret_files, secret_sources
from tradewind.sdk.connections import DEFAULTS, Connection
from tradewind.sdk.written_connections import connection_from
from tradewind.store import vault
from tradewind.store.database import Database

_KIND = "Connection"


def listed(database: Database) -> list[Connection]:
    with database.read() as connection:
        stored = vault.every_connection(connection)
    return [Connection.from_json(text.decode(), conn_id) for conn_id, text in stored.items()]


def get(database: Database, conn_id: str) -> Connection:
    """As a task would see it: a backend and the environment come before the database."""
    found: Connection | None = secrets.from_backend("get_connection", conn_id)
    if found:
        return found
    if text := secret_sources.from_environment("CONN", conn_id):
        return _of_environment(conn_id, text)
    with database.read() as connection:
        stored = vault.read(connection, _KIND, [conn_id])[conn_id]
    if stored is None:
        raise _no_such_connection(database, conn_id)
    return Connection.from_json(stored.decode(), conn_id)


def described(conn_id: str, given: str | dict[str, Any]) -> Connection:
    """From a URI, JSON or fields that a person has given."""
    try:
        return connection_from(given, conn_id)
    except ValueError as error:
        raise TradewindError(str(error)) from None


def add(database: Database, new: Connection) -> None:
    if _store(database, [new], overwrite=False):
        raise Clash(
            f"Connection {new.conn_id!r} exists. Delete it first, or use "
            "`tradewind connections import --overwrite`."
        )


def put(database: Database, new: Connection) -> None:
    _store(database, [new], overwrite=True)


def create_defaults(database: Database) -> list[str]:
    """Gives the ids of those that were missing."""
    wanted = [described(conn_id, fields) for conn_id, fields in DEFAULTS.items()]
    return sorted(DEFAULTS.keys() - _store(database, wanted, overwrite=False))


def import_file(database: Database, path: Path, *, overwrite: bool) -> tuple[int, list[str]]:
    """None is stored if any is wrong. Gives how many were, and the ids that were left alone."""
    wanted = list(secret_files.load_connections_dict(path).values())
    skipped = _store(database, wanted, overwrite=overwrite)
    return len(wanted) - len(skipped), skipped


def delete(database: Database, conn_id: str) -> None:
    def remove(connection: sa.Connection) -> bool:
        if existed := vault.delete_connection(connection, storable(conn_id)):
            audit.note(connection, "delete_connection", conn_id)
        return existed

    if not database.transact(remove):
        raise _no_such_connection(database, conn_id)


def test(conn_id: str) -> None:
    if (why := ask_child("test", conn_id)) is not None:
        raise TradewindError(f"Connection {conn_id!r} does not work: {why}")


def test_unstored(draft: Connection) -> None:
    if (why := ask_child("test", str(draft.conn_id), draft.as_stored())) is not None:
        raise TradewindError(f"Connection {draft.conn_id!r} does not work: {why}")


def export(database: Database, serialization: str | None) -> dict[str, Any]:
    """Each as its fields or, for `uri` and `json`, as one line."""
    forms = {None: Connection.fields, "uri": Connection.get_uri, "json": Connection.as_stored}
    return {str(each.conn_id): forms[serialization](each) for each in listed(database)}


def _of_environment(conn_id: str, text: str) -> Connection:
    try:
        return Connection.from_text(text, conn_id)  # which, as for a task, demands no type
    except (TypeError, ValueError):
        return described(conn_id, text)


def _store(database: Database, wanted: list[Connection], *, overwrite: bool) -> list[str]:
    texts = {
        inputs.name(str(each.conn_id), "a Connection's id"): each.as_stored().encode()
        for each in wanted
    }

    def store(connection: sa.Connection) -> list[str]:
        kept = set() if overwrite else texts.keys() & vault.names(connection, _KIND)
        new = {conn_id: text for conn_id, text in texts.items() if conn_id not in kept}
        vault.put_connections(connection, new)
        for conn_id in new:
            audit.note(connection, "set_connection", conn_id)
        return sorted(kept)

    return database.transact(store)


def _no_such_connection(database: Database, conn_id: str) -> TradewindError:
    with database.read() as connection:
        nearest = did_you_mean(conn_id, vault.names(connection, _KIND))
    return NotFound(f"There is no Connection {conn_id!r}.{nearest}")
