"""Short commands are run by a fork of the watchdog, where that makes no difference."""

import json
import signal
import stat
import subprocess
import sys

import psutil
import pytest
from support.waiting import is_alive, wait_for

ALONE = "(ran by itself)\n"
PROGRAM = f"""
import sys
from tradewind.cli import main
try:
    main()
finally:
    sys.stderr.write({ALONE!r} * ("sqlalchemy" in sys.modules))
"""


@pytest.fixture
def home(sqlite_home):
    sqlite_home.write("with DAG('d', schedule=None): EmptyOperator(task_id='t')")
    return sqlite_home


@pytest.fixture
def standalone(home):
    started = home.start()
    started.await_line("Found DAG d")
    return started


def spawn(home, *arguments, **variables):
    command, pipe = [sys.executable, "-c", PROGRAM, *arguments], subprocess.PIPE
    return subprocess.Popen(command, env=home.env | variables, text=True, stdout=pipe, stderr=pipe)


def call(home, *arguments, **variables):
    process = spawn(home, *arguments, **variables)
    return *process.communicate(), process.returncode


def test_a_command_imports_little_and_does_what_it_would_have_done(home, standalone):
    commands = ["dags", "list"], ["why", "e"], ["dags", "list", "--wrong"]
    delegated = [call(home, *each) for each in commands]
    _, said, status = call(home, "dags", "trigger", "d", LOGNAME="ada")
    assert status == 0
    assert ALONE not in said
    assert [entry["author"] for entry in home.rows("audit", "list")] == ["ada"]
    socket = home.path / "run" / "commands.socket"
    assert stat.S_IMODE(socket.stat().st_mode) == 0o600

    standalone.stop()
    assert not socket.exists()
    assert [status for *_, status in delegated] == [0, 1, 2]
    assert [out for out, *_ in delegated] == [home.call("dags", "list").stdout, "", ""]
    assert delegated[1][1] == home.refusal("why", "e")


def test_a_command_runs_by_itself_unless_the_watchdog_is_like_it_and_answers(home, standalone):
    assert call(home, "pools", "list", TRADEWIND__CORE__PARALLELISM="3")[1:] == (ALONE, 0)

    standalone.process.send_signal(signal.SIGSTOP)
    assert ALONE in call(home, "dags", "trigger", "d")[1]
    standalone.process.send_signal(signal.SIGCONT)
    out, said, _ = call(home, "dags", "list-runs", "-o", "json")
    assert (len(json.loads(out)), said) == (1, "")

    (home.path / "tradewind.cfg").write_text("[core]\nparallelism = 3\n")
    assert call(home, "pools", "list")[1:] == (ALONE, 0)


def test_a_command_and_its_fork_end_together(home, standalone):
    def await_order(count):
        wait_for(lambda: len(home.sql("SELECT * FROM tw_audit")) == count)
        (fork,) = set(psutil.Process(standalone.process.pid).children()) - services
        return fork

    wait_for(lambda: home.sql("SELECT * FROM tw_lease WHERE name LIKE '%main%'"))
    services = {psutil.Process(each["pid"]) for each in standalone.services().values()}
    with home.database.write():  # so that it is not stopped with the database's lock
        psutil.Process(standalone.pid_of("scheduler")).suspend()

    command = spawn(home, "dags", "trigger", "d")
    await_order(1).kill()
    assert "may or may not have had its effect" in command.communicate()[1]
    assert command.returncode == 1

    command = spawn(home, "dags", "trigger", "d")
    fork = await_order(2)
    command.send_signal(signal.SIGINT)
    assert (command.communicate(), command.returncode) == (("", ""), 130)
    wait_for(lambda: not is_alive(fork.pid))
