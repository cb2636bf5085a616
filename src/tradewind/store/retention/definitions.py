"""What a DAG once was, and no run that is left has been. Each function says how much it deleted."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.model.events import DagChanged
from tradewind.model.spec import DagSpec
from tradewind.store import dags, versions
from tradewind.store.bulk import in_parts
from tradewind.store.retention.batches import Batches
from tradewind.store.retention.sparing import waiting_messages
from tradewind.store.tables import dag, dag_task, dag_version, revision, run

_AT_ONCE = 20  # each is sought among all of its DAG's runs, and may hold a large spec


def first_seen(connection: Connection, dag_id: str) -> datetime | None:
    query = sa.select(dag_version.c.created_at).filter_by(dag_id=dag_id, number=1)
    found: datetime | None = connection.scalar(query)
    return found


def delete_versions(batches: Batches, spec: DagSpec, before: datetime) -> int:
    """The first stays, as it says since when the DAG has been here."""
    version, count = dag_version.c, 0
    its = sa.select(version.number).filter_by(dag_id=spec.dag_id)
    overlaps = (run.c.queued_at < version.ended_at) & (
        run.c.end_date.is_(None) | (run.c.end_date >= version.created_at)
    )
    is_used = sa.exists().where(
        run.c.dag_id == spec.dag_id, overlaps | (run.c.pinned_version == version.version)
    )

    def delete(connection: Connection, numbers: Sequence[int]) -> None:
        for number in numbers:
            connection.execute(dag_version.delete().filter_by(dag_id=spec.dag_id, number=number))
        # API servers keep the list of versions for as long as the stamp is the same.
        this = dag.update().filter_by(dag_id=spec.dag_id)
        connection.execute(this.values(stamp=dag.c.stamp + 1))

    with batches.read() as connection:
        old = connection.scalars(its.where(version.number > 1, version.ended_at < before)).all()
    for some in in_parts(old, _AT_ONCE):
        with batches.read() as connection:
            unused = connection.scalars(its.where(version.number.in_(some), ~is_used)).all()
        if unused and not batches.is_dry_run:
            batches.delete(partial(delete, numbers=unused))
        count += len(unused)
    return count


def delete_revisions(batches: Batches, spec: DagSpec) -> int:
    dag_id, count = spec.dag_id, 0
    stored = sa.select(revision.c.bundle_version).filter_by(dag_id=dag_id)
    pinned = sa.select(run.c.bundle_version).filter_by(dag_id=dag_id).distinct()

    def delete(connection: Connection, commits: Sequence[str]) -> int:
        # The leader writes a revision with its first run, and then counts on it for as long as it
        # takes the DAG to be at that commit. So look only after the lock, and in this order.
        wanted = stored.where(revision.c.bundle_version.in_(commits))
        locked = {*connection.scalars(wanted.with_for_update(skip_locked=True))}
        present = dags.provenance_of(connection, dag_id)
        if DagChanged(dag_id) in waiting_messages(connection, dag_id):
            return 0
        locked -= {present and present.commit}
        locked -= {*connection.scalars(pinned.where(run.c.bundle_version.in_(commits)))}
        for commit in locked:
            connection.execute(revision.delete().filter_by(dag_id=dag_id, bundle_version=commit))
        return len(locked)

    with batches.read() as connection:
        unused = {*connection.scalars(stored)} - {spec.commit}
        unused -= {*connection.scalars(pinned)} if unused else set()
    for some in in_parts(sorted(unused), _AT_ONCE):
        count += len(some) if batches.is_dry_run else batches.delete(partial(delete, commits=some))
    return count


def delete_former_tasks(batches: Batches, spec: DagSpec) -> int:
    dag_id, count = spec.dag_id, 0

    def delete(connection: Connection, task_ids: set[str]) -> None:
        present = dags.get(connection, dag_id)  # which may have got one of them back
        tasks = present.spec.tasks if present else ()
        versions.unlist(connection, dag_id, task_ids - {task.task_id for task in tasks})

    with batches.read() as connection:
        listed = {*connection.scalars(sa.select(dag_task.c.task_id).filter_by(dag_id=dag_id))}
    for some in in_parts(sorted(listed - {task.task_id for task in spec.tasks}), _AT_ONCE):
        with batches.read() as connection:
            unused = versions.without_instances(connection, dag_id, some)
        if unused and not batches.is_dry_run:
            batches.delete(partial(delete, task_ids=unused))
        count += len(unused)
    return count
