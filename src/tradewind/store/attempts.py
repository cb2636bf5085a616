"""An attempt's row: offered by the leader, then either revoked or claimed, and ended once."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from itertools import compress
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa
from msgspec.structs import replace
from sqlalchemy import Connection

from tradewind.model.events import AttemptEnded, AttemptStarted
from tradewind.model.records import MAIN_SHARD, AttemptRecord, TaskKey, TaskRecord
from tradewind.model.report import Account, Report
from tradewind.model.routing import ExecutorKind
from tradewind.model.slas import NO_RUN
from tradewind.model.states import AttemptKind, AttemptState, Outcome
from tradewind.protocol.launch import Launch, Result
from tradewind.store import bulk, handovers, inbox, launches, xcoms
from tradewind.store.removal import delete_by_key
from tradewind.store.rows import TASK_KEY, as_record, columns_of, from_fields
from tradewind.store.statements import Statement, among
from tradewind.store.tables import attempt, errand, run
from tradewind.store.writers import Writer


class Ending(NamedTuple):
    record: AttemptRecord
    result: Result
    at: datetime


class Room(NamedTuple):
    """What a worker can take."""

    kinds: Collection[AttemptKind]
    most: int
    callbacks: int


class Claimed(NamedTuple):
    launches: list[tuple[AttemptRecord, Launch]]
    stops: list[int]


class _Errand(msgspec.Struct, gc=False):
    attempt: int
    shard: str
    kind: AttemptKind


_RECORD = [attempt.c[name] for name in AttemptRecord.__struct_fields__]
_account_decoder = msgspec.json.Decoder(Account)
_OF_TRY = *TASK_KEY, "try_number"
_NEW_ATTEMPTS, _NEW_ERRANDS = Writer(attempt, AttemptRecord), Writer(errand, _Errand)
# Hidden from the index of states, through which a planner would visit every attempt in that state,
# and InnoDB would wait for those that are still being offered.
_STATE = attempt.c.state.concat("")
_UPDATE_RUNNING = attempt.update().where(
    attempt.c.id == sa.bindparam("its_id"), _STATE == AttemptState.RUNNING
)
_OF_END = "ended_at", "outcome", "error", "handoff", "account"
_END = Statement(
    _UPDATE_RUNNING.values(
        state=AttemptState.ENDED, **{name: sa.bindparam(f"its_{name}") for name in _OF_END}
    )
)
_CLAIMED = sa.select(*_RECORD).where(
    attempt.c.id.in_(sa.bindparam("ids", expanding=True)),
    attempt.c.worker == sa.bindparam("by"),
    attempt.c.started_at == sa.bindparam("at"),
)


def _errands(dialect: str) -> sa.Select[int, str, str]:
    worker = sa.bindparam("worker", type_=sa.String)
    return (
        sa.select(errand.c.attempt, errand.c.kind, errand.c.stop_at_worker)
        .where(errand.c.shard == sa.bindparam("shard"), among(dialect, errand.c.kind, "kinds"))
        .where(sa.func.coalesce(errand.c.stop_at_worker, worker) == worker)
        .order_by(errand.c.attempt)
        .limit(sa.bindparam("most", type_=sa.Integer))
        .with_for_update(skip_locked=True)
    )


def _claim(dialect: str) -> sa.Update:
    return (
        attempt.update()
        .where(among(dialect, attempt.c.id, "ids"), _STATE == AttemptState.QUEUED)
        .values(
            state=AttemptState.RUNNING, worker=sa.bindparam("by"), started_at=sa.bindparam("at")
        )
        .values(error=sa.null())  # what it has waited for
        .with_hint("FORCE INDEX (PRIMARY)", dialect_name="mysql")
    )


_ERRANDS, _CLAIM = Statement(_errands), Statement(_claim)
_CLAIM_RETURNING = Statement(lambda dialect: _claim(dialect).returning(*_RECORD))


def offer(connection: Connection, shard: str, records: Sequence[AttemptRecord]) -> None:
    if records:
        _NEW_ATTEMPTS.write(connection, records)
        _put_out(connection, shard, [r for r in records if r.state is AttemptState.QUEUED])


def revoke(connection: Connection, shard: str, attempt_id: int, now: datetime) -> bool:
    """True if the attempt will never start. If it has started, its worker is told to stop it."""
    # The errand goes first, as it does in a claim, so that the two cannot deadlock.
    delete_by_key(connection, errand, [attempt_id])
    is_remote = handovers.ask_to_stop(connection, attempt_id)
    this = attempt.c.id == attempt_id
    ending = {"state": AttemptState.ENDED, "outcome": Outcome.NOT_STARTED, "ended_at": now}
    unclaimed = attempt.update().where(this, attempt.c.state == AttemptState.QUEUED)
    has_won = connection.execute(unclaimed.values(**ending, error=None)).rowcount > 0
    if has_won and is_remote:
        handovers.delete(connection, [attempt_id])
    if has_won or is_remote:
        return has_won
    stop = sa.select(attempt.c.id, sa.literal(shard), attempt.c.kind, attempt.c.worker).where(
        this, attempt.c.state == AttemptState.RUNNING
    )
    connection.execute(errand.insert().from_select(list(errand.c), stop))
    return False


def claim(connection: Connection, shard: str, worker: str, now: datetime, room: Room) -> Claimed:
    """Take what there is for a worker. Nobody else will get it, once this has committed."""
    kinds = [kind for kind in room.kinds if kind is not AttemptKind.CALLBACK or room.callbacks > 0]
    rows = _ERRANDS.rows(connection, shard=shard, worker=worker, most=room.most, kinds=kinds)
    stops = [id_ for id_, _, stop_at_worker in rows if stop_at_worker]
    offered = [(id_, kind) for id_, kind, stop_at_worker in rows if not stop_at_worker]
    wanted = [id_ for id_, kind in offered if kind != AttemptKind.CALLBACK]
    wanted += [id_ for id_, kind in offered if kind == AttemptKind.CALLBACK][: room.callbacks]
    delete_by_key(connection, errand, stops + wanted)
    records = start(connection, shard, worker, now, wanted)
    return Claimed(launch(connection, shard, records, now), stops)


def start(
    connection: Connection, shard: str, worker: str, now: datetime, ids: Sequence[int]
) -> list[AttemptRecord]:
    """Give a worker those of the attempts that are still to be had."""
    if not ids:
        return []
    records = _mark_claimed(connection, ids, worker, now)
    started = [r for r in records if r.kind is AttemptKind.TASK]
    inbox.post(connection, shard, [(AttemptStarted(r.id, now), r.run) for r in started])
    return records


def launch(
    connection: Connection, shard: str, records: Sequence[AttemptRecord], now: datetime
) -> list[tuple[AttemptRecord, Launch]]:
    """One that cannot be launched is ended."""
    ready = []
    for record, its in launches.of(connection, records, now) if records else ():
        if isinstance(its, Launch):
            ready.append((record, its))
        else:
            result = Result(Report(Outcome.FAILED_FOR_GOOD, its))
            end(connection, shard, [Ending(record, result, now)])
    return ready


def take_back(connection: Connection, attempt_id: int, report: Report, now: datetime) -> bool:
    """End an attempt that was handed over in vain. False if it has been claimed after all."""
    handover = handovers.lock(connection, [attempt_id]).get(attempt_id)
    if not handover or not handover.ticket:
        return False
    records = _mark_claimed(connection, [attempt_id], "", now)
    connection.execute(_UPDATE_RUNNING, {"its_id": attempt_id, "worker": None, "started_at": None})
    end(connection, MAIN_SHARD, [Ending(record, Result(report), now) for record in records])
    return True


def note_wait(connection: Connection, attempt_id: int, cause: str | None) -> None:
    """What keeps an attempt from being claimed, for `why`."""
    connection.execute(
        attempt.update().filter_by(id=attempt_id, state=AttemptState.QUEUED).values(error=cause)
    )


def end(connection: Connection, shard: str, endings: Sequence[Ending]) -> None:
    """Store results and tell the leader. An attempt that has already ended is left as it is."""
    remote = [each.record.id for each in endings if each.record.executor is not ExecutorKind.LOCAL]
    handovers.delete(connection, remote)
    final = []
    for ending in endings:
        is_callback = ending.record.kind is AttemptKind.CALLBACK
        if is_callback and ending.result.report.outcome is Outcome.NOT_STARTED:
            _offer_again(connection, shard, ending.record)
        else:
            final.append(ending)
    bulk.allow_for(connection, (each.result.handoff for each in final))
    were_running = _END.counts(connection, [_values_of(connection, each) for each in final])
    messages = []
    for record, result, at in compress(final, were_running):
        if record.kind is not AttemptKind.CALLBACK:
            if result.xcoms or result.items:
                task = record.run, record.task_id, record.map_index
                xcoms.put(connection, task, result.xcoms, result.items)
            messages.append((AttemptEnded(record.id, at, result.report), record.run))
    inbox.post(connection, shard, messages)


def put_accounts(connection: Connection, accounts: Mapping[int, Account]) -> None:
    """Of attempts that are running. One that has ended keeps what it ended with."""
    rows = [{"its_id": k, "account": msgspec.json.encode(accounts[k])} for k in sorted(accounts)]
    connection.execute(_UPDATE_RUNNING, rows)


def account_of(connection: Connection, attempt_id: int) -> Account | None:
    found = connection.scalar(sa.select(attempt.c.account).filter_by(id=attempt_id))
    return _account_decoder.decode(found) if found else None


def held_by(connection: Connection, worker: str) -> list[AttemptRecord]:
    return _find(connection, attempt.c.worker == worker, attempt.c.state == AttemptState.RUNNING)


def count_by_worker(connection: Connection, kinds: Collection[AttemptKind]) -> dict[str, int]:
    """How many attempts of real runs each worker holds, of those that have a database."""
    is_of_absent_run = (attempt.c.run == NO_RUN) & (attempt.c.kind == AttemptKind.CALLBACK)
    query = (
        sa.select(attempt.c.worker, sa.func.count())
        .outerjoin(run, run.c.id == attempt.c.run)
        .where(attempt.c.state == AttemptState.RUNNING, attempt.c.kind.in_(kinds))
        .where(attempt.c.executor == ExecutorKind.LOCAL)
        .where((run.c.shard == MAIN_SHARD) | is_of_absent_run)
        .group_by(attempt.c.worker)
    )
    return {worker: count for worker, count in connection.execute(query)}  # noqa: C416


def unended(connection: Connection) -> set[int]:
    live = attempt.c.state.in_([AttemptState.QUEUED, AttemptState.RUNNING])
    return set(connection.scalars(sa.select(attempt.c.id).where(live)))


def unclaimed(connection: Connection, kind: AttemptKind) -> int:
    query = sa.select(sa.func.count()).where(errand.c.shard == MAIN_SHARD, errand.c.kind == kind)
    return connection.execute(query.where(errand.c.stop_at_worker.is_(None))).scalar_one()


def start_of_try(connection: Connection, task: TaskKey, try_number: int) -> datetime | None:
    whose = columns_of(task) | {"try_number": try_number}
    query = sa.select(sa.func.min(attempt.c.started_at)).filter_by(**whose)
    found: datetime | None = connection.scalar(query)
    return found


def of_run(connection: Connection, run_id: int, kind: AttemptKind) -> list[AttemptRecord]:
    return _find(connection, attempt.c.run == run_id, attempt.c.kind == kind)


def of_try(connection: Connection, task: TaskRecord) -> list[AttemptRecord]:
    """Those of its latest try, without callbacks."""
    this = (attempt.c[name] == getattr(task, name) for name in _OF_TRY)
    return _find(connection, *this, attempt.c.kind != AttemptKind.CALLBACK)


def of_tasks(
    connection: Connection, keys: Collection[TaskKey]
) -> list[tuple[AttemptRecord, Account | None]]:
    """Oldest first, without callbacks."""
    columns = attempt.c.run, attempt.c.task_id, attempt.c.map_index
    among = (column.in_({key[n] for key in keys}) for n, column in enumerate(columns))
    exactly = sa.tuple_(*columns).in_(list(keys))  # for which alone SQLite would use no index
    query = sa.select(*_RECORD, attempt.c.account).where(*among, exactly).order_by(attempt.c.id)
    return [
        (as_record(row, AttemptRecord), row.account and _account_decoder.decode(row.account))
        for row in connection.execute(query.where(attempt.c.kind != AttemptKind.CALLBACK)).all()
    ]


def stalled(connection: Connection) -> list[TaskKey]:
    """Found through the index of states, so that history costs nothing."""
    query = sa.select(attempt.c.run, attempt.c.task_id, attempt.c.map_index, attempt.c.account)
    running = attempt.c.state == AttemptState.RUNNING, attempt.c.account.is_not(None)
    rows = connection.execute(query.where(*running))
    return [
        (row.run, row.task_id, row.map_index)
        for row in rows
        if _account_decoder.decode(row.account).stall
    ]


def worker_of(connection: Connection, attempt_id: int) -> str | None:
    found: str | None = connection.scalar(sa.select(attempt.c.worker).filter_by(id=attempt_id))
    return found


def with_ids(connection: Connection, ids: Collection[int]) -> list[AttemptRecord]:
    return _find(connection, attempt.c.id.in_(ids)) if ids else []


def _find(connection: Connection, *conditions: sa.ColumnElement[bool]) -> list[AttemptRecord]:
    rows = connection.execute(sa.select(*_RECORD).where(*conditions).order_by(attempt.c.id))
    return [as_record(row, AttemptRecord) for row in rows]


def _left_by(connection: Connection, record: AttemptRecord) -> Account | None:
    """What was stored of a task while it ran, before its worker was lost."""
    found = account_of(connection, record.id) if record.kind is AttemptKind.TASK else None
    return found and replace(found, stall=None)


def _mark_claimed(
    connection: Connection, ids: Sequence[int], worker: str, now: datetime
) -> list[AttemptRecord]:
    values = {"ids": ids, "by": worker, "at": now}
    rows: Sequence[Sequence[Any]]
    if connection.dialect.update_returning:
        rows = _CLAIM_RETURNING.rows(connection, **values)
    else:
        _CLAIM.send(connection, values)
        rows = connection.execute(_CLAIMED, values).all()
    return sorted((from_fields(row, AttemptRecord) for row in rows), key=lambda record: record.id)


def _values_of(connection: Connection, ending: Ending) -> dict[str, Any]:
    record, result, at = ending
    account = result.account or _left_by(connection, record)
    return {
        "its_id": record.id,
        "its_ended_at": at,
        "its_outcome": result.report.outcome,
        "its_error": result.report.error,
        "its_handoff": result.handoff,
        "its_account": account and msgspec.json.encode(account),
    }


def _put_out(connection: Connection, shard: str, records: Sequence[AttemptRecord]) -> None:
    local = (record for record in records if record.executor is ExecutorKind.LOCAL)
    _NEW_ERRANDS.write(connection, [_Errand(record.id, shard, record.kind) for record in local])
    handovers.add(connection, [r for r in records if r.executor is not ExecutorKind.LOCAL])


def _offer_again(connection: Connection, shard: str, record: AttemptRecord) -> None:
    unclaimed = {"state": AttemptState.QUEUED, "worker": None, "started_at": None}
    if connection.execute(_UPDATE_RUNNING, {"its_id": record.id, **unclaimed}).rowcount:
        _put_out(connection, shard, [record])
