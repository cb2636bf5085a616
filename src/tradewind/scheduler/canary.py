"""Sending an attempt down the way of every task, again and again, to see whether it comes back.

It takes no slot, so it tells a system that is full from one that is stuck. Its row is deleted as
soon as it has been heard of.
"""

import logging
import time
from collections.abc import Callable, Collection
from datetime import UTC, datetime

from sqlalchemy import Connection

from tradewind.config import settings
from tradewind.model.health import Flight, Stage
from tradewind.model.records import AttemptRecord
from tradewind.model.report import Report
from tradewind.model.routing import ExecutorKind, Route
from tradewind.model.states import AttemptKind, Outcome
from tradewind.scheduler.term import Turn
from tradewind.store import canaries

log = logging.getLogger(__name__)


def patience() -> float:
    """How long a canary may be on its way."""
    return settings.STALL_TIMEOUT.get() / 2


class Canary:
    def __init__(self, route: Route) -> None:
        self._route = route
        self._interval, self._patience = settings.CANARY_INTERVAL.get(), patience()
        self._attempt: int | None = None
        self._offered_at = float("-inf")
        self._stopped_at: Stage | None = None

    def __call__(self, turn: Turn, *, has_room: bool = True) -> None:
        if self._attempt and not has_room:  # it waits behind tasks, and so proves nothing
            self._offered_at = time.monotonic()
        connection, age = turn.transaction.connection, time.monotonic() - self._offered_at
        if turn.batch.has_loaded:
            self._discard_earlier(connection)
        elif self._attempt and (report := turn.reports.get(self._attempt)):
            self._conclude(turn, _stopping_place(report), report.error)
        elif self._attempt and age > self._patience:
            sighting = canaries.sightings(connection)[self._route]
            self._conclude(turn, sighting.bound_for or Stage.COMMITTED, None)
        if turn.batch.has_loaded or (has_room and not self._attempt and age >= self._interval):
            self._offer(turn)

    def _offer(self, turn: Turn) -> None:
        self._attempt, self._offered_at = next(turn.ids), time.monotonic()
        record = AttemptRecord(
            id=self._attempt,
            kind=AttemptKind.CANARY,
            run=0,
            task_id="",
            version="",
            executor=self._route.executor,
            queue=self._route.queue,
            queued_at=datetime.now(UTC),
        )
        canaries.offer(turn.transaction.connection, self._route, record)
        turn.batch.canaries.append(record)

    def _conclude(self, turn: Turn, stage: Stage | None, error: str | None) -> None:
        assert self._attempt
        connection = turn.transaction.connection
        turn.batch.flights.append(Flight(self._route, time.monotonic() - self._offered_at, stage))
        canaries.discard(connection, self._attempt)
        if stage:
            canaries.note_stopped(connection, self._route, stage, error)
        else:
            canaries.note_passed(connection, self._route)
        is_local = self._route.executor is ExecutorKind.LOCAL
        where = "" if is_local else f" of queue {self._route.queue!r}"
        if stage and stage is not self._stopped_at:
            log.error(
                "Work does not flow: the canary%s was not %s. Run: tradewind health", where, stage
            )
        elif self._stopped_at and not stage:
            log.info("Work flows again.")
        self._attempt, self._stopped_at = None, stage

    def _discard_earlier(self, connection: Connection) -> None:
        if (sighting := canaries.sightings(connection).get(self._route)) and sighting.attempt:
            canaries.discard(connection, sighting.attempt)


class QueueCanaries:
    """One for each of Celery's queues that has a worker."""

    def __init__(
        self, queues: Callable[[], Collection[str]], has_room: Callable[[str], bool]
    ) -> None:
        self._queues, self._has_room = queues, has_room
        self._canaries: dict[Route, Canary] = {}

    def __call__(self, turn: Turn) -> None:
        connection = turn.transaction.connection
        routes = {Route(ExecutorKind.CELERY, queue) for queue in self._queues()}
        stale = self._canaries.keys() - routes
        if turn.batch.has_loaded:
            stale |= {
                r for r in canaries.sightings(connection) if r.executor is ExecutorKind.CELERY
            }
        for route in sorted(stale):
            canaries.forget(connection, route)
            self._canaries.pop(route, None)
        for route in sorted(routes):
            canary = self._canaries[route] = self._canaries.get(route) or Canary(route)
            canary(turn, has_room=self._has_room(route.queue))


def _stopping_place(report: Report) -> Stage | None:
    if report.outcome is Outcome.SUCCESS:
        return None
    return Stage.FORKED if report.outcome is Outcome.NOT_STARTED else Stage.RUN
