"""Whole installations that ship to a real S3 server, and to the mock of Google's."""

import hashlib
import signal
import time
from subprocess import PIPE

import psutil
import pytest
from support import shipped_logs
from support.gcs import BUCKET
from support.receivers import webhook  # noqa: F401
from support.shipped_logs import await_shipped, log_elsewhere, ship_to_bucket, shipper_of
from support.waiting import wait_for

MB = 2**20


@pytest.fixture
def home(sqlite_home, seaweed):
    ship_to_bucket(sqlite_home, f"s3://{wait_for(seaweed.new_bucket)}/logs", seaweed.connection())
    return sqlite_home


def test_a_log_comes_back_as_it_was_written(home):
    shipped_logs.round_trip(home)


def test_a_log_outlives_its_worker_and_its_folder_and_is_quoted_in_the_alert(home, webhook):  # noqa: F811
    home.env |= webhook.environment
    shipped_logs.death_of_the_worker(home)
    assert "executor 7 is slow" in str(webhook.await_call("task_failed"))


@pytest.mark.parametrize("story", [shipped_logs.round_trip, shipped_logs.death_of_the_worker])
def test_the_same_holds_in_google_cloud_storage(sqlite_home, gcs, story):
    sqlite_home.env["STORAGE_EMULATOR_HOST"] = gcs.url
    ship_to_bucket(sqlite_home, f"gs://{BUCKET}/logs", gcs.connection())
    story(sqlite_home)


def test_a_trigger_adds_to_the_log_of_its_task(home):
    home.write(
        """
        from airflow.triggers.base import BaseTrigger, TriggerEvent

        class Bell(BaseTrigger):
            def serialize(self):
                return "bells.Bell", {}

            async def run(self):
                for word in ("ding", "dong"):
                    self.log.info(word)
                yield TriggerEvent(1)
        """,
        "bells.py",
    )
    home.write(
        """
        from bells import Bell

        class Waits(BaseOperator):
            def execute(self, context):
                print("deferring")
                self.defer(trigger=Bell(), method_name="resume")

            def resume(self, context, event):
                print("resumed")

        with DAG("d"):
            Waits(task_id="t")
        """
    )
    server, run = home.start(), home.trigger()
    assert run.await_end() == "success"
    server.stop()
    written = shipped_logs.local_log(home)
    assert log_elsewhere(run) == written
    words = [word for word in written.split() if word in ("deferring", "ding", "dong", "resumed")]
    assert words == ["deferring", "ding", "dong", "resumed"]


def test_a_store_that_hangs_stops_no_task_and_a_killed_shipper_loses_nothing(home, seaweed):
    shipped_logs.prepare(home)
    home.open("first")
    home.open("second")
    seaweed.process.send_signal(signal.SIGSTOP)
    try:
        server, run = home.start(), home.trigger()
        assert run.await_end() == "success"
        wait_for(lambda: "Read timeout" in str(home.health()["warnings"]), home.health)
        assert home.health()["status"] == "healthy"
        assert shipper_of(home)["restarts"] == 0
        read = home.call("tasks", "logs", "d", "t", run.run_id)
        assert read.stdout == shipped_logs.local_log(home)
        assert "has not answered in 3 s" in read.stderr
        server.kill("log-shipper")
    finally:
        seaweed.process.send_signal(signal.SIGCONT)
    await_shipped(run, shipped_logs.local_log(home))
    wait_for(lambda: not home.health()["warnings"], home.health)


def test_a_mended_connection_is_taken_up_with_no_restart(home, seaweed):
    def store(connection):
        home.call("connections", "delete", "logs")
        home.call("connections", "add", "logs", "--conn-json", connection)

    store(seaweed.connection(secret="a-stale-secret"))
    shipped_logs.prepare(home)
    home.start()
    run = home.trigger()
    wait_for(lambda: "Correct or renew" in str(home.health()["warnings"]), home.health)
    store(seaweed.connection())
    await_shipped(run, "executor 7 is slow")


def test_a_log_is_followed_to_its_end_from_another_machine(home):
    shipped_logs.prepare(home)
    home.start()
    run = home.trigger()
    home.await_note("first")
    home.configure("logging", base_log_folder=home.path / "no-logs")
    follower = home.spawn("tasks", "logs", "d", "t", run.run_id, "--follow", stdout=PIPE)
    first = follower.stdout.readline()
    home.open("first")
    home.open("second")
    assert first + follower.stdout.read() == shipped_logs.local_log(home)
    assert follower.wait() == 0


def test_a_gigabyte_of_output_leaves_the_services_memory_flat(home):
    home.write(
        """
        with DAG("d"):
            @task
            def t():
                hold("begun")
                for n in range(2**20):
                    sys.stdout.write(f"{n:01023}\\n")
            t()
        """
    )
    server, run = home.start(), home.trigger()
    home.await_note("begun")
    services = {name: psutil.Process(server.pid_of(name)) for name in ("worker", "log-shipper")}
    before = {name: each.memory_info().rss for name, each in services.items()}
    most, began = dict(before), time.monotonic()

    def is_shipped():
        for name, each in services.items():
            most[name] = max(most[name], each.memory_info().rss)
        return run.record.end_date

    home.open("begun")
    wait_for(is_shipped)
    printed = time.monotonic()
    wait_for(lambda: is_shipped() and shipper_of(home)["details"]["unsent_bytes"] == 0)
    server.stop()
    growth = {name: round((most[name] - before[name]) / MB, 1) for name in services}
    print(f"MB grown: {growth}; printed in {printed - began:.1f} s, and", end=" ")
    print(f"shipped {time.monotonic() - printed:.1f} s later")
    assert growth["worker"] < 10
    assert growth["log-shipper"] < 100

    (path,) = (home.path / "logs").glob("dag_id=d/*/*/attempt=1.log")
    assert path.stat().st_size >= 2**30
    with path.open("rb") as file:
        written = hashlib.file_digest(file, "sha1").digest()
    path.unlink()
    with home.spawn("tasks", "logs", "d", "t", run.run_id, stdout=PIPE) as reading:
        assert hashlib.file_digest(reading.stdout.buffer, "sha1").digest() == written
