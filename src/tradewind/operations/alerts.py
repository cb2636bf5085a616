"""The alerts that were raised: how each went, sending one again, and trying the channels."""

import getpass
import socket
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection

from tradewind.alerts import wording
from tradewind.alerts.channels import sender_of
from tradewind.model.alerts import Alert, AlertKind, Channel, Delivery, DeliveryState
from tradewind.model.errors import TradewindError
from tradewind.operations import audit, secrets
from tradewind.store import alerts
from tradewind.store.database import Database

_OVERDUE = 300.0
_LOSS_SHOWN_FOR = timedelta(days=1)
_LARGEST_ID = 2**63 - 1


class Trial(NamedTuple):
    channel: Channel
    state: DeliveryState | None  # None if it was not tried
    detail: str | None


def listed(
    database: Database,
    *,
    dag_id: str | None = None,
    run_id: str | None = None,
    kind: AlertKind | None = None,
    channel: Channel | None = None,
    state: DeliveryState | None = None,
    most: int | None = None,
) -> list[Delivery]:
    """Newest first."""
    wanted = {"dag_id": dag_id, "run_id": run_id, "kind": kind, "channel": channel, "state": state}
    most = most and min(most, _LARGEST_ID)
    return database.listing(lambda connection: alerts.listed(connection, most, **wanted))


def get(database: Database, alert_id: int) -> Delivery:
    with database.read() as connection:
        found = 0 < alert_id < _LARGEST_ID and alerts.listed(connection, id=alert_id)
    if not found:
        raise TradewindError(f"There is no alert {alert_id}. See `tradewind alerts list`.")
    return found[0]


def title_of(delivery: Delivery) -> str:
    return wording.title([delivery.alert])


def text_of(delivery: Delivery) -> str:
    """With the log as this machine has it now."""
    return wording.notice(delivery.message or "", [delivery.alert], {}).text


def retry(database: Database, alert_ids: Sequence[int]) -> int:
    """Returns how many alerts are queued, which includes the rest of a digest."""
    chosen = [get(database, alert_id) for alert_id in alert_ids]
    for each in chosen:
        if each.state not in alerts.GIVEN_UP:
            raise TradewindError(
                f"Alert {each.id} is {each.state}. Only one that was given up can be sent again."
            )
    return database.transact(lambda connection: _revive(connection, chosen))


def retry_failed(database: Database) -> int:
    def revive(connection: Connection) -> int:
        return _revive(connection, alerts.listed(connection, state=DeliveryState.FAILED))

    return database.transact(revive)


def try_channels(emails: Sequence[str]) -> list[Trial]:
    """From this process, with its settings. Nothing is stored."""
    cause = f"{getpass.getuser()} on {socket.gethostname()} is testing alerts. Nothing is wrong."
    alert = Alert(kind=AlertKind.TEST, at=datetime.now(UTC), cause=cause, emails=tuple(emails))
    with secrets.backend_in_a_child():
        return [_try(channel, alert) for channel in Channel]


def warnings(connection: Connection) -> list[str]:
    since = datetime.now(UTC) - _LOSS_SHOWN_FOR
    failing = [
        f"Alerts by {channel} ({count}) are not getting through. "
        f"{latest.error or 'No courier takes them.'} See `tradewind alerts list --state pending`."
        for channel, count, latest in alerts.failing(connection, _OVERDUE)
    ]
    lost = [
        f"Alerts by {channel} ({count}) were given up in the last day. {latest.error} "
        "Then send them with `tradewind alerts retry --failed`."
        for channel, count, latest in alerts.lost(connection, since)
    ]
    return failing + lost


def _try(channel: Channel, alert: Alert) -> Trial:
    sender = sender_of(channel)
    try:
        if lack := sender.lack():
            return Trial(channel, DeliveryState.NOT_CONFIGURED, lack)
        if channel is Channel.EMAIL and not alert.emails:
            return Trial(channel, None, "Give an address with --to.")
        remark = sender.send(wording.notice(uuid.uuid4().hex, [alert], {}))
    except TradewindError as error:
        return Trial(channel, DeliveryState.FAILED, str(error))
    return Trial(channel, DeliveryState.SENT, remark)


def _revive(connection: Connection, chosen: Sequence[Delivery]) -> int:
    if count := alerts.revive(connection, chosen):
        audit.note(connection, "retry_alerts", ", ".join(str(each.id) for each in chosen))
    return count
