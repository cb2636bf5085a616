"""The statements that go past SQLAlchemy, and that wait for each other on PostgreSQL."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
import sqlalchemy as sa
from msgspec.structs import replace

from tradewind.core.changes import Changes
from tradewind.model.events import DagChanged
from tradewind.model.records import TaskRecord
from tradewind.model.states import TaskState
from tradewind.store import inbox, leading, runs, statements, tables

NOON = datetime(2024, 3, 5, 12, tzinfo=timezone(timedelta(hours=5, minutes=30)))
BARE = TaskRecord(run=2**40, task_id="bare")
FULL = TaskRecord(
    run=BARE.run,
    task_id="full é",
    map_index=0,
    state=TaskState.FAILED,
    try_number=2,
    attempt=2**41,
    start_date=NOON,
    end_date=datetime(2024, 3, 5, 12, 0, 0, 1, UTC),
    skips=("a", 'b"'),
    label="",
    error="100% \\ 'wrong' \"\n\x01 🌊",
    cut_short=True,
)


def write(connection, **tasks):
    changes = {kind: {each.key: each for each in some} for kind, some in tasks.items()}
    leading.write(connection, "test", Changes(**changes))


def post_and_count(database):
    with database.step() as connection:
        inbox.post(connection, "main", [(DagChanged("d"), None)])
        return len(inbox.read(connection, "main", 9))


def test_records_are_read_as_they_were_written_and_overwritten(database):
    swapped = [replace(FULL, task_id="bare", map_index=-1), replace(BARE, task_id=FULL.task_id)]
    swapped[1].map_index = 0
    with database.step() as connection:
        write(connection, new_tasks=[BARE, FULL])
        assert runs.tasks_of(connection, BARE.run) == [BARE, FULL]
        write(connection, tasks=swapped)

    with database.read() as connection:
        assert runs.tasks_of(connection, BARE.run) == swapped
        names = sa.select(tables.task.c.task_id)
        assert connection.scalars(names.filter_by(start_date=NOON)).all() == ["bare"]
        assert connection.scalars(names.filter_by(skips=None)).all() == [FULL.task_id]


@pytest.mark.parametrize(
    "then",
    [lambda _: None, statements.flush, lambda connection: runs.tasks_of(connection, 1)],
    ids=["commit", "flush", "another statement"],
)
def test_a_write_that_is_refused_undoes_all_and_leaves_the_connection_fit(database, then):
    post_and_count(database)

    with pytest.raises(sa.exc.IntegrityError), database.step() as connection:
        inbox.post(connection, "main", [(DagChanged("d"), None)])
        write(connection, new_tasks=[BARE])
        write(connection, new_tasks=[BARE])
        then(connection)

    assert post_and_count(database) == 2


def test_what_waits_is_dropped_with_its_transaction(database):
    with pytest.raises(ZeroDivisionError), database.step() as connection:
        inbox.post(connection, "main", [(DagChanged("d"), None)])
        raise ZeroDivisionError

    assert post_and_count(database) == 1
