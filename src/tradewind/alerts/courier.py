"""Emptying one channel's part of the outbox. It must have a process's main thread to itself."""

import logging
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from sqlalchemy import Connection

from tradewind.alerts import wording
from tradewind.alerts.channels import sender_of
from tradewind.alerts.refusals import Busy, Refused
from tradewind.alerts.wording import Blocker
from tradewind.config import settings
from tradewind.model.alerts import Alert, Channel, DeliveryState
from tradewind.model.errors import TradewindError
from tradewind.model.report import MAX_ERROR_LENGTH
from tradewind.model.text import storable
from tradewind.store import parcels
from tradewind.store.database import Database, Unavailable
from tradewind.store.parcels import Parcel

_SHIFT = 20.0  # after which it takes no more, and leaves the rest to the next courier
_TIME_TO_EXPLAIN = 10.0
_TIME_TO_SEND = 60.0
LONGEST_LIFE = _SHIFT + _TIME_TO_EXPLAIN + _TIME_TO_SEND + 10
_LEASE = LONGEST_LIFE + 20  # so a courier that hangs is killed before another takes its parcel

_FIRST_DELAY, _GROWTH, _LONGEST_DELAY = 2.0, 3.0, 600.0
_PAUSE_IN_AN_OUTAGE = 1.0

log = logging.getLogger(__name__)


class _OutOfTime(BaseException):
    """Not an `Exception`, which a library might catch and carry on."""


class Courier:
    def __init__(
        self,
        database: Database,
        channel: Channel,
        explain: Callable[[Alert], Blocker] | None = None,
    ) -> None:
        """`explain` says what holds up the run or the task of an SLA alert."""
        self._database, self._channel, self._explain = database, channel, explain
        self._sender = sender_of(channel)
        self._is_stopping = False

    def stop(self) -> None:
        """After the message in hand. Safe in a signal handler."""
        self._is_stopping = True

    def run(self) -> None:
        shift_ends = time.monotonic() + _SHIFT
        if lack := self._sender.lack():
            ending = partial(parcels.end_unconfigured, channel=self._channel, cure=lack)
            if count := self._database.transact(ending):
                log.warning("Alerts (%d) are not sent. %s", count, lack)
            return
        take = partial(parcels.take, channel=self._channel, lease=_LEASE)
        while not self._is_stopping and time.monotonic() < shift_ends:
            if not (parcel := self._database.transact(take)):
                return
            self._deliver(parcel)

    def _deliver(self, parcel: Parcel) -> None:
        time_left = settings.ALERT_RETRY_TIMEOUT.get() - parcel.age
        if parcel.was_dropped and parcel.tries > 2 and time_left <= 0:
            self._end(parcel, DeliveryState.FAILED, "Its courier was killed while it was sending.")
            return
        delay = min(_FIRST_DELAY * _GROWTH ** min(parcel.tries - 1, 10), _LONGEST_DELAY)
        try:
            blockers = self._blockers(parcel.alerts)
            with _deadline(_TIME_TO_SEND):
                remark = self._sender.send(wording.notice(parcel.message, parcel.alerts, blockers))
        except Refused as refusal:
            why, time_left = str(refusal), 0
        except Busy as busy:
            why, delay = str(busy), max(delay, busy.seconds)
        except TradewindError as error:
            why = str(error)
        except _OutOfTime:
            why = f"Sending it took more than {_TIME_TO_SEND:g} s. Check the receiver."
        except Exception as error:  # without its text, which could quote a secret
            why = f"Sending it raised {type(error).__name__}. Try `tradewind alerts test`."
        else:
            self._end(parcel, DeliveryState.SENT, remark)
            return
        if time_left <= 0:
            self._end(parcel, DeliveryState.FAILED, why)
            return
        why, delay = storable(why, MAX_ERROR_LENGTH), min(delay, time_left)
        log.warning("%s is tried again in %.0f s. %s", self._name(parcel), delay, why)
        self._record(lambda connection: parcels.put_back(connection, parcel, why, delay))

    def _blockers(self, alerts: Sequence[Alert]) -> dict[Alert, Blocker]:
        """Of as many as a message shows, and as there is time for."""
        found: dict[Alert, Blocker] = {}
        if not self._explain or alerts[0].kind not in wording.OF_SLAS:
            return found
        try:
            with _deadline(_TIME_TO_EXPLAIN):
                for alert in alerts[: wording.MOST_LISTED]:
                    try:
                        found[alert] = self._explain(alert)
                    except Exception as error:
                        log.warning("An alert about %s goes unexplained: %r", alert.dag_id, error)
        except _OutOfTime:
            log.warning("There was time to explain %d of %d alerts.", len(found), len(alerts))
        return found

    def _end(self, parcel: Parcel, state: DeliveryState, error: str | None) -> None:
        error = error and storable(error, MAX_ERROR_LENGTH)
        self._record(lambda connection: parcels.end(connection, parcel, state, error))
        level = logging.WARNING if error else logging.INFO
        outcome = "is sent" if state is DeliveryState.SENT else "is given up"
        log.log(level, "%s %s.%s", self._name(parcel), outcome, f" {error}" if error else "")

    def _record(self, outcome: Callable[[Connection], None]) -> None:
        """Waits out a short outage, as an outcome that is not stored means a repeat."""
        patience_ends = time.monotonic() + LONGEST_LIFE
        while True:
            try:
                return self._database.transact(outcome)
            except Unavailable:
                if time.monotonic() > patience_ends:
                    raise
                time.sleep(_PAUSE_IN_AN_OUTAGE)

    def _name(self, parcel: Parcel) -> str:
        return f"The {self._channel} alert {wording.title(parcel.alerts)!r}"


@contextmanager
def _deadline(seconds: float) -> Iterator[None]:
    """A socket's timeout does not end an answer that comes a byte at a time."""

    def interrupt(*_: object) -> None:
        raise _OutOfTime

    handler = signal.signal(signal.SIGALRM, interrupt)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)
