"""Watched runs, their misses and warnings, and the history that forecasts rest on."""

from collections.abc import Sequence
from datetime import datetime

import msgspec
import sqlalchemy as sa
from msgspec.structs import asdict
from sqlalchemy import Connection

from tradewind.core.changes import Changes
from tradewind.core.questions import FindStanding, RunLoaded, StandingFound
from tradewind.model.records import MAIN_SHARD, AttemptRecord, RunRecord
from tradewind.model.slas import PastRun, SlaRecord, Span, Watch
from tradewind.model.states import RunState, TaskState
from tradewind.store import runs
from tradewind.store.removal import delete_by_key
from tradewind.store.rows import as_record, as_records
from tradewind.store.tables import attempt, dag, errand, run, sla, sla_watch, task
from tradewind.store.upsert import upsert


def write(connection: Connection, changes: Changes) -> None:
    kept = []
    for (dag_id, run_id), watch in changes.watches.items():
        if watch:
            kept.append({"dag_id": dag_id, "run_id": run_id, "body": msgspec.json.encode(watch)})
        else:
            connection.execute(sla_watch.delete().filter_by(dag_id=dag_id, run_id=run_id))
    upsert(connection, sla_watch, kept)
    if changes.slas:
        connection.execute(sla.insert(), [asdict(record) for record in changes.slas])


def delete(connection: Connection, **whose: str) -> None:
    """Of a `dag_id`, and perhaps one `run_id`. With their callbacks, which may have no run."""
    rows = connection.execute(sa.select(sla.c.id, sla.c.attempt).filter_by(**whose)).all()
    callbacks = sorted({row.attempt for row in rows if row.attempt})
    delete_by_key(connection, errand, callbacks)
    delete_by_key(connection, attempt, callbacks)
    delete_by_key(connection, sla, [row.id for row in rows])
    connection.execute(sla_watch.delete().filter_by(**whose))


def watched_dags(connection: Connection) -> Sequence[str]:
    return connection.scalars(sa.select(dag.c.dag_id).where(dag.c.sla_cursor.is_not(None))).all()


def watches(connection: Connection, dag_id: str) -> list[Watch]:
    bodies = connection.scalars(sa.select(sla_watch.c.body).filter_by(dag_id=dag_id))
    found = (msgspec.json.decode(body, type=Watch) for body in bodies)
    return sorted(found, key=lambda watch: (watch.origin, watch.run.run_id))


def standing(connection: Connection, asked: FindStanding) -> StandingFound:
    record = asked.watch.run
    dag_id, run_id = record.dag_id, record.run_id
    loaded: RunLoaded | str | None = None
    if found := runs.id_in(connection, MAIN_SHARD, dag_id, run_id=run_id):
        try:
            loaded = runs.load(connection, found)
            record = loaded.record
        except ValueError as error:
            loaded = f"cannot be read: {error}"
    return StandingFound(
        asked,
        loaded,
        is_date_taken=not found and runs.clash(connection, MAIN_SHARD, record) is not None,
        told=_find(connection, dag_id=dag_id, run_id=run_id),
        runtimes=runtimes(connection, record, asked.runtimes),
        past=past(connection, dag_id, asked.past_runs) if asked.past_runs else None,
    )


def runtimes(connection: Connection, before: RunRecord, most: int) -> list[float]:
    """Of the runs that had succeeded when this one was queued, newest first."""
    if not most:
        return []
    query = _successes(before.dag_id).where(
        run.c.end_date <= (before.queued_at or before.run_after)
    )
    rows = connection.execute(query.limit(most))
    return [(row.end_date - row.start_date).total_seconds() for row in rows]


def past(connection: Connection, dag_id: str, most: int) -> list[PastRun]:
    """The latest successes. A mapped task comes as one row, however long it was."""
    rows = connection.execute(_successes(dag_id).limit(most))
    found = {row.id: PastRun(row.run_after, row.start_date, {}) for row in rows}
    if not found:
        return []
    ends = sa.func.min(task.c.end_date), sa.func.max(task.c.end_date)
    spans = (
        sa.select(
            task.c.run, task.c.task_id, sa.func.min(task.c.start_date), *ends, sa.func.count()
        )
        .where(task.c.run.in_(found), task.c.state.in_([TaskState.SUCCESS, TaskState.SKIPPED]))
        .where(task.c.marked_by.is_(None), task.c.start_date <= task.c.end_date)
        .group_by(task.c.run, task.c.task_id)
    )
    for its_run, task_id, start, first_end, last_end, count in connection.execute(spans):
        found[its_run].spans[task_id] = Span(start, first_end, last_end, count)
    return [each for each in found.values() if each.spans]


def of_callback(connection: Connection, callback: int) -> list[SlaRecord]:
    return _find(connection, attempt=callback)


def listed(
    connection: Connection, dag_id: str | None, most: int | None
) -> list[tuple[SlaRecord, AttemptRecord | None]]:
    """Newest first, each with its callback."""
    query = sa.select(sla) if dag_id is None else sa.select(sla).filter_by(dag_id=dag_id)
    query = query.order_by(sla.c.id.desc()).limit(most)
    records = as_records(connection.execute(query), SlaRecord)
    shown = query.subquery()
    fields = (attempt.c[name] for name in AttemptRecord.__struct_fields__)
    rows = connection.execute(sa.select(*fields).join(shown, shown.c.attempt == attempt.c.id))
    callbacks = {row.id: as_record(row, AttemptRecord) for row in rows}
    return [(record, callbacks.get(record.attempt)) for record in records]


def _find(connection: Connection, **which: object) -> list[SlaRecord]:
    rows = connection.execute(sa.select(sla).filter_by(**which).order_by(sla.c.id))
    return as_records(rows, SlaRecord)


def _successes(dag_id: str) -> sa.Select[int, datetime, datetime, datetime]:
    return (
        sa.select(run.c.id, run.c.run_after, run.c.start_date, run.c.end_date)
        .filter_by(dag_id=dag_id, state=RunState.SUCCESS, shard=MAIN_SHARD)
        .where(run.c.start_date.is_not(None), run.c.end_date.is_not(None))
        .order_by(run.c.end_date.desc(), run.c.id.desc())
    )
