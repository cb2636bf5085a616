"""Tasks that hang, crash, leave children behind, or pass on odd values."""

import pytest
from support.waiting import is_alive, wait_for


@pytest.fixture
def here(sqlite_home, monkeypatch):
    monkeypatch.setenv("TRADEWIND_HOME", str(sqlite_home.path))
    return sqlite_home


def test_a_timeout_ends_a_task_whatever_the_task_does_about_it(here):
    here.write("""
        import re
        from airflow.triggers.temporal import TimeDeltaTrigger

        class Defers(BaseOperator):
            def execute(self, context):
                self.defer(trigger=TimeDeltaTrigger(timedelta(days=1)), method_name="execute")

        with DAG("d", default_args={"execution_timeout": timedelta(seconds=1)}):
            @task
            def sleeps():
                time.sleep(600)

            @task
            def blocks_signals():
                signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
                time.sleep(600)

            @task
            def swallows():
                while True:
                    try:
                        time.sleep(600)
                    except BaseException:
                        pass

            @task
            def spins_in_c():
                sum(range(10**14))

            sleeps(), blocks_signals(), swallows(), spins_in_c(), Defers(task_id="defers")
    """)
    here.start()
    run = here.trigger()

    assert run.await_end() == "failed"
    assert set(run.states.values()) == {"failed"}
    errors = {name: task.error for name, task in run.tasks.items()}
    assert errors["sleeps"].startswith("AirflowTaskTimeout")
    assert errors["defers"].startswith("AirflowTaskTimeout")
    for name in ("blocks_signals", "swallows", "spins_in_c"):
        assert errors[name].startswith("It ran out of time. It was killed")
    assert "in spins_in_c" in run.log("spins_in_c")


def test_a_stopped_task_takes_its_whole_family_with_it_before_its_slot_is_reused(here):
    here.write("""
        GRANDCHILD = "env -i setsid sleep 600 >/dev/null & echo $!; exec sleep 600"

        with DAG("d", max_active_tasks=1):
            @task(priority_weight=2)
            def parent():
                options = {"stdout": subprocess.PIPE, "start_new_session": True}
                child = subprocess.Popen(GRANDCHILD, shell=True, **options)
                note("family", pids=[os.getpid(), child.pid, int(child.stdout.readline())])
                hold("never")

            parent(), task(hold, task_id="next")("next")
    """)
    here.start()
    run = here.trigger()
    family = here.await_note("family")["pids"]

    here.call("tasks", "mark", "d", "parent", run.run_id, "failed", "-y")
    here.await_note("next")

    assert [pid for pid in family if is_alive(pid)] == []
    assert run.states["parent"] == "failed"


def test_a_task_killed_for_its_memory_gets_its_failure_callbacks_once(home):
    home.write("""
        def alert(name):
            return lambda context: note(name, reason=str(context.get("exception")))

        with DAG("d", on_failure_callback=alert("dag alert")):
            @task(on_failure_callback=alert("task alert"))
            def greedy():
                os.kill(os.getpid(), signal.SIGKILL)

            greedy()
    """)
    first, second = home.start(), home.start()
    run = home.trigger()

    run.await_state("greedy", "failed")
    first.kill("scheduler")
    second.kill("scheduler")

    wait_for(lambda: [row.outcome for row in run.attempts("callback")] == ["success"] * 2)
    assert sorted(home.story()) == ["dag alert", "task alert"]
    assert "out of memory" in home.notes("task alert")[0]["reason"]


def test_a_callback_that_fails_is_listed_with_its_error_and_fails_nothing(here):
    here.write("""
        with DAG("d"):
            task(lambda: None, task_id="t", on_success_callback=lambda _: 1 / 0)()
    """)
    here.start()
    run = here.trigger()

    assert run.await_end() == "success"
    (row,) = here.rows("dags", "list-callbacks", "d", run.run_id)
    assert (row["callback"], row["state"]) == ("on_success_callback", "failed")
    assert "ZeroDivisionError" in row["error"]


