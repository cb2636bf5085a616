"""Tasks that hang: their default timeouts, and the diagnosis of those that hang all the same."""

import os
import re
import signal
import socket

import pytest
from msgspec.structs import replace
from support.waiting import wait_for

from tradewind.model.errors import TradewindError
from tradewind.operations import inspection
from tradewind.store import services


@pytest.fixture
def port(sqlite_home):
    """Of a server that takes connections, and never says a word."""
    sqlite_home.env["no_proxy"] = "*"
    with socket.create_server(("127.0.0.1", 0)) as server:
        sqlite_home.env["PORT"] = str(server.getsockname()[1])
        yield server.getsockname()[1]


def await_log(run, task_id, text):
    (folder,) = wait_for(lambda: list(run._home.path.glob(f"logs/*/*/task_id={task_id}")))

    def log():
        return "".join(path.read_text() for path in sorted(folder.glob("*.log")))

    wait_for(lambda: text in log(), log)
    return log()


def test_network_timeouts_reach_parsing_tasks_callbacks_and_triggers(sqlite_home, port):
    home = sqlite_home
    home.configure("network", read_timeout=0.2)
    home.write(
        """
        import asyncio, urllib.request

        def call(*_):
            urllib.request.urlopen(f"http://127.0.0.1:{os.environ['PORT']}")

        class Calls(BaseTrigger):
            def serialize(self):
                return "client.Calls", {}

            async def run(self):
                yield await asyncio.to_thread(call)
        """,
        "client.py",
    )
    home.write("import client; client.call(); DAG('never')", "at_the_top.py")
    home.write("""
        import client

        class Defers(BaseOperator):
            def execute(self, context):
                self.defer(trigger=client.Calls(), method_name="execute")

        with DAG("d", on_failure_callback=client.call):
            task(client.call)()
            Defers(task_id="defers")
            Defers(task_id="own", network_read_timeout=0.3)
    """)
    home.start()
    run = home.trigger()
    named = "timed out after 0.2 s, set by [network] read_timeout"

    assert run.await_end() == "failed"
    assert run.tasks["call"].error == f"TimeoutError: {named}"
    assert named in run.log("call")
    assert named in run.tasks["defers"].error
    assert "0.3 s, set by the task's network_read_timeout" in run.tasks["own"].error
    assert named in wait_for(lambda: "".join(each.error or "" for each in run.attempts("callback")))
    assert named in wait_for(lambda: home.rows("dags", "list-import-errors"))[0]["error"]
    assert named in home.call("tasks", "test", "d", "call", status=1).stderr
    trial = home.call("dags", "test", "d", status=1)
    assert named in trial.stdout + trial.stderr


def test_a_stall_is_diagnosed_once_and_the_task_is_left_alone(sqlite_home, port):
    home = sqlite_home
    home.configure("core", task_stall_timeout=0.5)
    home.write(
        """
        import socket

        def fetch():
            address = "localhost", int(os.environ["PORT"])
            wanted, idle = socket.create_connection(address, 600), socket.create_connection(address)
            wanted.recv(1)
        """,
        "clïent.py",
    )
    home.write("""
        import ctypes, socket, clïent
        from concurrent.futures import ThreadPoolExecutor

        class Waits(BaseSensorOperator):
            def poke(self, context):
                note("poke")
                return False

        with DAG("d"):
            task(clïent.fetch)()

            @task
            def in_a_pool():
                ThreadPoolExecutor().submit(clïent.fetch).result()

            @task
            def abandoned():
                server, client = socket.create_server(("127.0.0.1", 0)), socket.socket()
                client.connect(("localhost", server.getsockname()[1]))
                server.accept()[0].close()
                time.sleep(600)

            @task
            def holds_the_gil():
                ctypes.PyDLL(None).sleep(600)  # which any signal would cut short
                note("woken")

            @task
            def twice():
                signal.signal(signal.SIGUSR1, lambda *_: None)
                note("twice")
                signal.pause()
                signal.pause()

            @task
            def busy():
                hold("for ever")

            in_a_pool(), abandoned(), holds_the_gil(), twice(), busy()
            BashOperator(task_id="shell", bash_command="sleep 600; true")
            Waits(task_id="sensor", poke_interval=3, kill_on_stall=True)
            task(clïent.fetch, task_id="excused", task_stall_timeout=0)()
    """)
    home.start()
    run = home.trigger()
    on_server = rf"Stalled: waiting \d+ s on localhost:{port}, ESTABLISHED, at clïent.py:7\n"
    headlines = {
        "fetch": on_server,
        "in_a_pool": on_server,
        "abandoned": r"waiting \d+ s on localhost:\d+, CLOSE_WAIT, at pipeline.py:22\n",
        "holds_the_gil": r"waiting \d+ s at pipeline.py:26\nIt is in native code that holds",
        "shell": r"waiting \d+ s on process \d+ \(sleep\)\n",
    }

    logs = {name: await_log(run, name, "Sockets") for name in headlines}
    for name, headline in headlines.items():
        assert re.search(headline, logs[name]), logs[name]
    assert logs["fetch"].count(f"-> localhost:{port} (127.0.0.1:{port}), ESTABLISHED") == 2
    assert logs["fetch"].count("waited on") == 1
    assert 'pipeline.py", line 26, in holds_the_gil' in logs["holds_the_gil"]
    assert re.search(r"Child processes:\n  \d+ bash, sleeping.*\n  \d+ sleep, ", logs["shell"])

    await_log(run, "twice", "at pipeline.py:33")
    os.kill(home.await_note("twice")["pid"], signal.SIGUSR1)
    await_log(run, "twice", "at pipeline.py:34")
    for name in ("fetch", "holds_the_gil"):
        printed = home.call("tasks", "inspect", "d", name, run.run_id).stdout
        assert re.search(headlines[name], f"Stalled: {printed}"), printed
    assert "in hold\n" in home.call("tasks", "inspect", "d", "busy", run.run_id).stdout

    home.await_note("poke", count=len(home.notes("poke")) + 1)
    stalls = {name: run.log(name).count("Stalled: ") for name in run.tasks}
    assert stalls == dict.fromkeys(headlines, 1) | {
        "twice": 2,
        "busy": 0,
        "sensor": 0,
        "excused": 0,
    }
    assert set(run.states.values()) == {"running"}
    assert home.notes("woken") == []


