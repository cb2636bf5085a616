"""A courier's side of the outbox: taking what is to go in one message, and saying how it went.

Taking moves `due` to the end of a lease and counts a try. So a dead courier's rows fall due by
themselves, and the count fences off one that was only slow.
"""

import uuid
from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.model.alerts import Alert, AlertKind, Channel, DeliveryState
from tradewind.store.alerts import alert_in, is_due
from tradewind.store.clock import clock
from tradewind.store.tables import alert

# Of one kind to one audience, so many alerts in a window go one by one. The rest go in digests.
BURST = 10
WINDOW = 60.0
_LARGEST_DIGEST = 5000

_FIRST = (AlertKind.INCIDENT, AlertKind.SLA_MISSED, AlertKind.SLA_AT_RISK, AlertKind.RUN_FAILED)
_URGENCY = sa.case(
    *((alert.c.kind == kind.value, rank) for rank, kind in enumerate(_FIRST)), else_=len(_FIRST)
)


class Parcel(NamedTuple):
    message: str  # the same at every try, as are its alerts
    alerts: list[Alert]
    tries: int  # with this one
    age: float  # the seconds since the first
    was_dropped: bool  # the last courier never said how it went


def take(connection: Connection, channel: Channel, lease: float) -> Parcel | None:
    """The most urgent that is due."""
    now = clock(connection.dialect.name)
    due = sa.select(alert, now.label("now")).where(is_due(connection), alert.c.channel == channel)
    while head := connection.execute(due.order_by(_URGENCY, alert.c.id).limit(1)).first():
        message = head.message or uuid.uuid4().hex
        if head.message:
            chosen = (alert.c.message == message) & (alert.c.tries == head.tries)
        elif ids := _pack(connection, head):
            chosen = alert.c.id.in_(ids) & alert.c.message.is_(None)
        else:
            continue
        started = head.started or head.now
        taking = alert.update().where(chosen, is_due(connection))
        taking = taking.values(state=DeliveryState.SENDING, tries=head.tries + 1, due=now + lease)
        if connection.execute(taking.values(message=message, started=started)).rowcount:
            rows = connection.execute(sa.select(alert).filter_by(message=message).order_by("id"))
            alerts, was_dropped = list(map(alert_in, rows)), head.state == DeliveryState.SENDING
            return Parcel(message, alerts, head.tries + 1, head.now - started, was_dropped)
    return None


def put_back(connection: Connection, parcel: Parcel, error: str, delay: float) -> None:
    due = clock(connection.dialect.name) + delay
    connection.execute(_held(parcel).values(state=DeliveryState.PENDING, due=due, error=error))


def end(connection: Connection, parcel: Parcel, state: DeliveryState, error: str | None) -> None:
    connection.execute(_held(parcel).values(_ending(state, error)))


def end_unconfigured(connection: Connection, channel: Channel, cure: str) -> int:
    waiting = alert.update().where(is_due(connection), alert.c.channel == channel)
    return connection.execute(waiting.values(_ending(DeliveryState.NOT_CONFIGURED, cure))).rowcount


def _pack(connection: Connection, head: sa.Row[Any]) -> list[int]:
    """The rows to send with one that is new. Empty, if they are put off for a later digest."""
    in_stream = alert.c.stream == head.stream
    lately = sa.select(sa.func.count(), sa.func.max(alert.c.started))
    lately = lately.where(in_stream, alert.c.started > head.now - WINDOW)
    recent, last = connection.execute(lately).one()
    new = in_stream & alert.c.started.is_(None) & is_due(connection)
    if recent > BURST:
        connection.execute(alert.update().where(new).values(due=last + WINDOW))
        return []
    waiting = sa.select(alert.c.id).where(new).order_by("id").limit(_LARGEST_DIGEST)
    ids = list(connection.scalars(waiting))
    return ids if recent + len(ids) > BURST else [head.id]


def _held(parcel: Parcel) -> sa.Update:
    return alert.update().filter_by(message=parcel.message, tries=parcel.tries)


def _ending(state: DeliveryState, error: str | None) -> dict[str, object]:
    return {"state": state, "error": error, "due": None, "ended_at": datetime.now(UTC)}
