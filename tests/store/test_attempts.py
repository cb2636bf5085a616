from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from tradewind.core.changes import Changes
from tradewind.model.events import AttemptEnded
from tradewind.model.records import AttemptRecord, RunRecord
from tradewind.model.report import Report
from tradewind.model.states import AttemptKind
from tradewind.protocol.launch import Result
from tradewind.protocol.requests import RETURN_KEY, GetItem, Item
from tradewind.store import attempts, inbox, leading, xcoms

NOW = datetime(2024, 3, 5, tzinfo=UTC)


@pytest.fixture
def offered(database):
    run = RunRecord(id=1, dag_id="d", run_id="r", run_type="manual", run_after=NOW)
    common = {"kind": AttemptKind.TASK, "run": 1, "version": "v", "queued_at": NOW}
    records = [AttemptRecord(id=n, task_id=f"t{n}", **common) for n in range(60)]
    with database.write() as connection:
        leading.write(connection, "main", Changes(new_runs={1: run}, attempts=records))
    return records


def claim(database, worker, most=100):
    with database.write() as connection:
        return attempts.claim(connection, "main", worker, NOW, attempts.Room(["task"], most, 0))


def revoke(database, attempt):
    with database.write() as connection:
        return attempts.revoke(connection, "main", attempt, NOW)


def test_each_attempt_is_either_claimed_by_one_worker_or_revoked(database, offered):
    def work(name):
        return [record.id for _ in offered for record, _ in claim(database, name, 1).launches]

    with ThreadPoolExecutor() as threads:
        workers = [threads.submit(work, name) for name in "ab"]
        revoked = [record.id for record in offered if revoke(database, record.id)]
    claimed = [attempt for worker in workers for attempt in worker.result()]

    assert sorted(claimed + revoked) == [record.id for record in offered]


def test_a_mapped_instance_is_launched_with_its_own_small_items(database, offered):
    common = {"kind": AttemptKind.TASK, "run": 1, "version": "v", "queued_at": NOW}
    mapped = [AttemptRecord(id=100 + n, task_id="m", map_index=n, **common) for n in range(3)]
    results = {"small": [b"1", b"2"], "mixed": [b"3", b"4" * 5000], "replaced": [b"5", b"6"]}
    with database.write() as connection:
        leading.write(connection, "main", Changes(attempts=mapped))
        for task_id, items in results.items():
            xcoms.put(connection, (1, task_id, -1), {RETURN_KEY: b"[]"}, items)
        xcoms.put(connection, (1, "replaced", -1), {RETURN_KEY: b"[7,8]"})

    assert [launch.items for _, launch in claim(database, "a").launches[-4:]] == [
        {},
        {"small": Item(b"1", 2), "mixed": Item(b"3", 2)},
        {"small": Item(b"2", 2)},
        {},
    ]


def test_a_shorter_result_has_none_of_the_items_of_the_one_before(database):
    with database.write() as connection:
        for items in [b"1", b"2"], [b"3"]:
            xcoms.put(connection, (1, "list", -1), {RETURN_KEY: b"[]"}, items)
        asked = [GetItem(run=1, task_id="list", position=n) for n in range(2)]
        assert [xcoms.find_item(connection, each) for each in asked] == [Item(b"3", 1), None]
        assert xcoms.small_items(connection, 1, [0, 1]) == {0: {"list": Item(b"3", 1)}, 1: {}}


def test_only_the_worker_that_has_an_attempt_is_told_to_stop_it(database, offered):
    claim(database, "a")

    assert not revoke(database, 7)
    assert (claim(database, "b").stops, claim(database, "a").stops) == ([], [7])


def test_an_attempt_ends_once_however_often_its_end_is_stored(database, offered):
    claim(database, "a")
    for outcome in ("success", "failed"):
        with database.write() as connection:
            ending = attempts.Ending(offered[0], Result(Report(outcome)), NOW)
            attempts.end(connection, "main", [ending])

    with database.read() as connection:
        messages = [letter.open() for letter in inbox.read(connection, "main", 100)]
    assert [m.report.outcome for m in messages if isinstance(m, AttemptEnded)] == ["success"]
