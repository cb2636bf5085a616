"""Checking the slots that the leader counts as used against the attempts that are stored.

Nothing should make them differ. But a slot that leaks is never freed, and nothing else would tell.
"""

import logging
import time
from datetime import UTC, datetime

from tradewind.model.events import AttemptEnded
from tradewind.model.records import MAIN_SHARD
from tradewind.model.report import Report
from tradewind.scheduler.term import Confused, Turn
from tradewind.store import attempts, inbox

INTERVAL = 60.0
_LOST = Report.failure("The attempt has ended, but its report is not in the database.")

log = logging.getLogger(__name__)


class Audit:
    def __init__(self) -> None:
        self._due = 0.0

    def __call__(self, turn: Turn) -> None:
        if time.monotonic() < self._due and not turn.batch.has_loaded:
            return
        self._due = time.monotonic() + INTERVAL
        # What has just been loaded would only be loaded the same again.
        if not turn.batch.has_loaded and not turn.core.slots_add_up():
            raise Confused("The slots in use do not add up to what the live attempts hold.")
        connection, live = turn.connection, turn.core.live_attempts()
        # In this order: an end and its report are committed together.
        ended = live.keys() - attempts.unended(connection)
        lost = [each for each in ended if not inbox.has_news_of(connection, live[each])]
        if lost:
            log.error("%d attempts have ended without a report, and count as failed.", len(lost))
        now = datetime.now(UTC)
        inbox.post(connection, MAIN_SHARD, [(AttemptEnded(n, now, _LOST), live[n]) for n in lost])
