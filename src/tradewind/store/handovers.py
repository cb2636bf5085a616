"""The attempts that are out with a Celery worker or a pod, or on their way to one.

Each is offered with a ticket, which travels through the broker or in the pod's spec. A claim spends
the ticket, and leaves the digest of a token that the worker has chosen. The row goes when the
attempt ends, and with it all that the token could do.

Whoever locks both locks this row before the attempt's.
"""

import hashlib
import hmac
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.model.records import AttemptRecord
from tradewind.model.routing import ExecutorKind
from tradewind.model.states import AttemptKind
from tradewind.protocol import passes
from tradewind.store.clock import clock
from tradewind.store.removal import delete_by_key
from tradewind.store.statements import Statement
from tradewind.store.tables import handover

# Otherwise InnoDB scans so small a table, and waits at each row that is still being offered.
_BY_KEY = "FORCE INDEX (PRIMARY)"
_UPDATE_ONE = handover.update().where(handover.c.attempt == sa.bindparam("its_id"))


class Handover(NamedTuple):
    attempt: int
    kind: AttemptKind
    executor: ExecutorKind
    queue: str
    ticket: str | None  # until it is claimed
    token: str | None  # from then on, as a digest
    patience: float | None  # the silence after which its worker will have stopped it
    logged: int  # bytes
    stopping: bool
    silent_for: float  # since it was offered, claimed or renewed

    def takes_ticket(self, ticket: str) -> bool:
        return self.ticket is not None and hmac.compare_digest(self.ticket, ticket)

    def takes_token(self, token: str) -> bool:
        return self.token is not None and hmac.compare_digest(self.token, _digest(token))


def add(connection: Connection, records: Sequence[AttemptRecord]) -> None:
    rows = [
        {"attempt": r.id, "kind": r.kind, "executor": r.executor, "queue": r.queue}
        | {"ticket": passes.new(r.id), "logged": 0, "stopping": False}
        for r in records
    ]
    if rows:
        connection.execute(handover.insert().values(heard=clock(connection.dialect.name)), rows)


def every(connection: Connection, executor: ExecutorKind | None = None) -> list[Handover]:
    """In the order in which they were offered."""
    if executor:
        return _read(connection, _select(connection.dialect.name).filter_by(executor=executor))
    return _of_rows(_EVERY.rows(connection))


def unclaimed(connection: Connection, executor: ExecutorKind) -> list[Handover]:
    query = _select(connection.dialect.name).filter_by(executor=executor)
    return _read(connection, query.where(handover.c.ticket.is_not(None)))


def get(connection: Connection, attempt: int) -> Handover | None:
    return next(
        iter(_read(connection, _select(connection.dialect.name).filter_by(attempt=attempt))), None
    )


def lock(connection: Connection, attempts: Collection[int]) -> dict[int, Handover]:
    query = (
        _select(connection.dialect.name).where(handover.c.attempt.in_(attempts)).with_for_update()
    )
    found = _read(connection, query.with_hint(handover, _BY_KEY, "mysql")) if attempts else []
    return {each.attempt: each for each in found}


def spend_tickets(connection: Connection, tokens: Mapping[int, str]) -> None:
    if rows := [{"its_id": k, "ticket": None, "token": _digest(v)} for k, v in tokens.items()]:
        connection.execute(_UPDATE_ONE, rows)


def renew(connection: Connection, attempts: Collection[int], patience: float) -> None:
    if attempts:
        these = handover.update().where(handover.c.attempt.in_(attempts))
        values = {"heard": clock(connection.dialect.name), "patience": patience}
        connection.execute(these.values(values).with_hint(_BY_KEY, dialect_name="mysql"))


def note_logged(connection: Connection, sizes: Mapping[int, int]) -> None:
    if rows := [{"its_id": attempt, "logged": size} for attempt, size in sizes.items()]:
        connection.execute(_UPDATE_ONE, rows)


def ask_to_stop(connection: Connection, attempt: int) -> bool:
    """False if it is not one of these."""
    return connection.execute(_UPDATE_ONE, {"its_id": attempt, "stopping": True}).rowcount > 0


def delete(connection: Connection, attempts: Sequence[int]) -> None:
    delete_by_key(connection, handover, attempts)


def _select(dialect: str) -> sa.Select[*tuple[Any, ...]]:
    silent_for = clock(dialect) - handover.c.heard
    return sa.select(*handover.c[Handover._fields[:-1]], silent_for).order_by(handover.c.attempt)


_EVERY = Statement(_select)  # which even an idle leader asks for


def _read(connection: Connection, query: sa.Select[*tuple[Any, ...]]) -> list[Handover]:
    return _of_rows(connection.execute(query).all())


def _of_rows(rows: Sequence[Sequence[Any]]) -> list[Handover]:
    return [Handover(row[0], AttemptKind(row[1]), ExecutorKind(row[2]), *row[3:]) for row in rows]


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
