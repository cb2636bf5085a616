"""The two ends of delegation, with a line of Python for a command and no service beside them."""

import os
import signal
import sys
from contextlib import ExitStack
from subprocess import PIPE, STDOUT, Popen

import pytest

DECLINED = 99
WATCHDOG = """
import select, signal
from tradewind.watchdog import deputies
signal.signal(signal.SIGINT, lambda *_: None)
doors = deputies.if_wanted(lambda arguments: exec(arguments[0], {}))
print("ready", flush=True)
while select.select([door.listener for door in doors], [], []):
    doors[0].tend()
"""
CALLER = f"""
import signal, sys
from tradewind.watchdog import delegation
signal.signal(signal.SIGINT, signal.default_int_handler)
status = delegation.delegate(sys.argv[1:])
sys.exit({DECLINED} if status is None else status)
"""
# Only root could be another user. This has the kernel's word about the other end differ as well.
AS_ANOTHER_USER = "import os; os.geteuid = lambda: os.getuid() + 1"
WAITING = "import time; print('begun', flush=True); time.sleep(600)"


class Site:
    def __init__(self, home, stack):
        self._stack = stack
        self.env = {"TRADEWIND_HOME": str(home)}

    def watch(self, prelude=""):
        watchdog = self.python(prelude + WATCHDOG)
        assert watchdog.stdout.readline() == "ready\n"
        return watchdog

    def ask(self, command, prelude="", **options):
        return self.python(prelude + CALLER, command, **options)

    def python(self, *arguments, **options):
        options = {"env": self.env, "stdout": PIPE, "stderr": STDOUT} | options
        process = Popen([sys.executable, "-c", *arguments], text=True, **options)
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process


@pytest.fixture
def site(tmp_path):
    with ExitStack() as stack:
        yield Site(tmp_path, stack)


def outcome(process):
    return process.stdout.read(), process.wait()


def test_a_command_keeps_its_folder_umask_variables_and_order_of_output(site, tmp_path):
    site.env["PYTHONUNBUFFERED"] = "1"
    site.watch()
    command = """
import os, sys
print(os.getcwd(), oct(os.umask(0)), os.environ["WHO"])
print("a warning", file=sys.stderr)
sys.exit(3)
"""
    options = {"cwd": tmp_path, "umask": 0o027, "env": site.env | {"WHO": "ada"}}
    assert outcome(site.ask(command, **options)) == (f"{tmp_path} 0o27 ada\na warning\n", 3)


def test_output_that_nobody_reads_fails_a_command_as_it_would_have(site):
    site.watch()
    reading, writing = os.pipe()
    os.close(reading)
    both = [start("print(1)", stdout=writing, stderr=PIPE) for start in (site.python, site.ask)]
    os.close(writing)
    alone, delegated = [(each.stderr.read().splitlines()[1:], each.wait()) for each in both]
    assert delegated == alone


def test_ctrl_c_lets_a_command_tidy_up_and_a_second_ends_it(site):
    site.watch()
    command = site.ask(f"try: {WAITING}\nfinally: print('tidied')")
    assert command.stdout.readline() == "begun\n"
    command.send_signal(signal.SIGINT)
    assert outcome(command) == ("tidied\n", 130)

    command = site.ask(f"try: {WAITING}\nfinally: {WAITING}")
    for _ in range(2):
        assert command.stdout.readline() == "begun\n"
        command.send_signal(signal.SIGINT)
    assert outcome(command) == ("", 130)


def test_a_crowd_of_commands_is_not_the_watchdogs_to_bear_and_its_death_holds_up_none(site):
    watchdog = site.watch("from tradewind.watchdog import deputies; deputies._MOST_AT_ONCE = 1")
    first = site.ask(WAITING)
    assert first.stdout.readline() == "begun\n"
    assert outcome(site.ask("print('ran')")) == ("", DECLINED)

    watchdog.kill()
    watchdog.wait()
    assert outcome(site.ask("print('ran')")) == ("", DECLINED)
    first.send_signal(signal.SIGINT)
    assert outcome(first) == ("", 130)


@pytest.mark.parametrize("stranger", ["watchdog", "command"])
def test_neither_end_deals_with_another_user(site, stranger):
    site.watch(AS_ANOTHER_USER if stranger == "watchdog" else "")
    command = site.ask("print('ran')", AS_ANOTHER_USER if stranger == "command" else "")
    assert outcome(command) == ("", DECLINED)


@pytest.mark.parametrize(
    ("name", "value"),
    [("WATCHDOG__RUNS_COMMANDS", "False"), ("DATABASE__SQL_ALCHEMY_CONN_SECRET", "rotating")],
)
def test_commands_run_by_themselves_if_that_is_asked_or_a_setting_is_fetched(site, name, value):
    site.env[f"TRADEWIND__{name}"] = value
    site.watch()
    assert outcome(site.ask("print('ran')")) == ("", DECLINED)
