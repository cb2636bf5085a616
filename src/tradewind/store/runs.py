"""Reading runs and their tasks."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.config import settings
from tradewind.core.questions import FindPast, PastFound, RunLoaded
from tradewind.model.records import MAIN_SHARD, RunRecord, TaskRecord
from tradewind.model.states import RunState, RunType, TaskState
from tradewind.protocol.requests import FindRuns, FindStates, StateRow
from tradewind.store import revisions
from tradewind.store.rows import as_record, as_records
from tradewind.store.tables import horizon, run, task

IS_UNFINISHED = run.c.state.in_([RunState.QUEUED, RunState.RUNNING])
_NEWEST_FIRST = sa.func.coalesce(run.c.logical_date, run.c.run_after).desc(), run.c.id.desc()


class Unfinished(NamedTuple):
    id: int
    dag_id: str
    shard: str


def unfinished(connection: Connection) -> list[Unfinished]:
    query = sa.select(run.c.id, run.c.dag_id, run.c.shard).where(IS_UNFINISHED).order_by(run.c.id)
    return [Unfinished(*row) for row in connection.execute(query)]


def under_way(connection: Connection, shard: str, dag_id: str) -> list[RunRecord]:
    """Oldest first."""
    query = _of_dag(dag_id).where(IS_UNFINISHED, run.c.shard == shard)
    return _records(connection, query.order_by(*_NEWEST_FIRST))[::-1]


def busy_tasks(connection: Connection) -> list[tuple[RunRecord, TaskRecord]]:
    """The tasks of real runs that have an attempt."""
    is_open = IS_UNFINISHED & (run.c.shard == MAIN_SHARD)
    records = {each.id: each for each in _records(connection, sa.select(run).where(is_open))}
    query = sa.select(task).join(run, run.c.id == task.c.run).where(is_open)
    rows = connection.execute(query.where(task.c.attempt.is_not(None)))
    return [(records[r.run], as_record(r, TaskRecord)) for r in rows if r.run in records]


def is_any_stopping(connection: Connection, run_ids: Collection[int]) -> bool:
    stopping = sa.exists().where(task.c.run.in_(run_ids), task.c.stopping_as.is_not(None))
    return bool(connection.scalar(sa.select(stopping)))


def dates_since(connection: Connection, dag_id: str, earliest: datetime) -> set[datetime]:
    query = sa.select(run.c.logical_date).filter_by(dag_id=dag_id, shard=MAIN_SHARD)
    return set(connection.scalars(query.where(run.c.logical_date >= earliest)))


def earliest_date(connection: Connection, dag_id: str) -> datetime | None:
    query = sa.select(run.c.logical_date).filter_by(dag_id=dag_id, shard=MAIN_SHARD)
    dated = query.where(run.c.logical_date.is_not(None)).order_by(run.c.logical_date)
    found: datetime | None = connection.scalar(dated.limit(1))
    return found


def load(connection: Connection, run_id: int) -> RunLoaded:
    row = connection.execute(sa.select(run).where(run.c.id == run_id)).one()
    record = as_record(row, RunRecord)
    if (pinned := revisions.spec_of(connection, record)) and not settings.CHECK_SLAS.get():
        pinned = pinned.without_task_slas()
    return RunLoaded(record, tasks_of(connection, run_id), pinned)


def named(connection: Connection, dag_id: str, run_id: str) -> RunRecord | None:
    found = _records(connection, _of_dag(dag_id).where(run.c.run_id == run_id))
    return found[0] if found else None


def id_in(connection: Connection, shard: str, dag_id: str, **which: object) -> int | None:
    query = sa.select(run.c.id).filter_by(shard=shard, dag_id=dag_id, **which)
    found: int | None = connection.scalar(query)
    return found


def hold(connection: Connection, run_id: int) -> bool:
    """Keep a run from being cleaned away until the transaction ends. False if it has just been."""
    return connection.scalar(sa.select(run.c.id).filter_by(id=run_id).with_for_update()) is not None


def horizon_of(connection: Connection, dag_id: str) -> datetime | None:
    """The latest date whose run has been cleaned away."""
    query = sa.select(horizon.c.logical_date).filter_by(dag_id=dag_id)
    found: datetime | None = connection.scalar(query)
    return found


def is_test(connection: Connection, run_id: int) -> bool:
    """Under `tasks test` the run is not stored at all."""
    return bool(connection.scalar(sa.select(run.c.shard).filter_by(id=run_id)) != MAIN_SHARD)


def dated(connection: Connection, dag_id: str, logical_date: datetime) -> RunRecord | None:
    """The run for a date: the real one, or else a test run."""
    query = _of_dag(dag_id).where(run.c.logical_date == logical_date)
    found = _records(connection, query.order_by(run.c.shard != MAIN_SHARD))
    return found[0] if found else None


def names(connection: Connection, dag_id: str) -> Iterable[str]:
    return connection.scalars(sa.select(run.c.run_id).filter_by(dag_id=dag_id))


def any_of(connection: Connection, dag_id: str) -> bool:
    return bool(connection.scalar(sa.select(sa.exists().where(run.c.dag_id == dag_id))))


def listed(
    connection: Connection,
    dag_id: str | None,
    *,
    state: RunState | None = None,
    earliest: datetime | None = None,
    latest: datetime | None = None,
    without_backfills: bool = False,
    without_tests: bool = False,
    limit: int | None = None,
) -> list[RunRecord]:
    """Real runs and test runs, newest first."""
    query = _of_dag(dag_id) if dag_id else sa.select(run)
    if state:
        query = query.where(run.c.state == state)
    if earliest:
        query = query.where(run.c.logical_date >= earliest)
    if latest:
        query = query.where(run.c.logical_date <= latest)
    if without_tests:
        query = query.where(run.c.shard == MAIN_SHARD)
    if without_backfills:
        query = query.where(run.c.run_type != RunType.BACKFILL)
    return _records(connection, query.order_by(*_NEWEST_FIRST).limit(limit))


def find(connection: Connection, request: FindRuns) -> list[RunRecord]:
    """A test run is found only by its name: it is no part of a DAG's history."""
    query = sa.select(run) if request.dag_id is None else _of_dag(request.dag_id)
    query = query.limit(request.limit)
    if request.after_id is None:
        query = query.order_by(*_NEWEST_FIRST)
    else:
        query = query.where(run.c.id > request.after_id).order_by(run.c.id)
    if request.run_ids is None:
        query = query.where(run.c.shard == MAIN_SHARD)
    else:
        query = query.where(run.c.run_id.in_(request.run_ids))
    if request.logical_dates is not None:
        query = query.where(run.c.logical_date.in_(request.logical_dates))
    if request.before:
        query = query.where(run.c.logical_date < request.before)
    if request.since:
        query = query.where(run.c.logical_date >= request.since)
    if request.is_manual is not None:
        is_manual = run.c.run_type == RunType.MANUAL
        query = query.where(is_manual if request.is_manual else ~is_manual)
    if request.latest_only:
        latest = sa.select(run.c.dag_id, sa.func.max(run.c.logical_date)).filter_by(
            shard=MAIN_SHARD
        )
        pairs = latest.group_by(run.c.dag_id).correlate(None)
        query = query.where(sa.tuple_(run.c.dag_id, run.c.logical_date).in_(pairs))
    if request.state:
        query = query.where(run.c.state == request.state)
    if request.run_type:
        query = query.where(run.c.run_type == request.run_type)
    return _records(connection, query)


