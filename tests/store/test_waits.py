"""No wait for a server is endless: not on a dead line, and not for a frozen process's locks."""

import threading
from contextlib import closing

import pytest
import sqlalchemy as sa
from support.home import on_postgresql, on_servers
from support.proxy import Proxy
from support.waiting import wait_for

from tradewind.model.events import DagChanged
from tradewind.processes.bell import Bell
from tradewind.processes.identity import Identity
from tradewind.store import inbox, services, tables, variables
from tradewind.store.database import Database, Unavailable
from tradewind.store.hints import Hint
from tradewind.store.variables import Variable

LISTENERS = "SELECT pid FROM pg_stat_activity WHERE starts_with(query, 'LISTEN') AND datname ="


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setenv("TRADEWIND__DATABASE__STATEMENT_TIMEOUT", "2")


@pytest.fixture
def distant(database, proxy, impatient):
    yield (made := Database(proxy.url))
    made.close()


def put(database, value):
    database.transact(lambda connection: variables.put(connection, Variable("k", value)))


def slow_query(database):
    """Of two rows, as MySQL raises nothing when it cuts a lone sleep short."""
    sleep = sa.func.pg_sleep if database.kind == "postgresql" else sa.func.sleep
    return sa.select(sleep(1.2)).select_from(sa.union_all(sa.select(1), sa.select(2)).subquery())


def get(database):
    with database.read() as connection:
        return variables.get(connection, "k")


@on_servers
@pytest.mark.parametrize("rows", [0, 1, 2], ids=["commit", "statement", "batch"])
def test_a_line_that_goes_dead_in_a_transaction_is_given_up_with_all_as_old(distant, proxy, rows):
    with distant.read(), distant.read(), distant.read():
        pass
    openings = []

    with (
        pytest.raises(Unavailable, match=r"no answer in 2 s .*statement_timeout"),
        distant.write() as connection,
    ):
        proxy.swallow()
        inbox.post(connection, "main", [(DagChanged("d"), None)] * rows)

    sa.event.listen(distant.engine, "before_cursor_execute", lambda *seen: openings.append(seen))
    with distant.read(), distant.read(), distant.read():
        assert len(openings) == 3  # none was tried on a dead line first


@on_servers
def test_a_connection_in_use_is_given_up_with_one_that_has_gone_dead(distant, proxy):
    with pytest.raises(Unavailable, match="another connection got no"), distant.read() as second:
        with pytest.raises(Unavailable, match="it gave no answer"), distant.read() as first:
            proxy.swallow()
            variables.get(first, "k")
        variables.get(second, "k")


@on_servers
def test_a_line_that_went_dead_in_the_pool_fails_nothing(distant, proxy):
    put(distant, b"before")
    proxy.swallow()
    put(distant, b"after")
    assert get(distant) == b"after"


@on_servers
def test_connections_from_before_a_restart_fail_nothing(database, server):
    with database.read(), database.read():
        put(database, b"kept")
    server.stop()
    server.start()
    assert get(database) == b"kept"


@on_servers
def test_the_server_gives_up_on_a_slow_statement_but_not_in_a_migration(database_url, impatient):
    with closing(Database(database_url)) as database:
        slow = slow_query(database)

        with pytest.raises(Unavailable, match="statement_timeout"), database.read() as connection:
            connection.execute(slow)
        with database.write_without_deadline() as connection:
            assert len(connection.execute(slow).all()) == 2


@on_servers
def test_a_transaction_that_stores_much_has_longer_and_the_next_does_not(database, impatient):
    with closing(Database(database.url.render_as_string())) as hurried:
        with hurried.write() as connection:
            for _ in range(2):
                variables.put(connection, Variable("k", bytes(2**23)))
            assert len(connection.execute(slow_query(database)).all()) == 2
        assert len(get(database)) == 2**23
        with pytest.raises(Unavailable, match="statement_timeout"), hurried.read() as connection:
            connection.execute(slow_query(database))


@on_servers
def test_a_writer_that_stands_still_loses_its_locks_and_its_work(database):
    put(database, b"first")

    with pytest.raises(Unavailable), database.write() as frozen:
        frozen.execute(sa.select(tables.variable).with_for_update())
        wait_for(lambda: can_put(database, b"other"))
        variables.put(frozen, Variable("k", b"late"))

    assert get(database) == b"other"


@on_postgresql
def test_so_does_one_that_stands_still_in_the_middle_of_a_batch(database):
    put(database, b"first")
    description = services.Description(name="worker", host="here", process=Identity.own())

    def is_free():
        with database.write() as connection:
            services.beat(connection, "id", description)
            return connection.execute(
                sa.select(tables.variable).with_for_update(skip_locked=True)
            ).all()

    with pytest.raises(Unavailable), database.write() as frozen:
        variables.put(frozen, Variable("k", b"late"))
        link = frozen.connection.driver_connection.pgconn
        link.enter_pipeline_mode()
        link.send_query_params(b"SELECT 1", [])
        link.send_flush_request()
        link.flush()
        wait_for(is_free)
        link.finish()

    assert get(database) == b"first"


def can_put(database, value):
    try:
        put(database, value)
    except Unavailable:
        return False
    return True


def test_hints_from_afar_come_again_after_their_line_has_gone_dead(
    postgres, impatient, tmp_path, monkeypatch
):
    url, bell = postgres.new_database(), Bell()
    monkeypatch.setattr("tradewind.store.hints._CHECK_INTERVAL", 0.5)
    with closing(Proxy(url)) as proxy, closing(Database(url)) as database:
        monkeypatch.setenv("TRADEWIND_HOME", str(tmp_path / "here"))
        listener = Hint(Database(proxy.url), "scheduler")
        monkeypatch.setenv("TRADEWIND_HOME", str(tmp_path / "afar"))
        sender, rung = Hint(database, "scheduler"), threading.Event()
        monkeypatch.setattr(bell, "ring", rung.set)

        with listener.listen(bell):
            wait_for(lambda: sender.send() or rung.is_set())
            proxy.swallow()
            wait_for(lambda: len(postgres.sql(f"{LISTENERS} '{database.url.database}'")) > 1)
            rung.clear()
            wait_for(lambda: sender.send() or rung.is_set())


@on_servers
def test_a_step_takes_a_new_line_in_place_of_one_that_was_closed_in_the_pool(distant, proxy):
    put(distant, b"before")
    proxy.refuse()
    proxy.restore()

    with distant.step() as connection:
        assert inbox.read(connection, "main", 1) == []
