"""The latest changes of state, for any API server to pass on."""

import time
from collections.abc import Collection
from datetime import timedelta

import msgspec
import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.core.changes import Changes
from tradewind.model.bulletins import Bulletin
from tradewind.store.statements import Statement
from tradewind.store.tables import bulletin, run

KEPT = timedelta(minutes=10)

_decoder = msgspec.json.Decoder(Bulletin)
_POST = Statement(
    bulletin.insert().inline().values(at=sa.bindparam("at"), body=sa.bindparam("body"))
)
_NOTHING = Bulletin()


def tell_of(connection: Connection, changes: Changes) -> None:
    """To be called before the changes are written, while deleted runs still have names."""
    runs = *changes.new_runs.values(), *changes.runs.values()
    tasks = *(task for task in changes.new_tasks.values() if task.state), *changes.tasks.values()
    deleted = names_of(connection, changes.deleted_runs).values()
    post(
        connection,
        Bulletin(
            [(each.dag_id, each.is_paused) for each in changes.dags.values()],
            [
                *((r.dag_id, r.run_id, r.state) for r in runs),
                *((*names, None) for names in deleted),
            ],
            [(t.run, t.task_id, t.map_index, t.state, t.try_number) for t in tasks],
        ),
    )


def post(connection: Connection, news: Bulletin) -> None:
    if news != _NOTHING:
        _POST.send(connection, {"at": time.time(), "body": msgspec.json.encode(news)})


def latest(connection: Connection) -> int:
    return connection.scalar(sa.select(sa.func.max(bulletin.c.id))) or 0


def after(connection: Connection, last: int, most: int) -> list[tuple[int, Bulletin]] | None:
    """None if `last` is no longer kept, so that some may have been missed."""
    query = sa.select(bulletin.c.id, bulletin.c.body).where(bulletin.c.id >= last)
    rows = connection.execute(query.order_by(bulletin.c.id).limit(most + 1)).all()
    if last and (not rows or rows[0].id != last):
        return None
    return [(row.id, _decoder.decode(row.body)) for row in rows if row.id != last]


def names_of(connection: Connection, runs: Collection[int]) -> dict[int, tuple[str, str]]:
    if not runs:
        return {}
    query = sa.select(run.c.id, run.c.dag_id, run.c.run_id).where(run.c.id.in_(runs))
    return {row.id: (row.dag_id, row.run_id) for row in connection.execute(query)}


def forget_old(connection: Connection) -> None:
    """The newest of the old ones stays: it is where a watcher stood through a quiet night."""
    is_old = bulletin.c.at < time.time() - KEPT.total_seconds()
    if newest := connection.scalar(sa.select(sa.func.max(bulletin.c.id)).where(is_old)):
        connection.execute(bulletin.delete().where(bulletin.c.id < newest))
