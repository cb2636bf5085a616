"""Incidents on their way to the database: the watchdog writes files, and a service stores them."""

import logging
import socket
import uuid
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from tradewind.config.sources import home
from tradewind.model.health import Incident
from tradewind.model.text import storable
from tradewind.store.incidents import MOST_KEPT

log = logging.getLogger(__name__)


def record(service: str, pid: int, summary: str, stacks: str) -> None:
    incident = Incident(
        id=uuid.uuid4().hex[:8],
        at=datetime.now(UTC),
        service=service,
        host=socket.gethostname(),
        pid=pid,
        summary=summary,
        stacks=storable(stacks),
    )
    try:
        _folder().mkdir(parents=True, exist_ok=True)
        for surplus in pending()[: 1 - MOST_KEPT]:
            forget(surplus)
        _path_of(incident).write_bytes(msgspec.json.encode(incident))
    except OSError as error:
        log.error("%s The incident cannot be saved: %s\n%s", summary, error.strerror, stacks)
    else:
        log.error("%s See: tradewind incidents show %s", summary, incident.id)


def pending() -> list[Incident]:
    """Oldest first."""
    found = []
    for path in _folder().glob("*.json"):
        with suppress(OSError, msgspec.DecodeError):  # it is being written, or has just been stored
            found.append(msgspec.json.decode(path.read_bytes(), type=Incident))
    return sorted(found, key=lambda incident: incident.at)


def forget(incident: Incident) -> None:
    with suppress(OSError):
        _path_of(incident).unlink()


def _folder() -> Path:
    return home() / "incidents"


def _path_of(incident: Incident) -> Path:
    return _folder() / f"{incident.id}.json"
