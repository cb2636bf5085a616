"""Telling a service that there is something for it in the database.

A hint may be lost, or come for nothing: whoever waits for one also looks every `POLL_INTERVAL`.
"""

import logging
import select
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sa

from tradewind.config.sources import home
from tradewind.processes.bell import Bell
from tradewind.store.database import Database, Unavailable

POLL_INTERVAL = 1.0
_CHECK_INTERVAL = 10.0

log = logging.getLogger(__name__)


class Hint:
    """Goes through a named pipe on this machine, and else by PostgreSQL's `NOTIFY`."""

    def __init__(self, database: Database, service: str) -> None:
        self._database = database
        self._channel = f"tradewind_{service}"
        self._path = home() / "run" / f"{service}.bell"
        self._can_notify = database.kind == "postgresql"

    def send(self) -> None:
        if not Bell.ring_at(self._path) and self._can_notify:
            with suppress(Unavailable), self._database.write() as connection:
                connection.execute(sa.select(sa.func.pg_notify(self._channel, "")))

    @contextmanager
    def listen(self, bell: Bell) -> Iterator[None]:
        """Have hints ring the bell."""
        done = threading.Event()
        if self._can_notify:
            threading.Thread(target=self._relay, args=(bell, done), daemon=True).start()
        try:
            with bell.answering_at(self._path):
                yield
        finally:
            done.set()

    def _relay(self, bell: Bell, done: threading.Event) -> None:
        import psycopg

        from tradewind.store.backends.postgresql import connect

        while not done.is_set():
            try:
                with connect(self._database.url, self._database.deadline) as link:
                    if link.is_pooled:
                        return  # the session that listened would go on to serve other clients
                    # The driver's own wait wakes ten times a second.
                    line, is_quiet = select.poll(), True
                    line.register(link, select.POLLIN)
                    while not done.is_set():
                        if is_quiet:  # only an answer shows that the line is alive
                            link.execute(f"LISTEN {self._channel}")
                        for _ in link.notifies(timeout=0):
                            bell.ring()
                        is_quiet = not line.poll(_CHECK_INTERVAL * 1000)
            except psycopg.Error as error:
                log.debug("Not listening for hints from other machines: %s", error)
                done.wait(POLL_INTERVAL)
