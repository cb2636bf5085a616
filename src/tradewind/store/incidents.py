"""The latest incidents, from every machine."""

from collections.abc import Sequence

import sqlalchemy as sa
from msgspec.structs import asdict
from sqlalchemy import Connection

from tradewind.model.health import Incident
from tradewind.store.tables import as_record, incident
from tradewind.store.upsert import upsert

MOST_KEPT = 200


def add(connection: Connection, incidents: Sequence[Incident]) -> None:
    """Adding one twice does no harm."""
    upsert(connection, incident, [asdict(each) for each in incidents])
    newest = connection.scalars(sa.select(incident.c.id).order_by(incident.c.at.desc())).all()
    if surplus := newest[MOST_KEPT:]:
        connection.execute(incident.delete().where(incident.c.id.in_(surplus)))


def listed(connection: Connection) -> list[Incident]:
    return [as_record(row, Incident) for row in connection.execute(sa.select(incident))]
