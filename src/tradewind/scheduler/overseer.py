"""Ending the remote attempts of which nothing more will be heard, so that their slots are freed."""

import logging
import time
from collections.abc import Sequence

from sqlalchemy import Connection

from tradewind.config import settings
from tradewind.model.records import MAIN_SHARD
from tradewind.model.report import Report
from tradewind.model.states import AttemptKind
from tradewind.scheduler.term import Turn
from tradewind.store import attempts, handovers, services
from tradewind.store.attempts import Ending
from tradewind.store.handovers import Handover
from tradewind.worker import notes, remains

_INTERVAL = 2.0

log = logging.getLogger(__name__)


class Overseer:
    def __init__(self) -> None:
        self._routing = settings.routing()
        self._counting_since = self._looked_at = 0.0

    def __call__(self, turn: Turn) -> None:
        now, connection = time.monotonic(), turn.transaction.connection
        if turn.batch.has_loaded:  # after an outage or a takeover, in which nobody was heard
            self._counting_since = now
        elif now - self._looked_at < _INTERVAL:
            return
        self._looked_at = now
        out = [each for each in handovers.every(connection) if each.kind is not AttemptKind.CANARY]
        if out and not services.any_at_work(connection, services.API_SERVER):
            self._counting_since = now  # their results may be waiting for one
        for each in out:
            if each.ticket and not self._routing.uses(each.executor):
                attempts.take_back(connection, each.attempt, _without_executor(each), turn.now)
        if overdue := [each.attempt for each in out if self._is_lost(each)]:
            self._give_up(connection, overdue, turn)

    def _is_lost(self, handover: Handover) -> bool:
        silence = min(handover.silent_for, time.monotonic() - self._counting_since)
        return handover.patience is not None and silence > handover.patience

    def _give_up(self, connection: Connection, overdue: Sequence[int], turn: Turn) -> None:
        locked = handovers.lock(connection, overdue)
        lost = [attempt for attempt, each in locked.items() if self._is_lost(each)]
        for record in attempts.with_ids(connection, lost):
            account = attempts.account_of(connection, record.id)
            why = (
                f"Its worker{f' on {account.host}' if account else ''} was lost: nothing has been "
                f"heard from it for {locked[record.id].silent_for:.0f} s."
            )
            log.warning("Giving up an attempt of %s. %s", record.task_id, why)
            ending = Ending(record, remains.interrupted(record.kind, why), turn.now)
            notes.explain(connection, [ending])
            attempts.end(connection, MAIN_SHARD, [ending])


def _without_executor(handover: Handover) -> Report:
    """A task is routed anew. A callback would only be handed to the same executor again."""
    why = f"{handover.executor} is no longer in {settings.EXECUTOR}."
    is_task = handover.kind is AttemptKind.TASK
    return remains.not_started(why).report if is_task else Report.failure(why)
