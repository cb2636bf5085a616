"""Transactions that meet."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from support import faults
from support.home import on_servers

from tradewind.core.changes import Changes
from tradewind.model.events import DagChanged
from tradewind.model.records import AttemptRecord, RunRecord
from tradewind.model.states import AttemptKind
from tradewind.protocol.requests import RETURN_KEY
from tradewind.store import attempts, inbox, leading, statements, variables, xcoms
from tradewind.store.database import Conflict
from tradewind.store.variables import Variable

NOW = datetime(2024, 3, 5, tzinfo=UTC)

pytestmark = on_servers


def test_the_loser_of_a_real_deadlock_is_done_again_whole(database):
    both_hold_one, tries = threading.Barrier(2), []

    def cross(keys):
        def work(connection):
            tries.append(keys)
            inbox.post(connection, keys, [(DagChanged("d"), None)])
            variables.put(connection, Variable(keys[0], keys.encode()))
            if tries.count(keys) == 1:
                both_hold_one.wait()
            variables.put(connection, Variable(keys[1], keys.encode()))

        database.transact(work)

    with ThreadPoolExecutor() as threads:
        list(threads.map(cross, ["ab", "ba"]))

    assert len(tries) > 2
    with database.read() as connection:
        assert {each.value for each in variables.every(connection)} == {tries[-1].encode()}
        assert [len(inbox.read(connection, keys, 9)) for keys in ("ab", "ba")] == [1, 1]


def test_a_transaction_that_always_loses_is_given_up(database):
    faults.fail_inserts(database, "tw_variable", faults.DEADLOCK)
    with pytest.raises(Conflict, match="a planted fault"):
        database.transact(lambda connection: variables.put(connection, Variable("k", b"")))


def test_a_leader_and_a_worker_never_wait_for_each_others_new_rows(database):
    run = RunRecord(id=1, dag_id="d", run_id="r", run_type="manual", run_after=NOW)
    common = {"kind": AttemptKind.TASK, "run": 1, "version": "v", "queued_at": NOW}
    *offered, next_one = [AttemptRecord(id=n, task_id=f"t{n}", **common) for n in range(1, 9)]
    with database.write() as connection:
        leading.write(connection, "main", Changes(new_runs={1: run}, attempts=offered))
        inbox.post(connection, "main", [(DagChanged("d"), None)] * 20)

    with database.write() as leader, database.write() as worker:
        attempts.offer(leader, "main", [next_one])
        claimed = attempts.claim(worker, "main", "w", NOW, attempts.Room(["task"], 99, 0))
        inbox.delete(leader, inbox.read(leader, "main", 99))

    assert len(claimed.launches) == len(offered)
    with database.read() as connection:
        assert len(inbox.read(connection, "main", 99)) == len(offered)


def test_two_results_that_are_mapped_over_do_not_wait_for_each_other(database):
    def put(connection, task_id):
        xcoms.put(connection, (1, task_id, -1), {RETURN_KEY: b"[1,2]"}, [b"1", b"2"])
        statements.flush(connection)

    with database.step() as first:
        put(first, "left")
        with database.step() as second:
            put(second, "right")

    with database.read() as connection:
        assert xcoms.small_items(connection, 1, [1])[1].keys() == {"left", "right"}
