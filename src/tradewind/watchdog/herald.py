"""A thread in each service that tells the database, and so every machine, that it is there.

The same transaction stores incidents and looks for alerts that are due.
"""

import logging
import socket
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa

from tradewind.config import settings
from tradewind.model.alerts import Channel
from tradewind.model.effort import Effort
from tradewind.processes.identity import Identity
from tradewind.store import alerts, services
from tradewind.store import incidents as stored_incidents
from tradewind.store.database import Database, Unavailable
from tradewind.watchdog import incidents
from tradewind.watchdog.keeper import Duty

_LISTED_WHILE_SILENT = 3600.0
_BEATS_BETWEEN_TIDYINGS = 10
_TIME_TO_SIGN_OFF = 0.5

log = logging.getLogger(__name__)


class Herald:
    def __init__(self, duty: Duty) -> None:
        self.beats = 0
        self.calls: dict[str, int] = {}  # for couriers, which the watchdog starts
        self.details: Callable[[], Mapping[str, object]] = dict
        self.effort: Callable[[], Effort | None] = lambda: None
        self._id = duty.id
        self._description = services.Description(
            name=duty.name,
            host=socket.gethostname(),
            process=Identity.own(),
            restarts=duty.restarts,
        )
        self._channels = _channels_of(duty.name)
        self._heard_at = time.monotonic()
        self._lapsed_after: float | None = None
        self._has_distant_peers = False
        self._news = threading.Event()
        self._is_stopping = False

    def start(self, database: Database) -> None:
        self._database = database
        self._thread = threading.Thread(target=self._run, name="herald", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._is_stopping = True
        self._news.set()
        self._thread.join(_TIME_TO_SIGN_OFF)

    def claims_as(self, worker: str, folder: Path) -> None:
        self._description.worker, self._description.folder = worker, str(folder)
        self.has_news()

    def has_news(self) -> None:
        self._news.set()

    def has_just_lapsed(self, lease: float) -> bool:
        """True once in an outage: when its like on another machine may take this one for dead."""
        heard_at = self._heard_at
        if heard_at == self._lapsed_after or time.monotonic() - heard_at < lease:
            return False
        self._lapsed_after = heard_at
        return self._has_distant_peers

    def _run(self) -> None:
        while not self._is_stopping:
            is_news = self._news.is_set()
            self._news.clear()
            try:
                self._beat(is_news)
            except Unavailable:
                pass  # the service's own loop says so
            except sa.exc.StatementError as error:
                log.error("The database refused this service's heartbeat: %s", error.orig)
            except OSError as error:
                log.error("This service cannot send its heartbeat: %s", error)
            self._news.wait(services.BEAT_INTERVAL)
        with suppress(Unavailable), self._database.write() as connection:
            services.delete(connection, [self._id])

    def _beat(self, is_news: bool) -> None:
        began, own, pending = time.monotonic(), self._description, incidents.pending()
        own.details, own.write_error = dict(self.details()), self._database.recent_write_error()
        own.effort = self.effort()
        # A worker has to know of its peers. The rest only drop the rows of those that have gone.
        looks_around = own.name == "worker" or is_news or self.beats % _BEATS_BETWEEN_TIDYINGS == 0
        with self._database.write() as connection:
            services.beat(connection, self._id, own)
            entries = services.listed(connection) if looks_around else []
            if pending:
                stored_incidents.add(connection, pending)
            due = alerts.channels_due(connection) if self._channels else ()
        self.calls = self.calls | dict.fromkeys(self._channels.intersection(due), self.beats)
        self.beats, self._heard_at = self.beats + 1, began
        self._has_distant_peers = any(
            entry.description.process.machine != own.process.machine
            for entry in entries
            if entry.silent_for < services.SILENT_AFTER and entry.description.name == own.name
        )
        for incident in pending:
            incidents.forget(incident)
        if gone := [entry.id for entry in entries if self._replaces(entry)]:
            with self._database.write() as connection:
                services.delete(connection, gone)

    def _replaces(self, entry: services.Entry) -> bool:
        own, other = self._description, entry.description
        if entry.silent_for > _LISTED_WHILE_SILENT:
            return True
        # A dead worker's row leads others to its spool, so only the spool's next owner drops it.
        is_like = other.name == own.name and other.worker in (None, own.worker)
        return is_like and other.process.is_known_dead()


def _channels_of(service: str) -> set[str]:
    """A parser's or triggerer's machine may lack the settings, and must not give alerts up."""
    if service in ("scheduler", "worker"):
        return set(Channel)
    return {Channel.WEBHOOK} if settings.WEBHOOK_URL.is_given() else set()
