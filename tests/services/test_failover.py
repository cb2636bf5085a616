"""Several schedulers and workers on one database, each with a home of its own."""

import os
import signal

import psutil
import pytest
from support.home import Home
from support.waiting import is_alive, wait_for

RETRIED = """
    def alert(context):
        note("alert")

    with DAG("d", on_success_callback=alert, default_args={"retries": 1, "retry_delay": 0}):
        task(hold, task_id="first")("first") >> task(lambda: note("second"), task_id="second")()
"""

# To its services, and to those that look at them, a home with this seems to be on another machine.
FAR_AWAY = """
from tradewind.processes import identity
identity.machine = lambda: "far away"
"""

pytestmark = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)


@pytest.fixture
def other(home, database_url):
    """A second home, with the DAGs and the journal of the first."""
    (path := home.path / "other").mkdir()
    made = Home(path, database_url)
    for each in (home, made):
        each.configure("core", dags_folder=home.dags, worker_lease=5, killed_task_cleanup_time=0)
    for name in ("journal", "first.open"):
        (path / name).symlink_to(home.path / name)
    home.write(RETRIED)
    yield made
    made.close()


def move_far_away(home):
    (home.path / "site").mkdir()
    (home.path / "site" / "sitecustomize.py").write_text(FAR_AWAY)
    home.env["PYTHONPATH"] = str(home.path / "site")


def schedulers(home):
    found = home.health()["services"]
    return {
        each.get("role"): each["pid"]
        for each in found
        if each["name"] == "scheduler" and each["status"] == "running"
    }


@pytest.mark.parametrize("number", [signal.SIGSTOP, signal.SIGKILL], ids=["frozen", "killed"])
def test_a_standby_takes_over_and_nothing_happens_twice(home, other, number):
    first, run = home.start(), home.trigger()
    home.await_note("first")
    second = other.start("scheduler")
    second.await_line("Standing by")
    leader = first.pid_of("scheduler")
    wait_for(lambda: schedulers(home) == {"leader": leader, "standby": second.pid_of("scheduler")})
    assert "Several" in home.refusal("jobs", "check", "--job-type", "SchedulerJob", "--limit", 9)

    first.process.send_signal(signal.SIGSTOP)  # so that its watchdog is of no help
    os.kill(leader, number)
    home.open("first")

    assert run.await_end() == "success"
    home.await_note("alert")
    os.kill(leader, signal.SIGCONT)
    first.process.send_signal(signal.SIGCONT)
    first.await_line("scheduler: Standing by")
    assert home.story() == ["first", "second", "alert"]


def test_the_task_of_a_worker_that_has_died_here_is_ended_from_its_spool(home, other):
    doomed, run = other.start(), home.trigger()
    lost = home.await_note("first")["pid"]
    doomed.close()

    home.start()
    home.await_note("first", 2)

    assert not is_alive(lost)
    assert "was lost: it was killed" in run.attempts()[0].error


def test_the_task_of_a_machine_that_has_gone_is_retried_when_the_lease_has_run_out(home, other):
    move_far_away(other)
    home.configure("core", parallelism=1)
    doomed, run = other.start(), home.trigger()
    home.await_note("first")
    doomed.close()

    home.start()
    home.await_note("first", 2)
    home.open("first")

    assert run.await_end() == "success"
    assert "nothing has been heard from it" in run.attempts()[0].error


def test_a_worker_that_is_cut_off_stops_its_task_before_another_runs_it(home, other, proxy):
    move_far_away(other)
    other.configure("database", sql_alchemy_conn=proxy.url)
    far, run = other.start(), home.trigger()
    lost = home.await_note("first")["pid"]
    home.start()
    wait_for(lambda: sum(s["name"] == "worker" for s in home.health()["services"]) == 2)
    heard = home.sql("SELECT max(beat) FROM tw_service")[0][0]
    wait_for(lambda: home.sql("SELECT min(beat) FROM tw_service")[0][0] > heard)

    proxy.refuse()
    home.await_note("first", 2)

    assert not is_alive(lost)
    proxy.restore()
    home.open("first")
    assert run.await_end() == "success"
    assert home.story()[:3] == ["first", "first", "second"]
    assert far.services()["worker"]["restarts"] == 0


def test_a_slot_whose_report_has_been_lost_is_freed(home):
    home.write(RETRIED)
    standalone, run = home.start(), home.trigger()
    pid = home.await_note("first")["pid"]
    run.await_state("first", "running")

    home.sql("UPDATE tw_attempt SET state = 'ended' WHERE kind = 'task'")
    psutil.Process(pid).kill()
    standalone.kill("scheduler")

    home.await_note("first", 2)
    standalone.await_line("ended without a report")
