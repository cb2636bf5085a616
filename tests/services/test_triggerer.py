"""Deferred tasks under the real triggerer, with triggers that behave and triggers that do not."""

import os
import signal

import pytest
from support.waiting import is_alive, wait_for

TRIGGERS = """
    import asyncio, ctypes, re
    from probe import HOME

    class Gate(BaseTrigger):
        def __init__(self, gate):
            self.gate = gate

        def serialize(self):
            return f"gates.{type(self).__name__}", {"gate": self.gate}

        async def run(self):
            note(f"{self.gate} begins", task=self.task_instance.task_id)
            print("printed by", self.gate)
            await self.misbehave()
            while not (HOME / f"{self.gate}.open").exists():
                await asyncio.sleep(0.02)
            yield TriggerEvent({"gate": self.gate, "colour": Variable.get("colour", None)})

        async def misbehave(self):
            pass

        async def on_kill(self):
            note(f"{self.gate} killed")

        async def cleanup(self):
            note(f"{self.gate} cleaned")

    class Sleeps(Gate):
        async def misbehave(self):
            while self.gate == "bad" and not (HOME / "bad.open").exists():
                time.sleep(0.05)

    class HoldsTheGil(Gate):
        async def misbehave(self):
            if self.gate == "bad":
                re.fullmatch("(a+)+", "a" * 80 + "b")

    class Crashes(Gate):
        async def misbehave(self):
            if self.gate == "bad":
                ctypes.string_at(0)

    class Stubborn(Gate):
        async def misbehave(self):
            while True:
                try:
                    await asyncio.sleep(60)
                except asyncio.CancelledError:
                    pass

    class Threads(Gate):
        async def misbehave(self):
            hangs = self.gate == "bad"
            calls = [asyncio.to_thread(time.sleep, 600 * hangs) for _ in range(1 + 80 * hangs)]
            await asyncio.gather(*calls)

    class Waits(BaseOperator):
        def __init__(self, kind=Gate, wait=None, **kwargs):
            super().__init__(**kwargs)
            self.kind, self.wait = kind, wait

        def execute(self, context):
            self.defer(trigger=self.kind(self.task_id), method_name="done", timeout=self.wait)

        def done(self, context, event):
            note(f"{self.task_id} resumed", event=event)
"""


def prepare(home, tasks):
    home.configure("triggerer", blocked_trigger_timeout=0.5)
    home.write(TRIGGERS, "gates.py")
    home.write(f"from gates import *\nwith DAG('d'):\n    {tasks}")
    return home.start(), home.trigger()


def test_triggers_share_a_process_hold_no_slot_and_write_to_their_own_logs(home):
    home.configure("core", parallelism=1)
    home.call("db", "migrate")
    home.call("variables", "set", "colour", "teal")
    _, run = prepare(home, "Waits(task_id='a'), Waits(task_id='b')")
    a, b = home.await_note("a begins"), home.await_note("b begins")
    assert (a["pid"], a["task"], run.states) == (b["pid"], "a", dict.fromkeys("ab", "deferred"))

    home.open("a"), home.open("b")
    assert run.await_end() == "success"
    assert home.notes("a resumed")[0]["event"] == {"gate": "a", "colour": "teal"}
    assert "printed by a" in run.log("a")
    assert "printed by b" not in run.log("a")
    assert ("a cleaned" in home.story(), "a killed" in home.story()) == (True, False)


@pytest.mark.parametrize("victim", ["triggerer", "host"])
def test_a_wait_begins_again_when_its_process_is_killed(home, victim):
    standalone, run = prepare(home, "Waits(task_id='a')")
    host = home.await_note("a begins")["pid"]
    standalone.kill("triggerer") if victim == "triggerer" else os.kill(host, signal.SIGKILL)
    home.await_note("a begins", 2)
    wait_for(lambda: not is_alive(host))

    home.open("a")
    assert run.await_end() == "success"
    assert (len(home.notes("a resumed")), run.tasks["a"].try_number) == (1, 1)


