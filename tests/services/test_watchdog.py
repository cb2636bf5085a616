"""A service, or one of its helper processes, stops making progress."""

import contextlib
import fcntl
import os
import signal

import msgspec
import psutil
import pytest
from support.waiting import is_alive, wait_for

from tradewind.watchdog.lifeline import Signs, Vitals

HELD = """
    with DAG("d"):
        task(hold, task_id="first")("first") >> task(lambda: note("second"), task_id="second")()
"""

# Put on the path of a `standalone`, this makes the scheduler's loop wait for a file to go.
HANG = """
import ctypes, os, time
from tradewind.scheduler.chores import Chores

def wait_for_ever(self, batch, go_on=Chores.__call__):
    while os.path.exists(f"{os.environ['TRADEWIND_HOME']}/hang{os.getpid()}"):
        WAIT
    go_on(self, batch)

Chores.__call__ = wait_for_ever
"""


@pytest.fixture
def held(sqlite_home):
    sqlite_home.configure("watchdog", stall_timeout=5)
    sqlite_home.write(HELD)
    return sqlite_home


def await_incident(home):
    (incident,) = wait_for(lambda: home.rows("incidents", "list"))
    return incident, home.call("incidents", "show", incident["id"]).stdout


def test_a_frozen_scheduler_is_replaced_while_its_tasks_carry_on(home):
    home.configure("watchdog", stall_timeout=5)
    home.write(HELD)
    standalone, run = home.start(), home.trigger()
    home.await_note("first")

    os.kill(frozen := standalone.pid_of("scheduler"), signal.SIGSTOP)
    incident, shown = await_incident(home)
    home.open("first")

    assert run.await_end() == "success"
    assert home.story() == ["first", "second"]
    assert (incident["service"], incident["pid"]) == ("scheduler", frozen)
    assert "in run_scheduler" in shown
    assert not is_alive(frozen)
    wait_for(lambda: home.sql("SELECT * FROM tw_incident"))


@pytest.mark.parametrize(
    ("wait", "summary"),
    [
        ("time.sleep(0.1)", "made no progress in scheduling"),
        ("ctypes.PyDLL(None).sleep(600)", "made no progress for"),  # it keeps the GIL
    ],
)
def test_a_loop_that_hangs_in_a_live_process_is_caught_with_its_stack(
    held, tmp_path, wait, summary
):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text(
        f"import sys\nif 'standalone' in sys.orig_argv: exec({HANG.replace('WAIT', wait)!r})"
    )
    held.env["PYTHONPATH"] = str(tmp_path / "site")
    standalone = held.start()
    (held.path / f"hang{standalone.pid_of('scheduler')}").touch()

    incident, shown = await_incident(held)

    assert summary in incident["summary"]
    assert "in wait_for_ever" in shown
    held.open("first")
    assert held.trigger().await_end() == "success"


def test_a_frozen_worker_is_woken_so_that_its_tasks_are_not_lost(held):
    standalone, run = held.start(), held.trigger()
    held.await_note("first")

    os.kill(worker := standalone.pid_of("worker"), signal.SIGSTOP)
    held.open("first")

    assert run.await_end() == "success"
    assert standalone.pid_of("worker") == worker
    assert "has been woken" in held.call("incidents", "show").stdout


def test_a_crash_leaves_an_incident_with_its_stack(held):
    standalone = held.start()
    wait_for(lambda: held.health()["status"] == "healthy")
    os.kill(standalone.pid_of("scheduler"), signal.SIGSEGV)

    incident, shown = await_incident(held)

    assert "killed by signal 11" in incident["summary"]
    assert "in run_scheduler" in shown
    assert "no incident 'zz'" in held.refusal("incidents", "show", "zz")


def test_frozen_helper_processes_stop_neither_tasks_nor_parsing(held):
    standalone, run = held.start(), held.trigger()
    task = held.await_note("first")["pid"]
    helpers = [
        process
        for name in ("worker", "dag-processor")
        for process in psutil.Process(standalone.pid_of(name)).children(recursive=True)
        if process.pid != task
    ]
    for process in helpers:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.suspend()

    held.write("with DAG('new'):\n    task(lambda: note('new'), task_id='t')()", "new.py")
    held.open("first")

    standalone.await_line("Found DAG new")
    assert held.trigger("new").await_end() == run.await_end() == "success"
    assert run.tasks["second"].try_number == 1


def stalled_for(ticks, *, beats_every):
    vitals = Vitals()
    for tick in range(ticks + 1):
        signs = Signs({"stuck": 1, "turning": tick}, beats=tick // beats_every)
        vitals.take(msgspec.json.encode(signs) + b"\n")
    return vitals.worst()


def test_a_loop_is_long_excused_while_the_database_takes_no_beats_but_not_for_ever():
    assert stalled_for(21, beats_every=3) == ("stuck", pytest.approx(20, abs=1))
    assert stalled_for(40, beats_every=10**6)[1] < 5
    assert stalled_for(300, beats_every=10**6)[1] > 20


def test_work_goes_on_while_nobody_reads_the_services_log(held):
    unread, log = os.pipe()
    os.write(log, b"x" * fcntl.fcntl(log, fcntl.F_GETPIPE_SZ))
    standalone = held.spawn("standalone", "--port", "0", stderr=log)
    try:
        held.open("first")
        assert held.trigger().await_end() == "success"
        assert held.rows("incidents", "list") == []
    finally:
        standalone.terminate()
        standalone.wait()
        os.close(unread)
        os.close(log)
