"""Starting a courier, in a fork of the watchdog. It ends when its channel has nothing due."""

import logging
import signal
import sys
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from setproctitle import setproctitle

from tradewind.alerts.courier import Courier
from tradewind.alerts.wording import Blocker
from tradewind.logs.unblocking import log_without_waiting
from tradewind.model.alerts import Alert, Channel
from tradewind.model.errors import TradewindError
from tradewind.store import incidents as stored_incidents
from tradewind.store.database import Database
from tradewind.store.schema import open_database
from tradewind.watchdog import forks, incidents

log = logging.getLogger(__name__)


def start(channel: Channel) -> None:
    forks.restart_if_unsafe(__name__, channel)
    _run(channel)


def _run(channel: Channel) -> None:
    setproctitle(f"tradewind courier ({channel})")
    log_without_waiting("courier")
    try:
        database = open_database()
        courier = Courier(database, channel, explain=partial(_explain, database))
        signal.signal(signal.SIGTERM, lambda *_: courier.stop())
        if pending := incidents.pending():
            database.transact(lambda connection: stored_incidents.add(connection, pending))
            for incident in pending:
                incidents.forget(incident)
        with _mail_connection(channel):
            courier.run()
    except TradewindError as error:
        log.error("Alerts are waiting. %s", error)


def _mail_connection(channel: Channel) -> AbstractContextManager[None]:
    if channel is not Channel.EMAIL:
        return nullcontext()
    from tradewind.operations import secrets  # here, or it would weigh on every service

    return secrets.backend_in_a_child()


def _explain(database: Database, alert: Alert) -> Blocker:
    from tradewind.operations import blockers  # here, or it would weigh on every service

    return blockers.of_alert(database, alert)


if __name__ == "__main__":
    _run(Channel(sys.argv[1]))
