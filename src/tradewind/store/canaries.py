"""The canary of each queue: the attempt that is on its way, and what became of the last."""

from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.model.health import Stage
from tradewind.model.records import MAIN_SHARD, AttemptRecord
from tradewind.model.routing import ExecutorKind, Route
from tradewind.model.states import AttemptState
from tradewind.store import attempts, handovers
from tradewind.store.clock import clock
from tradewind.store.removal import delete_by_key
from tradewind.store.statements import Statement
from tradewind.store.tables import attempt, canary, errand

_NEXT_STAGE: dict[str | None, Stage] = {
    AttemptState.QUEUED: Stage.DISPATCHED,
    AttemptState.RUNNING: Stage.RUN,
    AttemptState.ENDED: Stage.REPORTED,
}
_UPDATE = canary.update().where(
    canary.c.executor == sa.bindparam("its_executor"), canary.c.queue == sa.bindparam("its_queue")
)
_OFFER = Statement(
    lambda dialect: _UPDATE.values(attempt=sa.bindparam("its_attempt"), offered=clock(dialect))
)
_PASS = Statement(
    lambda dialect: _UPDATE.values(
        passed=clock(dialect),
        took=clock(dialect) - canary.c.offered,
        **dict.fromkeys(["attempt", "stopped_at", "error"], sa.null()),
    )
)


class Sighting(NamedTuple):
    attempt: int | None
    bound_for: Stage | None  # the stage that the attempt has yet to reach
    offered_ago: float
    passed_ago: float | None
    took: float | None
    stopped_at: Stage | None
    error: str | None


def sightings(connection: Connection) -> dict[Route, Sighting]:
    now = clock(connection.dialect.name).label("now")
    query = sa.select(canary, attempt.c.state, now).outerjoin(
        attempt, attempt.c.id == canary.c.attempt
    )
    return {
        Route(ExecutorKind(row.executor), row.queue): Sighting(
            row.attempt,
            _NEXT_STAGE.get(row.state),
            row.now - row.offered,
            row.passed and row.now - row.passed,
            row.took,
            row.stopped_at and Stage(row.stopped_at),
            row.error,
        )
        for row in connection.execute(query)
    }


def probe_writing(connection: Connection) -> None:
    """A write that changes nothing and waits for no row, but that a read-only server refuses."""
    connection.execute(canary.update().where(sa.false()).values(error=None))


def offer(connection: Connection, route: Route, record: AttemptRecord) -> None:
    attempts.offer(connection, MAIN_SHARD, [record])
    if _OFFER.counts(connection, [_key(route) | {"its_attempt": record.id}]) == [0]:
        row = {"attempt": record.id, "offered": clock(connection.dialect.name)}
        connection.execute(canary.insert().values(**route._asdict(), **row))


def note_passed(connection: Connection, route: Route) -> None:
    _PASS.send(connection, _key(route))


def note_stopped(connection: Connection, route: Route, at: Stage, error: str | None) -> None:
    connection.execute(_UPDATE.values(attempt=None, stopped_at=at, error=error), _key(route))


def discard(connection: Connection, attempt_id: int) -> None:
    # The errand goes first, as it does in a claim, so that the two cannot deadlock.
    delete_by_key(connection, errand, [attempt_id])
    handovers.delete(connection, [attempt_id])
    delete_by_key(connection, attempt, [attempt_id])


def forget(connection: Connection, route: Route) -> None:
    """With the one that is on its way, if any."""
    if (sighting := sightings(connection).get(route)) and sighting.attempt:
        discard(connection, sighting.attempt)
    connection.execute(canary.delete().filter_by(**route._asdict()))


def _key(route: Route) -> dict[str, object]:
    return {"its_executor": route.executor, "its_queue": route.queue}
