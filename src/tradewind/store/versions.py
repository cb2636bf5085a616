"""The structures that a DAG has had, one after another, and what each of its tasks last was."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

import msgspec
import sqlalchemy as sa
from msgspec import Struct
from sqlalchemy import Connection

from tradewind.model.code import Provenance
from tradewind.model.records import MAIN_SHARD
from tradewind.model.spec import DagSpec
from tradewind.store.dags import provenance_in
from tradewind.store.statements import Statement
from tradewind.store.tables import dag, dag_task, dag_version, run, source, task
from tradewind.store.writers import Writer

_LARGEST = 2**63 - 1
_UNLISTED_AT_ONCE = 100  # each is sought in all of its DAG's runs, while other writers wait


class Version(NamedTuple):
    dag_id: str
    number: int
    created_at: datetime
    ended_at: datetime | None
    version: str
    provenance: Provenance | None  # the last that it had, once it has ended


class _Listed(Struct, frozen=True):
    dag_id: str
    task_id: str
    display_name: str
    operator: str
    pool: str
    queue: str
    executor: str | None
    pool_slots: int
    priority: int
    retries: int


_ITS = {"dag_id": sa.bindparam("dag_id", type_=dag.c.dag_id.type)}
_FIRST = "dag_id", "number", "version", "created_at"
_IN_FORCE = Statement(sa.select(*dag_version.c[_FIRST[1:]]).filter_by(**_ITS, ended_at=None))
_ADD = Statement(dag_version.insert().values({name: sa.bindparam(name) for name in _FIRST}))
_LISTED = Statement(sa.select(*dag_task.c[_Listed.__struct_fields__]).filter_by(**_ITS))
_LIST = Writer(dag_task, _Listed, overwrites=True)


def advance(
    connection: Connection, spec: DagSpec, now: datetime, *, is_restless: bool = False
) -> None:
    """To be called while the DAG's row still holds what `spec` is to replace.

    A DAG that changes at every parse gets a new version only if a run has begun on the last.
    """
    in_force = {"dag_id": spec.dag_id, "ended_at": None}
    number, last, since = next(iter(_IN_FORCE.rows(connection, dag_id=spec.dag_id)), (0, None, now))
    has_changed = last != (version := spec.version())
    if has_changed and is_restless and not _has_run_since(connection, spec.dag_id, since):
        connection.execute(dag_version.update().filter_by(**in_force).values(version=version))
    elif has_changed:
        if last:
            old = connection.execute(
                sa.select(dag.c.spec, dag.c.source, dag.c.provenance).filter_by(dag_id=spec.dag_id)
            )
            ending = {"ended_at": now, **old.one()._asdict()}
            connection.execute(dag_version.update().filter_by(**in_force).values(ending))
        new = {"dag_id": spec.dag_id, "number": number + 1, "version": version, "created_at": now}
        _ADD.send(connection, new)
    if has_changed and is_restless:
        _unlist_passing_tasks(connection, spec)
    _list_tasks(connection, spec)


def without_instances(connection: Connection, dag_id: str, task_ids: Collection[str]) -> set[str]:
    query = sa.select(task.c.task_id).join(run, run.c.id == task.c.run).distinct()
    wanted = query.where(run.c.dag_id == dag_id, task.c.task_id.in_(task_ids))
    return set(task_ids) - set(connection.scalars(wanted))


def unlist(connection: Connection, dag_id: str, task_ids: Collection[str]) -> None:
    for task_id in task_ids:
        connection.execute(dag_task.delete().filter_by(dag_id=dag_id, task_id=task_id))


def of(connection: Connection, dag_ids: Collection[str]) -> list[Version]:
    """Oldest first."""
    query = sa.select(*dag_version.c[Version._fields]).where(dag_version.c.dag_id.in_(dag_ids))
    rows = connection.execute(query.order_by(dag_version.c.number))
    return [Version(*row)._replace(provenance=provenance_in(row.provenance)) for row in rows]


def source_of(connection: Connection, version: Version) -> bytes:
    this = dag_version.c.dag_id == version.dag_id, dag_version.c.number == version.number
    digest = sa.select(sa.func.coalesce(dag_version.c.source, dag.c.source)).where(
        *this, dag.c.dag_id == dag_version.c.dag_id
    )
    query = sa.select(source.c.content).where(source.c.digest == digest.scalar_subquery())
    content: bytes = connection.execute(query).scalar_one()
    return content


def _has_run_since(connection: Connection, dag_id: str, since: datetime) -> bool:
    newest = sa.select(run.c.queued_at).filter_by(dag_id=dag_id, shard=MAIN_SHARD)
    queued_at = connection.scalar(newest.order_by(run.c.id.desc()).limit(1))
    return queued_at is not None and queued_at >= since


def _unlist_passing_tasks(connection: Connection, spec: DagSpec) -> None:
    old = connection.execute(sa.select(dag.c.spec).filter_by(dag_id=spec.dag_id)).scalar_one()
    had = {each.task_id for each in msgspec.json.decode(old, type=DagSpec).tasks}
    gone = sorted(had - {each.task_id for each in spec.tasks})[:_UNLISTED_AT_ONCE]
    unlist(connection, spec.dag_id, without_instances(connection, spec.dag_id, gone))


def _list_tasks(connection: Connection, spec: DagSpec) -> None:
    known = {_Listed(*row) for row in _LISTED.rows(connection, dag_id=spec.dag_id)}
    listed = (
        _Listed(
            spec.dag_id,
            each.task_id,
            each.display_name or each.task_id,
            each.operator,
            each.pool,
            each.queue,
            each.executor,
            *map(_fitted, (each.pool_slots, each.priority, each.retries)),
        )
        for each in spec.tasks
    )
    _LIST.write(connection, [each for each in listed if each not in known])


def _fitted(number: int) -> int:
    return max(min(number, _LARGEST), -_LARGEST)
