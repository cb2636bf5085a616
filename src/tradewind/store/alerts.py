"""The outbox of alerts: each is written with the change that calls for it, and sent later."""

import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa
from msgspec.structs import replace
from sqlalchemy import Connection

from tradewind.config import settings
from tradewind.model.alerts import Alert, AlertKind, Channel, Delivery, DeliveryState
from tradewind.store.clock import clock
from tradewind.store.removal import delete_by_key
from tradewind.store.statements import Statement
from tradewind.store.tables import alert, run, task

GIVEN_UP = (DeliveryState.FAILED, DeliveryState.NOT_CONFIGURED)

_FORGOTTEN_AT_ONCE = 1000

_CHANNELS_DUE = Statement(lambda d: sa.select(alert.c.channel).where(_is_due(d)).distinct())


class Trouble(NamedTuple):
    channel: Channel
    alerts: int
    latest: Delivery


def add(connection: Connection, alerts: Sequence[Alert]) -> None:
    if not alerts:
        return
    has_webhook, rows = settings.WEBHOOK_URL.is_given(), []
    for each in alerts:
        channels = [Channel.EMAIL] if each.emails else []
        if has_webhook and each.kind is not AlertKind.TASK_RETRYING:
            channels.append(Channel.WEBHOOK)
        if channels:
            whole = _completed(connection, each)
            rows += [_row(whole, channel) for channel in channels]
    if rows:
        connection.execute(alert.insert().values(due=clock(connection.dialect.name)), rows)


def is_due(connection: Connection, overdue_by: float = 0) -> sa.ColumnElement[bool]:
    return _is_due(connection.dialect.name, overdue_by)


def _is_due(dialect: str, overdue_by: float = 0) -> sa.ColumnElement[bool]:
    # PostgreSQL looks up no reading of its clock in an index, so it needs the constant bound.
    return (alert.c.due > 0) & (alert.c.due <= clock(dialect) - overdue_by)


def channels_due(connection: Connection) -> Sequence[str]:
    return [channel for (channel,) in _CHANNELS_DUE.rows(connection)]


def listed(connection: Connection, most: int | None = None, **wanted: object) -> list[Delivery]:
    """Newest first. `wanted` are columns' values, where None stands for any."""
    query = sa.select(alert).filter_by(**{k: v for k, v in wanted.items() if v is not None})
    return list(map(_delivery, connection.execute(query.order_by(alert.c.id.desc()).limit(most))))


def failing(connection: Connection, overdue_by: float) -> list[Trouble]:
    """Those that have failed more than once and are still tried, or that nobody sees to."""
    tried = (alert.c.due > 0) & (alert.c.tries > 1) & alert.c.error.is_not(None)
    return _troubles(connection, tried | is_due(connection, overdue_by))


def lost(connection: Connection, since: datetime) -> list[Trouble]:
    has_failed = alert.c.state == DeliveryState.FAILED
    return _troubles(connection, has_failed & (alert.c.ended_at >= since))


def revive(connection: Connection, deliveries: Sequence[Delivery]) -> int:
    """Have those that were given up sent again, each with the rest of its digest."""
    now = clock(connection.dialect.name)
    anew = alert.update().where(alert.c.state.in_(GIVEN_UP))
    anew = anew.values(state=DeliveryState.PENDING, tries=0, due=now, ended_at=None)
    statements = [anew.filter_by(id=each.id) for each in deliveries if not each.message]
    for message in sorted({each.message for each in deliveries if each.message}):
        statements.append(anew.filter_by(message=message).values(started=now))
    return sum(connection.execute(statement).rowcount for statement in statements)


def forget_old(connection: Connection) -> None:
    before = datetime.now(UTC) - timedelta(days=min(settings.ALERT_RETENTION_DAYS.get(), 36500))
    old = sa.select(alert.c.id).where(alert.c.ended_at < before).limit(_FORGOTTEN_AT_ONCE)
    delete_by_key(connection, alert, connection.scalars(old).all())


def alert_in(row: sa.Row[Any]) -> Alert:
    try:
        return msgspec.json.decode(row.body, type=Alert)
    except ValueError as error:  # what the columns say is still worth telling
        cause = f"The details of this alert cannot be read: {error}"
        names = {"dag_id": row.dag_id, "run_id": row.run_id}
        return Alert(kind=AlertKind(row.kind), at=row.at, cause=cause, **names)


def _completed(connection: Connection, raised: Alert) -> Alert:
    """Read now and not when it is sent, as by then the run may have been cleared."""
    if raised.run is not None and raised.run_id is None:
        names = sa.select(run.c.run_id).filter_by(id=raised.run)
        raised = replace(raised, run_id=connection.scalar(names))
    if raised.run is not None and not raised.task_id:
        raised = _with_task_stopped(connection, raised)
    if raised.run is not None and raised.task_id and not raised.try_number:
        key = {"run": raised.run, "task_id": raised.task_id, "map_index": raised.map_index}
        query = sa.select(task.c.try_number, task.c.error).filter_by(**key)
        if found := connection.execute(query).first():
            cause = " ".join(filter(None, [raised.cause, found.error]))
            raised = replace(raised, try_number=found.try_number, cause=cause)
    return raised


def _with_task_stopped(connection: Connection, raised: Alert) -> Alert:
    """A run that times out has no failed task. The one that had run longest is the suspect."""
    query = sa.select(task.c.task_id, task.c.map_index).filter_by(run=raised.run, cut_short=True)
    query = query.where(task.c.start_date.is_not(None)).order_by(task.c.start_date)
    if not (found := connection.execute(query.limit(1)).first()):
        return raised
    cause = f"{raised.cause} Task {found.task_id} was under way."
    return replace(raised, task_id=found.task_id, map_index=found.map_index, cause=cause)


def _row(raised: Alert, channel: Channel) -> dict[str, object]:
    audience = sorted(raised.emails) if channel is Channel.EMAIL else []
    return {
        "at": raised.at,
        "kind": raised.kind,
        "dag_id": raised.dag_id,
        "run_id": raised.run_id,
        "body": msgspec.json.encode(raised),
        "channel": channel,
        "stream": hashlib.sha256(msgspec.json.encode([channel, raised.kind, audience])).hexdigest(),
        "state": DeliveryState.PENDING,
        "tries": 0,
    }


def _troubles(connection: Connection, which: sa.ColumnElement[bool]) -> list[Trouble]:
    query = sa.select(alert.c.channel, sa.func.count(), sa.func.max(alert.c.id)).where(which)
    return [
        Trouble(Channel(channel), count, latest)
        for channel, count, its_id in connection.execute(query.group_by(alert.c.channel)).all()
        for latest in listed(connection, id=its_id)
    ]


def _delivery(row: sa.Row[Any]) -> Delivery:
    is_pending = row.state == DeliveryState.PENDING
    return Delivery(
        id=row.id,
        alert=alert_in(row),
        channel=Channel(row.channel),
        message=row.message,
        state=DeliveryState(row.state),
        tries=row.tries,
        next_try=datetime.fromtimestamp(row.due, UTC) if is_pending else None,
        ended_at=row.ended_at,
        error=row.error,
    )
