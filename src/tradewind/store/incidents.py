"""The latest incidents, from every machine."""

from collections.abc import Sequence
from importlib import import_module

import sqlalchemy as sa
from msgspec.structs import asdict
from sqlalchemy import Connection

from tradewind.model.alerts import Alert, AlertKind
from tradewind.model.health import Incident
from tradewind.store import alerts
from tradewind.store.rows import as_records
from tradewind.store.tables import incident

MOST_KEPT = 200


def add(connection: Connection, incidents: Sequence[Incident]) -> None:
    """Several services may add the same one at once, and only the first raises its alert."""
    alerts.add(connection, [_alert_of(each) for each in incidents if _insert(connection, each)])
    newest = connection.scalars(sa.select(incident.c.id).order_by(incident.c.at.desc())).all()
    if surplus := newest[MOST_KEPT:]:
        connection.execute(incident.delete().where(incident.c.id.in_(surplus)))


def listed(connection: Connection) -> list[Incident]:
    return as_records(connection.execute(sa.select(incident)), Incident)


def _insert(connection: Connection, new: Incident) -> bool:
    """False if it is there already."""
    dialect = connection.dialect.name
    insert = import_module(f"sqlalchemy.dialects.{dialect}").insert(incident).values(asdict(new))
    insert = insert.prefix_with("IGNORE") if dialect == "mysql" else insert.on_conflict_do_nothing()
    return connection.execute(insert.execution_options(preserve_rowcount=True)).rowcount == 1


def _alert_of(new: Incident) -> Alert:
    cause = f"{new.summary} (on {new.host}, pid {new.pid})"
    return Alert(
        kind=AlertKind.INCIDENT, at=new.at, cause=cause, incident=new.id, stacks=new.stacks
    )
