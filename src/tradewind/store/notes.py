"""What people have written about runs and task instances."""

from collections.abc import Collection, Iterable

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.model.records import UNMAPPED, TaskKey
from tradewind.model.text import storable
from tradewind.store.rows import columns_of
from tradewind.store.tables import note
from tradewind.store.upsert import upsert

LONGEST = 10_000


def key_of_run(run: int) -> TaskKey:
    return run, "", UNMAPPED


def put(connection: Connection, keys: Iterable[TaskKey], text: str) -> None:
    rows = [columns_of(key) | {"text": storable(text, LONGEST)} for key in keys]
    upsert(connection, note, rows)


def of(connection: Connection, keys: Collection[TaskKey]) -> dict[TaskKey, str]:
    """It may give those of other instances of the same tasks and runs too."""
    runs, task_ids = {key[0] for key in keys}, {key[1] for key in keys}
    query = sa.select(note).where(note.c.run.in_(runs), note.c.task_id.in_(task_ids))
    return {(r.run, r.task_id, r.map_index): r.text for r in connection.execute(query) if r.text}
