"""What an import writes, and what tells a later one whether anything here has changed since."""

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa
from msgspec.structs import asdict
from sqlalchemy import Connection

from tradewind.model.assets import AssetEventRecord
from tradewind.model.records import (
    BY_IMPORT,
    MAIN_SHARD,
    AttemptRecord,
    RunRecord,
    TaskKey,
    TaskRecord,
)
from tradewind.store import bulk
from tradewind.store.leases import Lease
from tradewind.store.rows import columns_of
from tradewind.store.statements import Statement
from tradewind.store.tables import (
    asset_event,
    attempt,
    dag_task,
    delivery,
    imported,
    note,
    remnant,
    run,
    task,
    xcom,
)
from tradewind.store.upsert import upsert

LEASE = "import"

# No lease has the epoch 0. So what is imported is older, by its id, than all that has run here.
_FIRST_OWN_ID = next(Lease(LEASE, 1).ids())
_EXPECTED, _TAKEN_OVER, _DELIVERED = "expected DAG", "unfinished run", "delivered event"
_MARK = Statement(
    sa.select(imported.c.digest).filter_by(kind=sa.bindparam("kind"), name=sa.bindparam("name"))
)


class Present(NamedTuple):
    """A run that is here already."""

    id: int
    run_id: str
    logical_date: datetime | None
    shard: str
    end_date: datetime | None
    import_digest: str | None


def free_ids(connection: Connection) -> Iterator[int]:
    """For the holder of the lease."""
    tables = run, remnant, attempt, asset_event
    taken = (sa.select(sa.func.max(t.c.id)).where(t.c.id < _FIRST_OWN_ID) for t in tables)
    last = max(connection.scalar(query) or 0 for query in taken)
    return iter(range(last + 1, _FIRST_OWN_ID))


def dags_with_own_runs(connection: Connection) -> set[str]:
    query = sa.select(run.c.dag_id).where(run.c.id >= _FIRST_OWN_ID, run.c.shard == MAIN_SHARD)
    return set(connection.scalars(query.distinct()))


def in_the_way(
    connection: Connection, dag_id: str, runs: Sequence[RunRecord]
) -> list[list[Present]]:
    """For each of them, those that have its name or its date."""
    query = sa.select(*run.c[Present._fields]).filter_by(dag_id=dag_id)
    named = query.where(run.c.run_id.in_([each.run_id for each in runs]))
    dates = [each.logical_date for each in runs if each.logical_date]
    dated = query.where(run.c.logical_date.in_(dates), run.c.shard == MAIN_SHARD)
    by_name = {row.run_id: Present(*row) for row in connection.execute(named)}
    by_date = {row.logical_date: Present(*row) for row in connection.execute(dated)}
    return [list(filter(None, {by_name.get(r.run_id), by_date.get(r.logical_date)})) for r in runs]


def is_untouched(connection: Connection, run_id: int) -> bool:
    """Whether neither the run nor any of its tasks has been written since it was imported."""
    is_newer = sa.exists().where(task.c.run == run.c.id, task.c.updated_at != run.c.imported_at)
    query = sa.select(run.c.id).where(run.c.updated_at == run.c.imported_at, ~is_newer)
    return connection.scalar(query.where(run.c.id == run_id)) is not None


def was_taken_over(connection: Connection, record: RunRecord) -> bool:
    """Whether an import has brought it unfinished. That is still known when the run has gone."""
    return _mark_of(connection, _TAKEN_OVER, _name(record.dag_id, record.run_id)) is not None


def add_runs(
    connection: Connection,
    runs: Sequence[tuple[RunRecord, str]],
    tasks: Sequence[TaskRecord],
    now: float,
) -> None:
    """Each run comes with the digest of what Airflow has of it."""
    stamps = {"shard": MAIN_SHARD, "updated_at": now, "imported_at": now}
    rows = [asdict(record) | stamps | {"import_digest": digest} for record, digest in runs]
    bulk.insert(connection, run, rows)
    unfinished = (each for each, _ in runs if not each.end_date)
    mark(connection, _TAKEN_OVER, {_name(r.dag_id, r.run_id): _name(r.dag_id) for r in unfinished})
    bulk.insert(connection, task, [asdict(record) | {"updated_at": now} for record in tasks])


