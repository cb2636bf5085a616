"""The outbox of alerts: each is written with the change that calls for it, and sent later."""

from collections.abc import Sequence

import msgspec
from sqlalchemy import Connection

from tradewind.model.alerts import Alert
from tradewind.store.clock import clock
from tradewind.store.tables import alert


def add(connection: Connection, alerts: Sequence[Alert]) -> None:
    rows = [
        {"at": each.at, "kind": each.kind, "dag_id": each.dag_id, "run_id": each.run_id}
        | {"body": msgspec.json.encode(each), "channel": "email", "state": "pending", "tries": 0}
        for each in alerts
        if each.emails
    ]
    if rows:
        connection.execute(alert.insert().values(due=clock(connection.dialect.name)), rows)
