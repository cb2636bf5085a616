"""Having a command obeyed, whether or not a scheduler is running."""

import logging
import time
import uuid
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace
from sqlalchemy import Connection

from tradewind.model.errors import Clash, TradewindError
from tradewind.model.events import AnyCommand, Verdict
from tradewind.model.records import MAIN_SHARD
from tradewind.protocol.requests import Order, Reply, Request
from tradewind.scheduler.leadership import Leadership
from tradewind.scheduler.shards import MainShard, lease_of
from tradewind.scheduler.storage import Storage
from tradewind.scheduler.term import Conduct
from tradewind.store import audit, inbox, leases, requests
from tradewind.store.database import Conflict, Database
from tradewind.store.hints import Hint

PATIENCE = 30.0

log = logging.getLogger(__name__)


class Refused(Clash):
    pass


class Unanswered(TradewindError):
    pass


def send(
    database: Database, *commands: AnyCommand, entry_for: Callable[[AnyCommand], audit.Entry]
) -> None:
    """Return once the commands are obeyed. Raises `Refused` for the first that was not."""
    keyed = [replace(command, key=command.key or uuid.uuid4().hex) for command in commands]

    def post(connection: Connection) -> None:
        audit.add(connection, [entry_for(command) for command in keyed])
        inbox.post(connection, MAIN_SHARD, [(command, None) for command in keyed])

    database.transact(post)
    Hint(database, "scheduler").send()
    replies = [_await_reply(database, command.key) for command in keyed]
    if refusal := next((reply.refusal for reply in replies if reply.refusal), None):
        raise Refused(refusal)


def answer(database: Database, request: Request[Reply]) -> Reply:
    """Answer a request of code under test, whose orders no scheduler may be there to read."""
    reply = requests.answer(database, request)
    if isinstance(request, Order):
        _await_reply(database, request.command.key)
        with database.read() as connection:
            if not leases.holder(connection, lease_of(MAIN_SHARD)):
                log.warning("No scheduler is running. What was ordered waits for `standalone`.")
    return reply


def _await_reply(database: Database, key: str) -> Verdict:
    began, outdated = time.monotonic(), None
    while True:
        with database.read() as connection:
            if reply := inbox.find_reply(connection, key):
                return reply
            leader = leases.holder(connection, lease_of(MAIN_SHARD))
        waited = time.monotonic() - began
        if waited > PATIENCE:
            raise Unanswered(
                f"The scheduler ({leader or 'none is running'}) has not answered in "
                f"{PATIENCE:g} s. The order is stored, and will be obeyed when it does."
                + (f" {outdated}" if outdated else "")
            )
        if leader is None and not outdated:
            with suppress(Conflict):  # the next look tries again
                outdated = stand_in(Storage(database, MainShard()))
        time.sleep(min(0.002 + waited / 4, 0.2))


def stand_in(storage: Storage) -> str | None:
    """Work through the inbox with the scheduler's own rules, but start nothing.

    If that takes a later release, returns why.
    """
    leadership = Leadership(storage, Conduct(schedules=False))
    try:
        while leadership.take():
            if (batch := leadership.step()) and not batch.is_full:
                break
    finally:
        leadership.give_up()
    return leadership.outdated
