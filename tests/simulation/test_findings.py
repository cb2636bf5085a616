"""Faults of the kind that the simulator looks for, as scenarios on a real database."""

from datetime import UTC, datetime

import pytest
from core.specs import april, dag, task

from tradewind.model.events import ClearRun, CreateRun
from tradewind.model.records import MAIN_SHARD, RunRecord
from tradewind.model.report import Report
from tradewind.model.states import AttemptKind, Outcome, RunType
from tradewind.protocol.launch import Result
from tradewind.scheduler import orders
from tradewind.scheduler.leadership import Leadership
from tradewind.scheduler.shards import MainShard
from tradewind.scheduler.storage import Storage
from tradewind.store import attempts, files, inbox, runs, tables
from tradewind.store.database import Database
from tradewind.store.schema import migrate


class Scene:
    """A DAG of one task that has one run at a time, with the test as its worker."""

    def __init__(self, database):
        self.database, self.storage = database, Storage(database, MainShard())
        self.leader = Leadership(self.storage)
        self.parse(task("load"))

    def parse(self, *tasks):
        spec = dag(*tasks, max_active_runs=1, is_paused_upon_creation=False)
        with self.database.write() as connection:
            files.record(connection, "etl.py", b"", [spec], [], april(1))

    def lead(self):
        while not (self.leader.take() and self.leader.step()):
            pass

    def post(self, command):
        with self.storage.transaction() as transaction:
            transaction.post([(command, None)])

    def post_nonsense(self, about=None):
        row = {"shard": MAIN_SHARD, "run": about, "format": 1, "body": b"nonsense"}
        with self.database.write() as connection:
            connection.execute(tables.inbox.insert(), row)

    def sql(self, statement):
        with self.database.write() as connection:
            connection.exec_driver_sql(statement)

    def trigger(self, name):
        run = RunRecord(dag_id="etl", run_id=name, run_type=RunType.MANUAL, run_after=april(1))
        self.post(CreateRun(run))
        self.lead()

    def clear(self, name, key):
        """The refusal, if there is one."""
        self.post(ClearRun("etl", name, key=key))
        self.lead()
        with self.database.read() as connection:
            return inbox.find_reply(connection, key).refusal

    def claim(self):
        room = attempts.Room([AttemptKind.TASK], 10, 0)
        with self.database.write() as connection:
            errands = attempts.claim(connection, MAIN_SHARD, "worker", datetime.now(UTC), room)
        return [record for record, _ in errands.launches], errands.stops

    def end(self, attempt, **report):
        result = Result(Report(Outcome.SUCCESS, **report))
        with self.database.write() as connection:
            attempts.end(connection, MAIN_SHARD, [attempts.Ending(attempt, result, april(2))])

    def states(self):
        with self.database.read() as connection:
            return {run.run_id: run.state for run in runs.listed(connection, "etl")}


@pytest.fixture
def scene(tmp_path):
    database = Database(f"sqlite:///{tmp_path}/tradewind.db")
    migrate(database)
    yield Scene(database)
    database.close()


def test_an_unreadable_message_is_not_blamed_on_the_run_of_the_one_before(scene):
    scene.trigger("first")
    scene.trigger("second")
    [attempt], _ = scene.claim()

    scene.end(attempt)
    scene.post_nonsense()
    scene.lead()

    assert scene.states() == {"first": "success", "second": "running"}


def test_a_refused_result_is_not_blamed_on_the_run_that_it_makes_room_for(scene):
    scene.sql(
        "CREATE TRIGGER picky BEFORE UPDATE ON tw_task WHEN new.label = 'odd' "
        "BEGIN SELECT raise(ABORT, 'refused'); END"
    )
    scene.trigger("first")
    scene.trigger("second")
    [attempt], _ = scene.claim()

    scene.end(attempt, label="odd")
    scene.lead()

    assert scene.states() == {"first": "failed", "second": "running"}


def test_a_run_that_was_set_aside_cannot_be_cleared_until_its_attempts_have_stopped(scene):
    scene.trigger("first")
    [attempt], _ = scene.claim()
    scene.post_nonsense(about=attempt.run)

    assert "still being stopped" in scene.clear("first", key="too soon")
    assert scene.claim() == ([], [attempt.id])

    scene.end(attempt)
    assert scene.clear("first", key="in time") is None
    [again], _ = scene.claim()
    assert again.try_number == 2


def test_a_stand_in_with_no_mail_has_the_attempt_of_a_removed_task_stopped(scene):
    scene.trigger("first")
    [attempt], _ = scene.claim()
    scene.leader.give_up()
    scene.parse(task("other"))
    scene.sql("DELETE FROM tw_inbox")  # as if the news had been committed just after it looked

    orders.stand_in(scene.storage)
    scene.lead()

    assert scene.claim()[1] == [attempt.id]


def test_an_unreadable_run_that_is_cleared_is_not_blamed_on_one_that_was_just_loaded(scene):
    scene.trigger("first")
    [attempt], _ = scene.claim()
    scene.end(attempt)
    scene.trigger("second")
    scene.leader.give_up()
    scene.post(ClearRun("etl", "first", key="key"))
    scene.parse(task("other"))  # so that loading the second run revokes its attempt
    scene.sql(f"UPDATE tw_task SET state = 'nonsense' WHERE run = {attempt.run}")

    scene.lead()

    assert scene.states() == {"first": "success", "second": "running"}
