"""What is counted or gathered across all DAGs, to be shown."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.model.query import Criterion
from tradewind.model.records import MAIN_SHARD
from tradewind.store import runs
from tradewind.store.search import condition
from tradewind.store.tables import dag, dag_task, run, task


class Standing(NamedTuple):
    """The part of a DAG's row that changes without a new stamp."""

    dag_id: str
    presence: str
    is_paused: bool
    next_logical_date: datetime | None
    next_run_after: datetime | None


class LastRun(NamedTuple):
    state: str | None
    start_date: datetime | None


def sum_of_stamps(connection: Connection) -> int:
    """It changes when any DAG does, in whatever order the changes commit."""
    return int(connection.scalar(sa.select(sa.func.sum(dag.c.stamp))) or 0)


def stamps(connection: Connection) -> dict[str, int]:
    return dict(connection.execute(sa.select(dag.c.dag_id, dag.c.stamp)).all())


def specs(connection: Connection, dag_ids: Sequence[str]) -> Sequence[tuple[str, int, bytes]]:
    query = sa.select(dag.c.dag_id, dag.c.stamp, dag.c.spec).where(dag.c.dag_id.in_(dag_ids))
    return connection.execute(query).all()


def standings(connection: Connection, dag_id: str | None = None) -> list[Standing]:
    query = sa.select(*dag.c[Standing._fields])
    query = query if dag_id is None else query.filter_by(dag_id=dag_id)
    return [Standing(*row) for row in connection.execute(query).all()]


def last_runs(connection: Connection) -> dict[str, LastRun]:
    its = run.alias()
    newest = sa.select(its.c.id).where(its.c.dag_id == dag.c.dag_id).order_by(its.c.id.desc())
    query = sa.select(dag.c.dag_id, run.c.state, run.c.start_date).join_from(
        dag, run, run.c.id == newest.limit(1).correlate(dag).scalar_subquery()
    )
    return {dag_id: LastRun(*rest) for dag_id, *rest in connection.execute(query).all()}


def dags_with_a_run(connection: Connection, criteria: Sequence[Criterion]) -> set[str]:
    conditions = (condition(run.c[each.field], each) for each in criteria)
    has_one = sa.exists().where(run.c.dag_id == dag.c.dag_id, *conditions)
    return set(connection.scalars(sa.select(dag.c.dag_id).where(has_one)))


def run_counts(connection: Connection, dag_ids: Collection[str]) -> dict[tuple[str, str], int]:
    """By DAG and state."""
    query = sa.select(run.c.dag_id, run.c.state, sa.func.count()).where(run.c.dag_id.in_(dag_ids))
    rows = connection.execute(query.group_by(run.c.dag_id, run.c.state)).all()
    return {(dag_id, state): count for dag_id, state, count in rows}


def slots_wanted(connection: Connection) -> dict[tuple[str, str], int]:
    """By pool and state, of the tasks of unfinished runs."""
    its_task = (dag_task.c.dag_id == run.c.dag_id) & (dag_task.c.task_id == task.c.task_id)
    query = (
        sa.select(dag_task.c.pool, task.c.state, sa.func.sum(dag_task.c.pool_slots))
        .select_from(run.join(task, task.c.run == run.c.id).join(dag_task, its_task))
        .where(runs.IS_UNFINISHED, run.c.shard == MAIN_SHARD)
        .where(task.c.state.is_not(None))
        .group_by(dag_task.c.pool, task.c.state)
    )
    return {(pool, state): int(slots) for pool, state, slots in connection.execute(query)}