def test_a_wait_outlasts_a_clean_stop_which_does_not_kill_its_job(sqlite_home):
    home = sqlite_home
    standalone, run = prepare(home, "Waits(task_id='a')")
    home.await_note("a begins")
    assert standalone.stop() == 0
    assert home.story() == ["a begins", "a cleaned"]

    home.open("a")
    home.start()
    assert run.await_end() == "success"


def test_a_trigger_that_blocks_is_named_and_holds_up_no_other(sqlite_home):
    home = sqlite_home
    tasks = "Waits(task_id='good'), [Waits(task_id=x, kind=Sleeps) for x in ('kin', 'bad')]"
    standalone, run = prepare(home, tasks)
    home.await_note("bad begins", 3)  # among all, with its class, and alone
    home.open("good"), home.open("kin")
    run.await_state("good", "success"), run.await_state("kin", "success")

    assert "gates.Sleeps of d.bad in run" in standalone.log
    assert "in misbehave" in run.log("bad")
    assert standalone.services("/health")["triggerer"]["blocking_triggers"] == ["gates.Sleeps"]
    home.open("bad")
    assert run.await_end() == "success"


def test_the_health_check_shows_a_loop_that_lags(sqlite_home):
    home = sqlite_home
    home.write(TRIGGERS, "gates.py")
    home.write("from gates import *\nwith DAG('d'):\n    Waits(task_id='bad', kind=Sleeps)")
    home.configure("triggerer", blocked_trigger_timeout=10)
    standalone, _ = home.start(), home.trigger()
    wait_for(lambda: standalone.services("/health")["triggerer"]["status"] == "lagging")
    home.open("bad")
    wait_for(lambda: standalone.services("/health")["triggerer"]["status"] == "running")


@pytest.mark.parametrize(
    ("kind", "wait", "error"),
    [
        ("HoldsTheGil", 4, "did not fire in time"),
        ("Stubborn", 1, "did not fire in time"),
        ("Crashes", None, "Its process was killed by signal 11"),
    ],
)
def test_the_worst_of_triggers_fails_only_its_own_task(sqlite_home, kind, wait, error):
    home = sqlite_home
    _, run = prepare(home, f"Waits(task_id='good'), Waits(task_id='bad', kind={kind}, wait={wait})")
    assert error in run.await_state("bad", "failed").error
    home.open("good")
    run.await_state("good", "success")


def test_stopping_a_deferred_task_calls_on_kill(home):
    _, run = prepare(home, "Waits(task_id='a')")
    home.await_note("a begins")
    home.write("with DAG('d'):\n    EmptyOperator(task_id='other')")
    run.await_state("a", "removed")
    assert home.story() == ["a begins", "a killed", "a cleaned"]


def test_removing_a_task_while_its_trigger_is_starting_stops_no_other(sqlite_home):
    home = sqlite_home
    slow = "import gates\nif 'host_process' in sys.argv[0]: hold('import')\nclass Slow(gates.Gate):"
    home.write(slow + "\n    def serialize(self): return 'slow.Slow', {'gate': 'slow'}", "slow.py")
    _, run = prepare(home, "import slow; Waits(task_id='a'), Waits(task_id='b', kind=slow.Slow)")
    home.await_note("import")
    home.write("from gates import *\nwith DAG('d'):\n    Waits(task_id='a')")
    run.await_state("b", "removed")

    home.open("import"), home.open("a")
    assert run.await_end() == "success"
    assert len(home.notes("a begins")) == 1


def test_a_new_wait_gets_the_triggers_module_as_it_is_now(sqlite_home):
    home = sqlite_home
    _, first = prepare(home, "Waits(task_id='a')")
    home.await_note("a begins")
    home.write(TRIGGERS.replace("begins", "begins anew"), "gates.py")
    second = home.trigger()
    home.await_note("a begins anew")
    home.open("a")
    assert (first.await_end(), second.await_end()) == ("success", "success")


def test_threads_that_hang_hold_up_no_other_trigger(sqlite_home):
    sqlite_home.open("good")
    tasks = "Waits(task_id='bad', kind=Threads, wait=1) >> "
    _, run = prepare(
        sqlite_home, tasks + "Waits(task_id='good', kind=Threads, trigger_rule='all_done')"
    )
    run.await_state("good", "success")
