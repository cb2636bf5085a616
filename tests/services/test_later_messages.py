"""In a rolling upgrade, a leader meets messages that only a later release can read."""

import pytest
from support.waiting import wait_for

from tradewind.model.events import FORMAT, DagChanged, SetPool
from tradewind.model.records import MAIN_SHARD, Pool
from tradewind.operations import pools
from tradewind.scheduler import orders
from tradewind.scheduler.leadership import Leadership
from tradewind.scheduler.shards import MainShard
from tradewind.scheduler.storage import Storage
from tradewind.store import inbox, leases
from tradewind.store.retention.sparing import waiting_messages

CURE = f"later release (format {FORMAT + 1}; this one knows {FORMAT}). Upgrade Tradewind here."


def post_from_a_later_release(home, monkeypatch, run=None):
    with monkeypatch.context() as later, home.database.write() as connection:
        later.setattr(inbox, "FORMAT", FORMAT + 1)
        inbox.post(connection, MAIN_SHARD, [(SetPool(Pool("later", 2), key="k"), run)])


def test_the_leader_gives_way_and_says_why_and_nothing_fails(home, monkeypatch):
    home.write('with DAG("d"): task(hold)("gate")')
    standalone = home.start()
    run = home.trigger()
    home.await_note("gate")

    post_from_a_later_release(home, monkeypatch, run.record.id)
    wait_for(lambda: any(CURE in problem for problem in home.health()["problems"]), home.health)

    assert run.record.state == "running"
    assert home.sql(f"SELECT count(*) FROM tw_inbox WHERE format > {FORMAT}") == [(1,)]
    assert standalone.log.count(CURE) == 1

    monkeypatch.setattr(inbox, "FORMAT", FORMAT + 1)
    upgraded = Leadership(Storage(home.database, MainShard()))
    assert upgraded.take() and upgraded.step()
    upgraded.give_up()
    assert home.sql("SELECT slots FROM tw_pool WHERE name = 'later'") == [(2,)]

    home.open("gate")
    assert run.await_end() == "success"
    assert standalone.services()["scheduler"]["restarts"] == 0


def test_a_command_with_no_leader_is_kept_and_told_why(sqlite_home, monkeypatch, caplog):
    sqlite_home.call("db", "migrate")
    post_from_a_later_release(sqlite_home, monkeypatch)
    monkeypatch.setattr(orders, "PATIENCE", 1)

    with pytest.raises(orders.Unanswered) as unanswered:
        pools.put(sqlite_home.database, Pool("mine", 1))

    assert str(unanswered.value).endswith(CURE)
    assert caplog.text.count(CURE) == 1
    assert sqlite_home.sql("SELECT count(*) FROM tw_inbox") == [(2,)]
    with sqlite_home.database.read() as connection:
        assert leases.holders(connection) == []


def test_cleaning_does_not_guess_what_a_later_message_is_about(sqlite_home, monkeypatch):
    sqlite_home.call("db", "migrate")
    post_from_a_later_release(sqlite_home, monkeypatch)

    with pytest.raises(inbox.LaterFormat), sqlite_home.database.read() as connection:
        list(waiting_messages(connection, "d"))


def test_a_message_of_an_earlier_format_is_read(monkeypatch):
    letter = inbox.Letter(1, None, FORMAT, b'{"type":"DagChanged","dag_id":"d"}')
    monkeypatch.setattr(inbox, "FORMAT", FORMAT + 1)

    assert letter.open() == DagChanged("d")