def states(connection: Connection, request: FindStates) -> list[StateRow]:
    dated: sa.ColumnElement[bool] = run.c.logical_date.in_(request.logical_dates)
    if not is_test(connection, request.asker):
        dated &= run.c.shard == MAIN_SHARD
    query = sa.select(run.c.run_id, sa.null(), run.c.state, run.c.logical_date)
    if request.task_ids:
        query = sa.select(run.c.run_id, task.c.task_id, task.c.state, run.c.logical_date).join(
            task, (task.c.run == run.c.id) & task.c.task_id.in_(request.task_ids)
        )
    query = query.where(run.c.dag_id == request.dag_id, dated | run.c.run_id.in_(request.run_ids))
    return [StateRow(*row) for row in connection.execute(query.distinct())]


def tasks_of(
    connection: Connection, run_id: int, task_ids: Sequence[str] | None = None
) -> list[TaskRecord]:
    query = sa.select(task).where(task.c.run == run_id).order_by(task.c.task_id, task.c.map_index)
    if task_ids is not None:
        query = query.where(task.c.task_id.in_(task_ids))
    return as_records(connection.execute(query), TaskRecord)


def clash(connection: Connection, shard: str, wanted: RunRecord) -> str | None:
    """The name of a run that has the wanted one's name or date."""
    in_the_way = run.c.run_id == wanted.run_id
    if wanted.logical_date:
        in_the_way |= (run.c.logical_date == wanted.logical_date) & (run.c.shard == shard)
    query = sa.select(run.c.run_id).where(run.c.dag_id == wanted.dag_id, in_the_way)
    name: str | None = connection.scalar(query)
    return name


def past(connection: Connection, shard: str, question: FindPast) -> PastFound:
    earlier = sa.and_(
        run.c.dag_id == question.dag_id, run.c.shard == shard, run.c.logical_date < question.before
    )
    query = sa.select(run).where(earlier).order_by(run.c.logical_date.desc()).limit(1)
    if question.scheduled_only:
        query = query.where(run.c.run_type != RunType.MANUAL)
    if not (found := _records(connection, query)):
        return PastFound(question.run, question.task_id, None, {}, ran_before=False)
    states: dict[str, set[TaskState | None]] = {}
    for record in tasks_of(connection, found[0].id, question.task_ids):
        states.setdefault(record.task_id, set()).add(record.state)
    ever = sa.exists().where(earlier, task.c.run == run.c.id, task.c.task_id == question.task_id)
    ran_before = question.task_id in states or bool(connection.scalar(sa.select(ever)))
    return PastFound(question.run, question.task_id, found[0], states, ran_before)


def _of_dag(dag_id: str) -> sa.Select[Any]:
    return sa.select(run).where(run.c.dag_id == dag_id)


def _records(connection: Connection, query: sa.Select[Any]) -> list[RunRecord]:
    return as_records(connection.execute(query), RunRecord)
