"""With a real replica that is an hour behind, listings are old and no decision is."""

from contextlib import closing

import pymysql
import pytest
from cryptography.fernet import Fernet
from support.home import Home, on_servers
from support.mariadb import running_mariadb
from support.splitter import Splitter
from support.waiting import free_port

PIPELINE = """
    report = Asset("report")
    with DAG("d", max_active_runs=1):
        @task(outlets=[report], depends_on_past=True)
        def read(): return [Variable.get("word")] * 2
        @task
        def say(word): note(word)
        say.expand(word=read())
    with DAG("listener", schedule=[report]):
        task(lambda: None, task_id="t")()
"""


class Pair:
    def __init__(self, primary, replica):
        self.primary, self.replica = primary, replica
        source = f"MASTER_HOST = '127.0.0.1', MASTER_PORT = {primary.port}, MASTER_USER = 'root'"
        replica.sql(f"CHANGE MASTER TO {source}, MASTER_USE_GTID = slave_pos")

    def catch_up_then_lag(self):
        ((position,),) = self.primary.sql("SELECT @@gtid_binlog_pos")
        self._delay(0)
        assert self.replica.sql(f"SELECT MASTER_GTID_WAIT('{position}', 60)") == ((0,),)
        self._delay(3600)

    def _delay(self, seconds):
        self.replica.sql("STOP SLAVE", f"CHANGE MASTER TO MASTER_DELAY = {seconds}", "START SLAVE")


@pytest.fixture(scope="module")
def pair():
    with (
        running_mariadb("--server-id=1", "--log-bin=log") as primary,
        running_mariadb("--server-id=2", "--read-only") as replica,
    ):
        yield Pair(primary, replica)


@pytest.mark.parametrize("way", ["named in the settings", "behind a router"])
def test_only_listings_are_read_from_a_replica(tmp_path, pair, way):
    url, ports = pair.primary.new_database(), (pair.primary.port, pair.replica.port)
    pair.catch_up_then_lag()
    with closing(Splitter(*ports)) as router, closing(Home(tmp_path, url)) as home:
        primary, replica = (router.port,) * 2 if way == "behind a router" else ports
        home.configure(
            "database",
            sql_alchemy_conn=url.replace(f":{ports[0]}/", f":{primary}/"),
            read_replica_conn=url.replace(f":{ports[0]}/", f":{replica}/"),
        )
        home.write(PIPELINE)
        home.start()  # which migrates, while the replica has no tables
        home.call("variables", "set", "word", "old")
        assert home.trigger("d", "-r", "one", "-l", "2024-01-01").await_end() == "success"
        pair.catch_up_then_lag()

        home.call("variables", "set", "word", "new")
        assert home.trigger("d", "-r", "two", "-l", "2024-01-02").await_end() == "success"

        assert home.story() == ["old", "old", "new", "new"]
        assert "two" in home.refusal("dags", "trigger", "d", "-r", "two")
        assert home.call("variables", "get", "word").stdout == "new\n"
        assert home.call("dags", "state", "d", "two").stdout.startswith("success")
        assert home.health()["status"] == "healthy"
        assert [sql for sql in router.sent_to_replica if "tw_" in sql] == []

        assert [run["run_id"] for run in home.rows("dags", "list-runs", "d")] == ["one"]
        assert len(home.rows("assets", "list-events")) == 1
        token = plain_read(router.port, home.database.url.database)
        assert Fernet((home.path / "fernet.key").read_text()).decrypt(token) == b"old"


def plain_read(port, database):
    """What a program that took no care would get from the router."""
    address = {"host": "127.0.0.1", "port": port, "database": database, "ssl_disabled": True}
    with pymysql.connect(**address, user="tester", autocommit=True) as connection:
        (cursor := connection.cursor()).execute("SELECT value FROM tw_variable")
        return cursor.fetchone()[0]


@on_servers
@pytest.mark.parametrize("fault", ["down", "without tables"])
def test_a_listing_falls_back_on_the_primary_with_a_warning(home, server, fault):
    replica = server.new_database()
    if fault == "down":
        replica = replica.replace(f":{server.port}/", f":{free_port()}/")
    home.configure("database", read_replica_conn=replica)
    home.write("with DAG('d'): EmptyOperator(task_id='t')")
    home.call("db", "migrate")
    home.trigger("d", "-r", "one")

    done = home.call("dags", "list-runs", "d")

    assert "one" in done.stdout
    assert "Listing from the primary, as [database] read_replica_conn fails" in done.stderr


def test_a_replica_of_another_kind_is_refused(sqlite_home):
    sqlite_home.configure("database", read_replica_conn="postgresql://127.0.0.1/other")
    assert "cannot be a replica of sqlite" in sqlite_home.refusal("dags", "list-runs")
