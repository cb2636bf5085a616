"""A leader that returns to more results than one batch reads."""

from datetime import timedelta

import pytest
from core.specs import april, dag, task

from tradewind.model.events import CreateRun
from tradewind.model.records import MAIN_SHARD, RunRecord
from tradewind.model.report import Report
from tradewind.model.states import AttemptKind, Outcome, RunType
from tradewind.protocol.launch import Result
from tradewind.scheduler.leadership import Leadership
from tradewind.scheduler.shards import MainShard
from tradewind.scheduler.storage import Storage
from tradewind.scheduler.term import Conduct
from tradewind.store import attempts, files, inbox, slas
from tradewind.store.database import Database
from tradewind.store.schema import migrate

NOON = april(10, 12)


@pytest.fixture
def database(database_url):
    migrate(made := Database(database_url))
    yield made
    made.close()


def lead(database, now):
    storage = Storage(database, MainShard())
    storage.now = lambda: now
    leadership = Leadership(storage, Conduct(letters_at_once=2))
    assert leadership.take()
    while leadership.step().is_full or (leadership.next_timer() or april(30)) <= now:
        pass
    leadership.give_up()


def test_no_deadline_is_judged_before_the_results_that_came_before_it_are_read(database):
    spec = dag(*(task(name, sla=60) for name in "abcde"), is_paused_upon_creation=False)
    run = RunRecord(dag_id="etl", run_id="r", run_type=RunType.MANUAL, run_after=NOON)
    with database.write() as connection:
        files.record(connection, "etl.py", b"", [spec], [], NOON)
        inbox.post(connection, MAIN_SHARD, [(CreateRun(run, key="k"), None)])
    lead(database, NOON)
    with database.write() as connection:
        room = attempts.Room([AttemptKind.TASK], 10, 0)
        launches = attempts.claim(connection, MAIN_SHARD, "worker", NOON, room).launches
        for (record, _), took in zip(launches, [10, 20, 30, 59, 61], strict=True):
            at, result = NOON + timedelta(seconds=took), Result(Report(Outcome.SUCCESS))
            attempts.end(connection, MAIN_SHARD, [attempts.Ending(record, result, at)])

    lead(database, april(10, 13))
    with database.read() as connection:
        assert [row.subject for row, _ in slas.listed(connection, "etl", None)] == ["e"]
        assert slas.watches(connection, "etl") == []
        (past,) = slas.past(connection, "etl", 10)
    assert past.spans["d"].last_end - past.spans["d"].first_start == timedelta(seconds=59)