def test_a_timeout_is_diagnosed_and_a_stall_can_be_made_to_kill(sqlite_home, port):
    home = sqlite_home
    home.write("""
        import socket

        def hang():
            with socket.create_connection(("localhost", int(os.environ["PORT"]))) as connection:
                connection.recv(1)

        def retrying(context):
            note("retrying", error=str(context["exception"]))

        with DAG("d"):
            task(hang, task_id="times_out", execution_timeout=timedelta(seconds=2))()
            rules = {"task_stall_timeout": timedelta(seconds=0.5), "kill_on_stall": True}
            task(hang, retries=1, retry_delay=0, on_retry_callback=retrying, **rules)()
    """)
    home.start()
    run = home.trigger()
    waiting = rf"waiting( \d+ s)? on localhost:{port}, ESTABLISHED, at pipeline.py:6"

    assert run.await_end() == "failed"
    assert run.tasks["times_out"].error.startswith("AirflowTaskTimeout")
    assert re.search(f"Timed out: {waiting}\nPython stack", run.log("times_out"))
    assert run.tasks["hang"].try_number == 2
    for error in (run.tasks["hang"].error, home.await_note("retrying")["error"]):
        assert re.match(f"Stalled: {waiting}. It was stopped, as kill_on_stall", error)
    assert list(home.path.glob("worker/attempts/*.quiet")) == []


def test_inspect_works_from_any_machine_or_says_why_not(sqlite_home, monkeypatch):
    home = sqlite_home
    home.write("""
        with DAG("d"):
            task(hold).expand(gate=["one"]) >> EmptyOperator(task_id="later")
    """)
    home.start()
    run = home.trigger()
    home.await_note("one")
    inspect = "tasks", "inspect", "d", "hold", run.run_id

    assert "probe.py:" in home.call(*inspect, "--map-index", 0).stdout.splitlines()[0]
    assert "Give --map-index" in home.refusal(*inspect)
    assert "not running: it is waiting" in home.refusal(*inspect[:3], "later", run.run_id)

    with home.database.write() as connection:
        (own,) = (
            e.description for e in services.listed(connection) if e.description.name == "worker"
        )
        moved = replace(own, host="far-away", process=replace(own.process, machine="another"))
        services.beat(connection, "moved", moved)
    home.sql("update tw_service set beat = beat + 1000 where id = 'moved'")
    relayed = home.call(*inspect, "--map-index", 0).stdout
    assert "in hold\n" in relayed
    assert relayed.endswith("Host: far-away\n")
    monkeypatch.setattr(inspection, "_PATIENCE", 0)
    with pytest.raises(TradewindError, match="runs on far-away, whose worker has not answered"):
        inspection.inspect(home.database, run.record, run.tasks["hold[0]"])

    home.open("one")
    run.await_end()
    assert "not running: it is success" in home.refusal(*inspect, "--map-index", 0)
