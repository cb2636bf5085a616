"""`task_isolation = reuse`: one process for many attempts, with every guard still in place."""

import subprocess
import sys

import pytest
from support.waiting import is_alive, wait_for


@pytest.fixture
def home(sqlite_home):
    return sqlite_home


def pids_of(home):
    return {note["what"]: note["pid"] for note in home.notes()}


def test_tasks_share_a_process_but_not_its_environment_its_folder_or_their_logs(home):
    home.configure("core", task_isolation="reuse")
    home.write("""
        from tradewind.sdk.masking import mask_secret

        @task
        def first():
            mask_secret("correct-horse")
            note("first", folder=os.getcwd())
            os.environ["LEFT"] = "behind"
            os.chdir("/dev")
            print("no line end", end="")

        @task
        def second():
            print("it is correct-horse")
            seen = [os.environ.get("LEFT"), os.environ["AIRFLOW_CTX_TASK_ID"]]
            note("second", folder=os.getcwd(), seen=seen)

        with DAG("d"):
            first() >> second()

        with DAG("apart", task_isolation="process"):
            task(lambda: note("a"), task_id="a")() >> task(lambda: note("b"), task_id="b")()
    """)
    home.start()
    run = home.trigger()

    assert (run.await_end(), home.trigger("apart").await_end()) == ("success", "success")
    first, second, a, b = home.notes()
    assert first["pid"] == second["pid"]
    assert len({first["pid"], a["pid"], b["pid"]}) == 3
    assert (second["folder"], second["seen"]) == (first["folder"], [None, "second"])
    assert (run.log("first").strip(), run.log("second").strip()) == ("no line end", "it is ***")
    wait_for(lambda: not is_alive(first["pid"]))


def test_a_timeout_a_crash_or_a_failure_ends_the_process_and_only_its_own_task(home):
    home.write("""
        import ctypes

        def step(name, action, **options):
            def call():
                note(name)
                action()
            return PythonOperator(
                task_id=name, python_callable=call, trigger_rule="all_done", **options
            )

        def ignore_signals():
            signal.signal(signal.SIGUSR2, signal.SIG_IGN)

        with DAG("d", task_isolation="reuse"):
            chain(
                step("deafens", ignore_signals),
                step("hangs", lambda: time.sleep(600), execution_timeout=timedelta(seconds=0.3)),
                step("calm", int),
                step("crashes", lambda: ctypes.string_at(0)),
                step("raises", lambda: 1 / 0),
                step("last", int),
            )
    """)
    home.start()
    run = home.trigger()
    run.await_end()

    errors = {name: task.error for name, task in run.tasks.items() if task.state != "success"}
    assert errors.keys() == {"hangs", "crashes", "raises"}
    assert errors["hangs"].startswith("AirflowTaskTimeout")
    assert "signal 11" in errors["crashes"]
    pids = pids_of(home)
    assert (pids["deafens"], pids["calm"]) == (pids["hangs"], pids["crashes"])
    assert len(set(pids.values())) == 4


def test_a_task_that_leaves_something_behind_ends_its_process_and_is_told_why(home):
    home.write("""
        import atexit, threading

        class Query:
            template_fields = ("text",)
            text = "{{ task.task_id }}"

        query = Query()
        ACTIONS = {
            "thread": lambda: threading.Thread(target=time.sleep, args=[9], daemon=True).start(),
            "process": lambda: os.system("sleep 1 &"),
            "output": lambda: os.dup2(os.open(os.devnull, os.O_WRONLY), 1),
            "atexit": lambda: atexit.register(print, "at the end"),
        }

        def act(ti, query=None):
            note(ti.task_id, text=query and query.text)
            ACTIONS.get(ti.task_id, int)()

        with DAG("d", task_isolation="reuse"):
            chain(
                *(PythonOperator(task_id=name, python_callable=act) for name in ACTIONS),
                *(
                    PythonOperator(task_id=name, python_callable=act, op_kwargs={"query": query})
                    for name in ("nested", "again")
                ),
            )
    """)
    home.start()
    run = home.trigger()

    assert run.await_end() == "success"
    assert len(set(pids_of(home).values())) == 6
    assert home.notes("again")[0]["text"] == "again"
    for name, why in {
        "thread": "has left a thread running",
        "process": "has left a process running",
        "output": "has redirected its output",
        "atexit": "has registered an atexit handler",
        "nested": "has rendered the text of a Query in place",
    }.items():
        assert f"Its process is not used again, as it {why}." in run.log(name)
    assert "at the end" in run.log("atexit")


def test_a_killed_worker_fails_the_running_task_and_not_the_one_before_it(home):
    home.write("""
        with DAG("d", task_isolation="reuse"):
            first = task(lambda: note("first"), task_id="first")()
            first >> task(lambda: hold("second"), task_id="second")()
    """)
    standalone = home.start()
    run = home.trigger()
    pid = home.await_note("second")["pid"]

    standalone.kill("worker")

    run.await_end()
    assert run.states == {"first": "success", "second": "failed"}
    assert pids_of(home)["first"] == pid
    assert not is_alive(pid)


def test_a_wrong_value_is_refused_by_name():
    from tradewind import DAG

    assert DAG("d", task_isolation=" Reuse").task_isolation == "reuse"
    with pytest.raises(ValueError, match="of DAG 'd' must be process or reuse, not 'thread'"):
        DAG("d", task_isolation="thread")


def test_a_callback_that_renders_the_dags_own_task_ends_its_process(home):
    home.write("""
        def render(context):
            context["ti"].render_templates()
            note("rendered")

        with DAG("d", task_isolation="reuse", on_success_callback=render):
            task(lambda text: note(text), task_id="t")("{{ run_id }}")
    """)
    home.start()

    home.trigger("d", "--run-id", "one")
    home.await_note("rendered")
    home.trigger("d", "--run-id", "two")
    home.await_note("rendered", 2)

    assert home.story() == ["one", "rendered", "two", "rendered"]


def test_a_working_folder_that_is_gone_fails_no_task(tmp_path):
    program = "import os; from tradewind.worker.reuse import Slate; os.rmdir(os.getcwd())\n"
    program += "slate = Slate(); print(slate.wipe()); os.chdir('/'); print(slate.wipe())"
    (folder := tmp_path / "gone").mkdir()

    said = subprocess.check_output([sys.executable, "-c", program], cwd=folder, text=True)

    assert said.split() == ["True", "False"]