def add_attempts(connection: Connection, made: Sequence[tuple[AttemptRecord, bytes]]) -> None:
    bulk.insert(connection, attempt, [asdict(each) | {"account": its} for each, its in made])


def add_xcoms(
    connection: Connection, values: Mapping[tuple[TaskKey, str], tuple[bytes, float]]
) -> None:
    rows = [
        columns_of(owner) | {"key": key, "value": value, "at": at}
        for (owner, key), (value, at) in values.items()
    ]
    bulk.insert(connection, xcom, rows)


def add_notes(connection: Connection, notes: Mapping[TaskKey, str]) -> None:
    rows = [columns_of(key) | {"text": text} for key, text in notes.items()]
    bulk.insert(connection, note, rows)


def add_former_tasks(connection: Connection, dag_id: str, tasks: Sequence[dict[str, Any]]) -> None:
    """So that listings can describe the tasks which the DAG no longer has."""
    known = set(connection.scalars(sa.select(dag_task.c.task_id).filter_by(dag_id=dag_id)))
    rows = [row | {"dag_id": dag_id} for row in tasks if row["task_id"] not in known]
    bulk.insert(connection, dag_task, rows)


def deliver(
    connection: Connection, event: AssetEventRecord, dag_id: str, taker: int | None
) -> bool:
    """False if an earlier import has. One event may go to several DAGs."""
    # Not judged by the delivery, which is cleaned away with the run that took it.
    name = _name(dag_id, event.uri, event.at.timestamp(), event.alias)
    is_new = _mark_of(connection, _DELIVERED, name) is None
    if is_new or taker:
        if not (found := _id_of(connection, event)):
            connection.execute(asset_event.insert(), asdict(event) | {"shard": MAIN_SHARD})
        upsert(connection, delivery, [{"event": found or event.id, "dag_id": dag_id, "run": taker}])
        mark(connection, _DELIVERED, {name: _name(dag_id)})
    return is_new


def forget_work(connection: Connection, dag_id: str) -> None:
    """For a DAG that is deleted, and begins afresh."""
    of_work = imported.delete().where(imported.c.kind.in_([_TAKEN_OVER, _DELIVERED]))
    connection.execute(of_work.filter_by(digest=_name(dag_id)))


def withdraw_all_but(connection: Connection, dag_id: str, kept: Sequence[AssetEventRecord]) -> None:
    """Of the imported events that wait for a DAG."""
    ids = [found for event in kept if (found := _id_of(connection, event))]
    others = delivery.c.event < _FIRST_OWN_ID, delivery.c.event.not_in(ids)
    connection.execute(delivery.delete().filter_by(dag_id=dag_id, run=None).where(*others))


def _id_of(connection: Connection, event: AssetEventRecord) -> int | None:
    same = {"uri": event.uri, "at": event.at, "alias": event.alias}
    found: int | None = connection.scalar(sa.select(asset_event.c.id).filter_by(**same))
    return found


def expect(connection: Connection, dag_ids: Collection[str], by: str = BY_IMPORT) -> None:
    """These have run elsewhere. Each is created paused, whenever its file comes."""
    mark(connection, _EXPECTED, dict.fromkeys(dag_ids, by))


def expected(connection: Connection) -> set[str]:
    return set(marks(connection, _EXPECTED))


def expected_by(connection: Connection, dag_id: str) -> str | None:
    return _mark_of(connection, _EXPECTED, dag_id)


def marks(connection: Connection, kind: str) -> dict[str, str]:
    """What the last import left of each Variable, Connection, pool or DAG, as a digest."""
    query = sa.select(imported.c.name, imported.c.digest).filter_by(kind=kind)
    return dict(connection.execute(query).all())


def mark(connection: Connection, kind: str, digests: Mapping[str, str]) -> None:
    rows = [{"kind": kind, "name": name, "digest": digest} for name, digest in digests.items()]
    upsert(connection, imported, rows)


def _mark_of(connection: Connection, kind: str, name: str) -> str | None:
    return next((digest for (digest,) in _MARK.rows(connection, kind=kind, name=name)), None)


def _name(*parts: object) -> str:
    """Together they may be too long for a name."""
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()
