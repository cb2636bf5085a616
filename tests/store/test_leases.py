from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest

from tradewind.model.events import SetPool
from tradewind.model.records import MAIN_SHARD, Pool
from tradewind.scheduler.leadership import Leadership
from tradewind.scheduler.shards import MainShard
from tradewind.scheduler.storage import Storage
from tradewind.store import inbox, leases, pools


def leadership(database):
    return Leadership(Storage(database, MainShard()))


def let_leases_run_out(database):
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE tw_lease SET expires = 0")


def test_of_many_who_want_a_lease_one_gets_it(database):
    for _ in range(5):
        with ThreadPoolExecutor(4) as threads:
            taken = threads.map(lambda _: leases.acquire(database, "job"), range(4))
        assert len([lease for lease in taken if lease]) == 1
        let_leases_run_out(database)


def test_no_two_holders_hand_out_the_same_ids(database):
    first = leases.acquire(database, "job")
    leases.release(database, first)
    second = leases.acquire(database, "job")
    assert next(second.ids()) > max(islice(first.ids(), 1000))


def test_a_holder_whose_lease_has_passed_on_cannot_renew_it(database):
    old = leases.acquire(database, "job")
    let_leases_run_out(database)
    assert leases.acquire(database, "job")

    with pytest.raises(leases.Deposed), database.write() as connection:
        leases.renew(connection, old)


def test_a_deposed_leader_writes_nothing_and_leaves_the_inbox_to_its_successor(database):
    old, new = leadership(database), leadership(database)
    assert old.take() and old.step() and not new.take()
    let_leases_run_out(database)
    assert new.take()
    with database.write() as connection:
        inbox.post(connection, MAIN_SHARD, [(SetPool(Pool("spark", 2), key="k"), None)])

    assert old.step() is None
    with database.read() as connection:
        assert len(pools.every(connection)) == 1

    assert new.step()
    with database.read() as connection:
        assert Pool("spark", 2) in pools.every(connection)


def test_a_command_sent_twice_with_one_key_is_obeyed_once(database):
    leader = leadership(database)
    sent = [SetPool(Pool("spark", slots), key=key) for slots, key in [(1, "a"), (2, "b"), (1, "a")]]
    with database.write() as connection:
        inbox.post(connection, MAIN_SHARD, [(command, None) for command in sent])

    assert leader.take() and leader.step()

    with database.read() as connection:
        assert Pool("spark", 2) in pools.every(connection)
