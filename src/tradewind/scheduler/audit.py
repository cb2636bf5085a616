"""Checking the slots that the leader counts as used against the attempts that are stored.

Nothing should make them differ. But a slot that leaks is never freed, and nothing else would tell.
"""

import logging
from datetime import UTC, datetime, timedelta

from tradewind.model.events import AttemptEnded
from tradewind.model.report import Report
from tradewind.scheduler.term import Confused, Turn

_LOST = Report.failure("The attempt has ended, but its report is not in the database.")

log = logging.getLogger(__name__)


class Audit:
    def __init__(self, interval: timedelta = timedelta(minutes=1)) -> None:
        self._interval = interval
        self._last = datetime.min.replace(tzinfo=UTC)

    def __call__(self, turn: Turn) -> None:
        # Either way, for the clock may have been set back.
        if abs(turn.now - self._last) < self._interval and not turn.batch.has_loaded:
            return
        self._last = turn.now
        # What has just been loaded would only be loaded the same again.
        if not turn.batch.has_loaded and not turn.core.slots_add_up():
            raise Confused("The slots in use do not add up to what the live attempts hold.")
        transaction, live = turn.transaction, turn.core.live_attempts()
        # In this order: an end and its report are committed together.
        ended = live.keys() - transaction.unended_attempts()
        with_news = transaction.runs_with_news() if ended else set()
        lost = [each for each in sorted(ended) if live[each] not in with_news]
        if lost:
            log.error("%d attempts have ended without a report, and count as failed.", len(lost))
        transaction.post([(AttemptEnded(each, turn.now, _LOST), live[each]) for each in lost])
