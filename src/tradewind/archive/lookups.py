"""What a store needs from the installation: its Connection, and the dates of a run."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import Generic, TypeVar

from tradewind.model.errors import TradewindError
from tradewind.model.records import RunRecord
from tradewind.model.secrets import known
from tradewind.processes.secrets_child import ask_child
from tradewind.sdk import secret_sources
from tradewind.sdk.connections import Connection, secrets_of
from tradewind.store import runs, vault
from tradewind.store.schema import open_database

T = TypeVar("T")

_LIFE, _LIFE_IN_DOUBT = 300.0, 5.0


def connection(conn_id: str) -> Connection | None:
    """From where a task would get it. A secrets backend is asked in a child process."""
    text = ask_child("get_connection", conn_id) if secret_sources.has_backend() else None
    if not (text := text or secret_sources.from_environment("CONN", conn_id) or _stored(conn_id)):
        return None
    try:
        found = Connection.from_text(text, conn_id)
    except (TypeError, ValueError):
        raise TradewindError(
            f"Connection {conn_id!r} is neither a URI nor JSON. Mend it."
        ) from None
    known.add(secrets_of(found))
    return found


def run(dag_id: str, run_id: str) -> RunRecord | None:
    with closing(open_database()) as database, database.read() as reading:
        return runs.named(reading, dag_id, run_id)


class Renewed(Generic[T]):
    """Made from a Connection, and made again now and then, so that a change needs no restart."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make, self._making = make, threading.Lock()
        self._value: T | None = None
        self._made_at, self._life = 0.0, _LIFE

    def get(self) -> T:
        with self._making:
            if self._value is None:
                self._value, self._made_at = self._make(), time.monotonic()
            elif time.monotonic() - self._made_at > self._life:
                self._renew()
            return self._value

    def doubt(self) -> None:
        self._life = _LIFE_IN_DOUBT

    def _renew(self) -> None:
        try:
            self._value, self._life = self._make(), _LIFE
        except TradewindError:
            if self._life == _LIFE_IN_DOUBT:
                raise  # otherwise the old one works, and logs flow while the database is away
        self._made_at = time.monotonic()


def _stored(conn_id: str) -> str | None:
    with closing(open_database()) as database, database.read() as reading:
        data = vault.read(reading, "Connection", [conn_id])[conn_id]
    return None if data is None else data.decode("utf-8", "surrogatepass")
