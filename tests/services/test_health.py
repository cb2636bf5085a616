"""What `tradewind health` and the probes say, with each part of the way broken in turn."""

import os
import signal
import socket

import psutil
import pytest
from support.waiting import wait_for

from tradewind.model.health import Stage


def quicken(home, stall_timeout=600):
    home.configure("scheduler", canary_interval=1)
    home.configure("watchdog", stall_timeout=stall_timeout)


def await_status(home, status):
    return wait_for(lambda: (found := home.health())["status"] == status and found, home.health)


def await_stage(home, *stages):
    def stopped():
        found = home.health()
        return found["canaries"][0]["stopped_at"] in stages and found["problems"][0]

    return wait_for(stopped, home.health)


def test_health_lists_the_services_and_the_canary_leaves_no_history(home):
    quicken(home)
    standalone = home.start()
    await_status(home, "healthy")
    wait_for(lambda: len(home.health()["services"]) == 4)

    def described(services):
        return {(each["name"], each["pid"], each["host"], each["status"]) for each in services}

    assert described(home.health()["services"]) == described(standalone.services().values())
    assert [standalone.probe(path)[0] for path in ("/livez", "/readyz", "/health")] == [200] * 3
    passes = set()
    wait_for(lambda: passes.update(home.sql("SELECT passed FROM tw_canary")) or len(passes) > 2)
    assert len(home.sql("SELECT * FROM tw_attempt")) <= 1
    assert home.runs("tradewind") == []

    standalone.stop()
    assert "Start `tradewind standalone`" in await_stage(home, Stage.DUE, Stage.REPORTED)
    assert home.health()["services"] == []


def test_what_a_service_says_of_itself_is_a_documented_field_or_a_detail(sqlite_home):
    def described():
        found = {each["name"]: each for each in sqlite_home.health()["services"]}
        is_whole = "lag" in found.get("triggerer", ()) and found.get("scheduler", {}).get("details")
        return is_whole and found

    sqlite_home.start()
    found = wait_for(described)

    common = {"name", "pid", "host", "status", "restarts", "seconds_since_heard", "details"}
    assert found["scheduler"].keys() == common | {"role"}
    assert found["triggerer"].keys() == common | {"lag", "blocking_triggers"}
    assert found["scheduler"]["details"]["is_saturated"] is False


def test_a_system_whose_slots_are_all_taken_is_saturated_and_not_stuck(sqlite_home):
    home = sqlite_home
    quicken(home)
    home.configure("core", parallelism=1)
    home.write("with DAG('d'):\n    [task(hold, task_id=name)('gate') for name in 'ab']")
    standalone, run = home.start(), home.trigger()
    await_status(home, "saturated")

    before = home.sql("SELECT passed FROM tw_canary")
    wait_for(lambda: home.sql("SELECT passed FROM tw_canary") != before)
    assert standalone.probe("/readyz")[0] == 200
    home.open("gate")
    run.await_end()
    await_status(home, "healthy")


@pytest.mark.parametrize(
    ("service", "stages"),
    [("scheduler", (Stage.DUE, Stage.REPORTED)), ("worker", (Stage.DISPATCHED, Stage.RUN))],
)
def test_health_names_the_stage_at_which_a_frozen_service_stops_work(sqlite_home, service, stages):
    home = sqlite_home
    standalone = home.start()
    await_status(home, "healthy")

    os.kill(pid := standalone.pid_of(service), signal.SIGSTOP)
    assert f"(pid {pid}) is frozen" in await_stage(home, *stages)
    assert standalone.probe("/readyz")[0] == 503
    wait_for(lambda: standalone.probe("/livez")[0] == 503)
    os.kill(pid, signal.SIGCONT)
    await_status(home, "healthy")


def test_health_names_the_fork_when_attempts_cannot_begin(sqlite_home):
    home = sqlite_home
    quicken(home)
    standalone = home.start()
    await_status(home, "healthy")

    spool = home.path / "worker" / "attempts"
    spool.rename(home.path / "elsewhere")
    await_stage(home, Stage.FORKED)
    standalone.await_line("Work does not flow: the canary was not forked")
    assert standalone.probe("/livez")[0] == 200
    (home.path / "elsewhere").rename(spool)
    await_status(home, "healthy")


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_an_outage_fails_readiness_but_not_liveness_and_restarts_nothing(home, postgres):
    quicken(home, stall_timeout=5)
    standalone = home.start()
    await_status(home, "healthy")

    postgres.stop()
    try:
        assert "is unavailable" in home.health()["problems"][0]
        assert [standalone.probe(path)[0] for path in ("/livez", "/readyz")] == [200, 503]
    finally:
        postgres.start()
        home.database.close()
    await_status(home, "healthy")
    assert home.rows("incidents", "list") == []


def test_services_run_alone_and_health_says_which_is_missing(sqlite_home):
    home = sqlite_home
    home.write(
        "with DAG('d'):\n    FileSensor(task_id='t', filepath=__file__ + '.x', poke_interval=0)"
    )
    assert "No scheduler is at work" in home.refusal("jobs", "check", "--job-type", "SchedulerJob")
    scheduler = home.start("scheduler")
    assert scheduler.services().keys() == {"scheduler", "worker"}
    assert "No dag-processor" in await_status(home, "healthy")["warnings"][0]
    home.call("jobs", "check", "--job-type", "SchedulerJob", "--local")
    assert "on far" in home.refusal("jobs", "check", "--hostname", "far")

    run = home.trigger()
    assert "tradewind triggerer" in await_status(home, "unhealthy")["problems"][0]
    others = [home.start(command) for command in ("triggerer", "dag-processor")]
    await_status(home, "healthy")
    wait_for(lambda: not home.sql("SELECT * FROM tw_errand WHERE kind = 'trigger'"))
    others.pop(0).close()
    assert "is down" in await_status(home, "unhealthy")["problems"][0]
    others.append(home.start("triggerer"))
    (home.dags / "pipeline.py.x").touch()

    assert run.await_end() == "success"
    wait_for(lambda: not home.health()["warnings"])
    assert [each.probe("/readyz")[0] for each in (scheduler, *others)] == [200] * 3


def test_clients_that_send_nothing_hold_up_no_probe_and_no_restart(sqlite_home):
    standalone = sqlite_home.start()
    silent = [socket.create_connection(("127.0.0.1", standalone.port)) for _ in range(40)]
    standalone.kill("scheduler")
    assert psutil.pid_exists(standalone.pid_of("scheduler"))
    assert psutil.Process(standalone.process.pid).num_threads() == 1
    for connection in silent:
        connection.close()
