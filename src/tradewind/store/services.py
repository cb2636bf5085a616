"""The services that are running, as each describes itself."""

from collections.abc import Collection
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.model.effort import Effort
from tradewind.processes.identity import Identity
from tradewind.store import frozen
from tradewind.store.clock import clock
from tradewind.store.statements import Statement
from tradewind.store.tables import service

BEAT_INTERVAL = 3.0
SILENT_AFTER = 4 * BEAT_INTERVAL
API_SERVER = "api-server"

_RENEWAL = Statement(
    lambda dialect: (
        service.update()
        .filter_by(id=sa.bindparam("its_id"))
        .values(description=sa.bindparam("description"), beat=clock(dialect))
    )
)
_LISTING = Statement(lambda dialect: sa.select(service, clock(dialect) - service.c.beat))


class Description(msgspec.Struct, kw_only=True):
    name: str
    host: str
    process: Identity
    restarts: int = 0
    # Of a worker or a triggerer: the id under which it claims attempts, and its spool's folder.
    worker: str | None = None
    folder: str | None = None
    write_error: str | None = None  # while the database takes its beat, but not all of its work
    details: dict[str, Any] = {}
    effort: Effort | None = None  # of a scheduler that has led


class Entry(NamedTuple):
    id: str
    description: Description
    beat: float
    silent_for: float

    @property
    def is_at_work(self) -> bool:
        return self.silent_for <= SILENT_AFTER and not self.description.process.is_known_dead()


def beat(connection: Connection, service_id: str, description: Description) -> None:
    frozen.evict(connection)  # here, as it comes round often and waits for nobody's rows
    dialect, row = connection.dialect.name, {"description": msgspec.json.encode(description)}
    if _RENEWAL.counts(connection, [{"its_id": service_id, **row}]) == [0]:
        connection.execute(service.insert().values(id=service_id, beat=clock(dialect), **row))


def listed(connection: Connection) -> list[Entry]:
    return [
        Entry(service_id, msgspec.json.decode(description, type=Description), *times)
        for service_id, description, *times in _LISTING.rows(connection)
    ]


def any_at_work(connection: Connection, name: str) -> bool:
    return any(each.description.name == name and each.is_at_work for each in listed(connection))


def delete(connection: Connection, service_ids: Collection[str]) -> None:
    for service_id in sorted(service_ids):  # in one order, as two may drop the same rows at once
        connection.execute(service.delete().filter_by(id=service_id))
