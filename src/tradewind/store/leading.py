"""What a shard's leader writes: the changes that `core` decides, and what it sets aside."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Connection

from tradewind.core.changes import Changes
from tradewind.model.bulletins import Bulletin
from tradewind.model.records import MAIN_SHARD, TaskKey, TaskRecord
from tradewind.model.states import FINISHED_STATES, AttemptState, RunState, TaskState
from tradewind.store import (
    alerts,
    assets,
    attempts,
    backfills,
    bulletins,
    imports,
    inbox,
    pools,
    revisions,
    runs,
    slas,
    tables,
)
from tradewind.store.removal import delete_by_key
from tradewind.store.rows import TASK_KEY
from tradewind.store.tables import attempt, dag, run, task, xcom
from tradewind.store.writers import Writer

SET_ASIDE = "set_aside"
PARTS_OF_A_RUN = xcom, tables.item, tables.state, tables.prompt, tables.note, attempt, task


def _matching(table: sa.Table, key: Iterable[str]) -> sa.ColumnElement[bool]:
    return sa.and_(*(table.c[name] == sa.bindparam(f"its_{name}") for name in key))


_UPDATE_DAG = dag.update().where(_matching(dag, ["dag_id"]))
_UPDATE_RUN = run.update().where(_matching(run, ["id"]))
_DELETE_TASK = task.delete().where(_matching(task, TASK_KEY))
_DELETE_XCOMS = xcom.delete().where(_matching(xcom, TASK_KEY))
_NEW_TASKS = Writer(task, TaskRecord, stamps="updated_at")
# Not an UPDATE, which would be a statement for each row, or a join that may be planned as a scan.
_CHANGED_TASKS = Writer(task, TaskRecord, stamps="updated_at", overwrites=True)


def write(connection: Connection, shard: str, changes: Changes) -> None:
    if shard == MAIN_SHARD:  # a test run leaves no mark on its DAG
        _update(connection, _UPDATE_DAG, ["dag_id"], changes.dags.values())
        bulletins.tell_of(connection, changes)
    for name, pool in changes.pools.items():
        pools.replace(connection, name, pool)
    for dag_id in changes.reset_dags:
        revisions.forget(connection, dag_id)
    revisions.keep(connection, changes.revisions.values())
    if changes.new_runs:
        rows = [asdict(record) | {"shard": shard} for record in changes.new_runs.values()]
        connection.execute(run.insert(), rows)
    _update(connection, _UPDATE_RUN, ["id"], changes.runs.values())
    _delete(connection, _DELETE_TASK, changes.deleted_tasks)
    _NEW_TASKS.write(connection, changes.new_tasks.values())
    _CHANGED_TASKS.write(connection, changes.tasks.values())
    _delete(connection, _DELETE_XCOMS, changes.cleared_xcoms)
    attempts.offer(connection, shard, changes.attempts)
    if shard == MAIN_SHARD:  # nor does it alarm anybody
        alerts.add(connection, changes.alerts)
    slas.write(connection, changes)
    assets.write(connection, shard, changes)
    backfills.write(connection, changes)
    for run_id in changes.deleted_runs:
        names = sa.select(run.c.dag_id, run.c.run_id).filter_by(id=run_id)
        if row := connection.execute(names).first():
            slas.delete(connection, dag_id=row.dag_id, run_id=row.run_id)
        delete_run(connection, run_id)
    for dag_id in changes.reset_dags:
        slas.delete(connection, dag_id=dag_id)
        imports.forget_work(connection, dag_id)
        for table in (tables.delivery, tables.horizon):
            connection.execute(table.delete().filter_by(dag_id=dag_id))
        for record in backfills.listed(connection, dag_id):
            backfills.delete(connection, record.id)
    inbox.add_replies(connection, changes.replies)


def set_run_aside(connection: Connection, shard: str, run_id: int, why: str, now: datetime) -> bool:
    """Fail a run without reading its rows, which may be at fault. False if it is not under way."""
    live = sa.select(task.c.attempt).where(task.c.run == run_id, task.c.attempt.is_not(None))
    for attempt_id in connection.scalars(live).all():
        attempts.revoke(connection, shard, attempt_id, now)
    unfinished = task.c.state.is_(None) | task.c.state.not_in(FINISHED_STATES)
    connection.execute(
        task.update()
        .where(task.c.run == run_id, unfinished)
        .values(state=TaskState.FAILED, end_date=now, error=why)
        .values(attempt=None, stopping_as=None, wake_at=None)
    )
    failing = (
        run.update()
        .where(run.c.id == run_id, runs.IS_UNFINISHED)
        .values(state=RunState.FAILED, end_date=now, reason=SET_ASIDE, error=why)
    )
    if (has_failed := connection.execute(failing).rowcount > 0) and shard == MAIN_SHARD:
        names = bulletins.names_of(connection, [run_id])[run_id]
        bulletins.post(connection, Bulletin(runs=[(*names, RunState.FAILED)]))
    return has_failed


def set_dag_aside(connection: Connection, dag_id: str, why: str) -> None:
    connection.execute(dag.update().where(dag.c.dag_id == dag_id).values(error=why))


def delete_runs(connection: Connection, shard: str, dag_id: str) -> Sequence[str]:
    """Remove all that a shard holds of a DAG, and return the names of the runs."""
    mine = (run.c.dag_id == dag_id) & (run.c.shard == shard)
    # Not a subquery, for which MariaDB would scan each table, and wait at every locked row.
    doomed = connection.execute(sa.select(run.c.id, run.c.run_id).where(mine)).all()
    silence(connection, shard)
    connection.execute(tables.asset_event.delete().filter_by(shard=shard, dag_id=dag_id))
    for row in doomed:
        delete_run(connection, row.id)
    return [row.run_id for row in doomed]


def silence(connection: Connection, shard: str) -> None:
    """Drop what waits for the leader and the worker of a shard that has neither."""
    for table in (tables.errand, tables.inbox):
        connection.execute(table.delete().where(table.c.shard == shard))


def delete_run(connection: Connection, run_id: int) -> None:
    unended = attempt.c.state != AttemptState.ENDED
    callbacks = connection.scalars(sa.select(attempt.c.id).where(attempt.c.run == run_id, unended))
    ids = callbacks.all()
    for table in (tables.errand, tables.handover):
        delete_by_key(connection, table, ids)
    for table in PARTS_OF_A_RUN:
        connection.execute(table.delete().where(table.c.run == run_id))
    connection.execute(run.delete().where(run.c.id == run_id))


def _update(
    connection: Connection, statement: sa.Update, key: Iterable[str], records: Collection[Struct]
) -> None:
    rows: list[dict[str, Any]] = [asdict(record) for record in records]
    for row in rows:
        for name in key:
            row[f"its_{name}"] = row.pop(name)
    if rows:
        connection.execute(statement, rows)


def _delete(connection: Connection, statement: sa.Delete, keys: list[TaskKey]) -> None:
    if keys:
        names = [f"its_{name}" for name in TASK_KEY]
        connection.execute(statement, [dict(zip(names, key, strict=True)) for key in keys])