def test_nul_lone_surrogates_and_nan_arrive_whole_or_fail_only_their_task(home):
    home.write(r"""
        ODD = ["a\0b", "\ud800", float("nan")]

        with DAG("d", description=ODD[0] + ODD[1], params={"odd": ODD}):
            @task
            def push():
                Variable.set("odd", ODD[0] + ODD[1])
                return ODD

            @task
            def pull(value, argument, dag_run):
                note("pull", seen=ascii([value, argument, dag_run.conf["odd"]]))
                note("variable", seen=ascii(Variable.get("odd")))

            @task
            def raises():
                print(ODD[0], ODD[1])
                raise ValueError(ODD[0] + ODD[1])

            @task
            def odd_key(ti):
                ti.xcom_push(ODD[0], 1)

            pull(push(), ODD), raises(), odd_key()
    """)
    home.start()
    run = home.trigger("d", "--conf", r'{"odd": ["a\u0000b", "\ud800", NaN]}')

    assert run.await_end() == "failed"
    assert home.notes("pull")[0]["seen"] == ascii([["a\0b", "\ud800", float("nan")]] * 3)
    assert home.notes("variable")[0]["seen"] == ascii("a\0b\ud800")
    assert run.tasks["raises"].error == r"ValueError: a\x00b\ud800"
    assert "key must be printable" in run.tasks["odd_key"].error


def test_a_crash_and_an_exit_are_named(here):
    here.write("""
        import ctypes

        with DAG("d"):
            task(lambda: ctypes.string_at(0), task_id="crashes")()
            task(lambda: os._exit(3), task_id="exits")()
    """)
    here.start()
    run = here.trigger()

    run.await_end()
    assert "signal 11" in run.tasks["crashes"].error
    assert "pipeline.py" in run.log("crashes")
    assert run.tasks["exits"].error == "Its process exited with status 3."


def test_one_attempt_cannot_change_what_the_next_one_sees(here):
    here.write("""
        import random

        seen = []

        def meddle():
            note("t", seen=list(seen), env=os.getenv("LEFT"), number=random.random())
            seen.append(1)
            os.environ["LEFT"] = "behind"

        with DAG("d"):
            chain(*[PythonOperator(task_id=name, python_callable=meddle) for name in "ab"])
    """)
    here.start()
    here.trigger().await_end()

    first, second = here.notes()
    assert (second["seen"], second["env"]) == ([], None)
    assert first["number"] != second["number"]


def test_a_timeout_that_is_swallowed_and_a_callback_that_fails_are_both_logged(here):
    here.write("""
        with DAG("d", on_success_callback=lambda context: 1 / 0):
            @task(execution_timeout=timedelta(seconds=1), on_success_callback=lambda _: [][0])
            def careless():
                try:
                    time.sleep(600)
                except:
                    pass

            careless()
    """)
    standalone = here.start()
    run = here.trigger()

    assert run.await_end() == "success"
    assert "ran past its execution_timeout" in run.log("careless")
    standalone.await_line("A callback of d.careless failed .*IndexError")
    standalone.await_line("A callback of d failed .*ZeroDivisionError")


def test_no_attempt_is_forked_from_an_import_whose_thread_holds_a_lock(here):
    here.write(
        """
        import ssl, threading, time

        lock = threading.Lock()

        def connect():
            with lock:
                ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_default_certs()

        def refresh():
            while True:
                connect()
                time.sleep(0.005)

        threading.Thread(target=refresh, daemon=True).start()
        """,
        "client.py",
        prelude="",
    )
    here.write("""
        import client

        with DAG("d"):
            for number in range(8):
                PythonOperator(task_id=f"t{number}", python_callable=client.connect)
    """)
    here.start()
    run = here.trigger()

    assert run.await_end() == "success"
    assert "pipeline.py anew, as it leaves a thread running" in run.log("t7")


def test_a_file_whose_forks_die_is_imported_for_each_attempt(here):
    here.write("""
        os.register_at_fork(after_in_child=lambda: os._exit(3))

        with DAG("d"):
            task(lambda: None, task_id="t")()
    """)
    here.start()
    run = here.trigger()

    assert (run.await_end(), run.tasks["t"].try_number) == ("success", 1)
    assert "anew, as a fork of it has died" in run.log("t")


def test_callbacks_that_hang_hold_up_no_other(here):
    here.write("""
        for number in range(10):
            options = {"schedule": "@once", "start_date": datetime(2024, 1, 1)}
            with DAG(f"d{number}", on_success_callback=lambda _: hold("alarm"), **options):
                EmptyOperator(task_id="t")
    """)
    here.start()
    here.await_note("alarm", 10)
