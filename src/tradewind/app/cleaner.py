"""The service that applies the retention settings. With those off, it is not started."""

import logging
import time
from contextlib import suppress

from tradewind.app.loops import stop_event
from tradewind.model.errors import TradewindError
from tradewind.operations.upkeep import cleaning
from tradewind.processes import progress
from tradewind.store.database import Database
from tradewind.store.leases import Deposed

NAME = "cleaner"

_INTERVAL, _AFTER_A_SETBACK = 3600, 60
_LOOP = "cleaning"

log = logging.getLogger(__name__)


class _Stopping(Exception):
    pass


def is_wanted() -> bool:
    return cleaning.by_settings() is not None


def run(database: Database) -> None:
    stop = stop_event()

    def rest(seconds: float) -> None:
        until = time.monotonic() + seconds
        while not stop.wait(min(until - time.monotonic(), 1)):
            progress.note(_LOOP)
            if time.monotonic() >= until:
                return
        raise _Stopping

    with suppress(_Stopping):
        while True:
            try:
                if request := cleaning.by_settings():
                    _report(request, cleaning.clean(database, request, rest))
            except TradewindError as setback:
                is_anothers_turn = isinstance(setback, Deposed | cleaning.Occupied)
                level = logging.DEBUG if is_anothers_turn else logging.WARNING
                log.log(level, "Cleaning again in a minute. %s", setback)
                rest(_AFTER_A_SETBACK)
            else:
                rest(_INTERVAL)


def _report(request: cleaning.Request, outcome: cleaning.Outcome) -> None:
    counts = ", ".join(f"{what}: {count:,}" for what, count in outcome.deleted.items() if count)
    if counts:
        log.info("Cleaned away %s (%s).", request, counts)
