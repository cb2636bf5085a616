"""Work outlasts what befalls a database: dead lines, deadlocks, a failover and a full disk."""

import resource
from contextlib import closing

import psutil
import pytest
from support import faults
from support.home import Home, on_mariadb, on_servers
from support.mariadb import running_mariadb
from support.waiting import wait_for

from tradewind.store.database import Unavailable

pytestmark = pytest.mark.every_database

HELD = """
    with DAG("d"):
        @task
        def first():
            hold("first")
            Variable.set("said", "hello")
            return 1
        @task
        def second(got): note("second", got=got, said=Variable.get("said"))
        second(first())
"""


def begin_run(home):
    home.write(HELD)
    standalone, run = home.start(), home.trigger()
    home.await_note("first")
    return standalone, run


def assert_unharmed(home, standalone, run):
    assert run.await_end() == "success"
    assert home.story() == ["first", "second"]
    assert (home.notes()[1]["got"], home.notes()[1]["said"]) == (1, "hello")
    assert {service["restarts"] for service in standalone.services().values()} == {0}


def await_stage(home, stage, unless=lambda: False):
    """Returns what `health` then says."""

    def report():
        found = home.health()
        stages = [each["stopped_at"] for each in found["canaries"]]
        return (stages == [stage] or unless()) and found

    return " ".join(wait_for(report, home.health)["problems"])


@on_servers
def test_work_goes_on_when_every_open_connection_goes_dead(home, proxy):
    home.configure("database", sql_alchemy_conn=proxy.url, statement_timeout=3)
    standalone, run = begin_run(home)

    proxy.swallow()
    home.open("first")

    assert_unharmed(home, standalone, run)


@on_servers
def test_deadlocks_and_lock_timeouts_fail_no_task_and_end_no_service(home):
    home.write("""
        with DAG("d"):
            @task
            def step(n):
                Variable.set(f"v{n}", n)
                note("step", n=n)
                return n
            step.expand(n=list(range(8)))
    """)
    home.call("db", "migrate")
    faults.fail_inserts(home.database, "tw_variable", faults.DEADLOCK, every=2)
    faults.fail_inserts(home.database, "tw_xcom", faults.LOCK_TIMEOUT, every=9)
    faults.fail_inserts(home.database, "tw_reply", faults.DEADLOCK, every=2)
    standalone = home.start()
    await_stage(home, None)

    for value in "ab":
        home.call("variables", "set", "k", value)
    runs = [home.trigger(), home.trigger()]

    assert [run.await_end() for run in runs] == ["success"] * 2
    assert sorted(note["n"] for note in home.notes()) == sorted([*range(8)] * 2)
    for name in ("scheduler", "worker"):
        standalone.await_line(f"{name}: .*a planted fault. Doing it again")
    assert {service["restarts"] for service in standalone.services().values()} == {0}


@on_servers
def test_work_waits_for_a_server_that_has_become_read_only(home, server):
    standalone, run = begin_run(home)

    server.set_read_only(True)
    try:
        home.open("first")
        assert "read-only" in await_stage(home, "committed").rpartition("unavailable")[2]
        standalone.await_line("scheduler: The database .* is unavailable")
    finally:
        server.set_read_only(False)

    assert_unharmed(home, standalone, run)
    await_stage(home, None)


@on_servers
def test_health_knows_of_a_full_disk_on_which_heartbeats_still_fit(home):
    standalone, run = begin_run(home)

    make_room = faults.fail_inserts(home.database, "tw_xcom", faults.DISK_FULL)
    home.open("first")
    assert "a planted fault" in await_stage(home, "committed")
    make_room()

    assert_unharmed(home, standalone, run)


def test_work_waits_for_room_in_a_mariadb_that_is_really_full(tmp_path):
    limit = (
        "--innodb-data-file-path=ibdata1:12M:autoextend:max:24M",
        "--innodb-autoextend-increment=1",
    )
    with running_mariadb(*limit) as server, closing(Home(tmp_path, server.new_database())) as home:
        home.write("""
            with DAG("d"):
                @task
                def large():
                    hold("first")
                    return "x" * 2_000_000
                large()
        """)
        home.start()
        run = home.trigger()
        home.await_note("first")
        home.sql("CREATE TABLE ballast (b LONGBLOB) ENGINE = InnoDB")
        with pytest.raises(Unavailable, match="is full"):
            for _ in range(100):
                home.sql("INSERT INTO ballast VALUES (repeat('x', 500000))")

        home.open("first")
        # InnoDB aborts if a rollback finds no room, and the work must outlast that too.
        said = await_stage(home, "committed", unless=server.has_died)
        assert "is full" in said or wait_for(server.has_died, lambda: said)
        server.stop()
        server.start("--innodb-data-file-path=ibdata1:12M:autoextend")

        assert (run.await_end(), home.story()) == ("success", ["first"])


def test_work_waits_for_room_when_sqlites_file_cannot_grow(sqlite_home):
    home = sqlite_home
    standalone, run = begin_run(home)
    services = [psutil.Process(each["pid"]) for each in standalone.services().values()]
    # The reader keeps the log of writes from starting over, so each write lands past the limit.
    with home.database.read() as reader:
        reader.exec_driver_sql("SELECT count(*) FROM tw_run")
        home.call("variables", "set", "padding", "x" * 50_000)
        limit_files(services, (home.path / "tradewind.db-wal").stat().st_size)
        home.open("first")

        await_stage(home, "committed")
        standalone.await_line("is unavailable: disk I/O error")
        limit_files(services, resource.RLIM_INFINITY)

    assert_unharmed(home, standalone, run)


def limit_files(processes, size):
    for process in processes:
        process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@on_mariadb
def test_what_is_over_max_allowed_packet_hurts_only_itself(home, server):
    home.write("""
        with DAG("d"):
            task(lambda: "x" * 600_000, task_id="large")()
            task(lambda: "x" * 400_000, task_id="small")()
    """)
    home.write("with DAG('e'): EmptyOperator(task_id='t')\n#" + "x" * 600_000, "large.py")
    ((usual,),) = server.sql("SELECT @@max_allowed_packet")
    server.sql("SET GLOBAL max_allowed_packet = 1048576")
    try:
        assert "over 0.5 MiB. Raise it to 129M" in home.call("db", "migrate").stderr
        standalone, run = home.start(), home.trigger()

        assert run.await_end() == "failed"
        assert run.states == {"large": "failed", "small": "success"}
        assert "max_allowed_packet is 1,048,576" in run.tasks["large"].error
        standalone.await_line("large.py, .*max_allowed_packet")
        assert {service["restarts"] for service in standalone.services().values()} == {0}
    finally:
        server.sql(f"SET GLOBAL max_allowed_packet = {usual}")
