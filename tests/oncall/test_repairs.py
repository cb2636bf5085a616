"""Clearing, marking, running and deleting, as a person does it."""

import subprocess

import pytest
from support.waiting import is_alive, wait_for

CHAIN = """
    def work(ti, ds):
        note(f"{ti.task_id} {ds}")
        print("this is try", ti.try_number)
        assert ti.task_id != "b" or os.path.exists(os.environ["TRADEWIND_HOME"] + "/mended.open")

    with DAG("d"):
        chain(*[PythonOperator(task_id=name, python_callable=work) for name in "abc"])
"""


def ended(home, *days, dag_id="d"):
    runs = [home.trigger(dag_id, "-l", f"2024-01-0{day}") for day in days]
    for run in runs:
        run.await_end()
    return runs


def touched(home, *arguments):
    rows = home.rows(*arguments, "--dry-run")
    return [f"{row['task_id']}[{row['map_index']}]".removesuffix("[None]") for row in rows]


def test_a_range_of_failed_tasks_is_cleared_and_their_earlier_logs_stay(home):
    home.write(CHAIN)
    home.start()
    runs = ended(home, 1, 2, 3)
    home.open("mended")

    rows = home.rows("tasks", "clear", "d", "-s", "2024-01-02", "--only-failed", "-y")

    assert [(row["task_id"], row["state"]) for row in rows] == [
        ("b", "failed"),
        ("c", "upstream_failed"),
    ] * 2
    assert [run.await_end() for run in runs] == ["failed", "success", "success"]
    assert home.story().count("a 2024-01-02") == 1
    assert "this is try 1" in runs[1].log("b", "--try-number", 1)
    assert "this is try 2" in runs[1].log("b")
    latest = home.rows("audit", "list", "d")[0]
    assert (latest["action"], latest["run_id"]) == ("clear_tasks", runs[2].run_id)
    assert latest["details"] == "all tasks, if failed" and latest["author"]


def test_the_preview_shows_what_is_meant_and_nothing_changes_without_a_yes(here):
    here.write("""
        with DAG("d"):
            up, down = EmptyOperator(task_id="up"), EmptyOperator(task_id="down")
            a, b, c = (EmptyOperator(task_id=name) for name in "abc")
            up >> a >> b >> c >> down.as_teardown(setups=up)

            @task_group
            def g(n):
                task(lambda n: n, task_id="x")(n) >> EmptyOperator(task_id="y")
            g.expand(n=[1, 2])
    """)
    here.start()
    (run,) = ended(here, 1)
    clear = "tasks", "clear", "d"

    assert touched(here, *clear, "-t", "^b$") == ["up", "down", "b"]
    assert touched(here, *clear, "-t", "^b$", "-u") == ["up", "down", "a", "b"]
    assert touched(here, *clear, "-t", "^b$", "-d") == ["up", "down", "b", "c"]
    assert touched(here, *clear, "-t", "x", "--map-index", 1, "-d") == ["g.x[1]", "g.y[1]"]
    assert "No task of DAG 'd' matches" in here.refusal(*clear, "-t", "nonesuch")
    refusing = here.spawn(*clear, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert "Nothing was changed" in refusing.communicate()[1] and refusing.returncode == 1
    assert {task.try_number for task in run.tasks.values()} == {1} and run.record.end_date


def test_a_clear_crosses_markers_in_both_directions_without_going_in_circles(here):
    here.write("""
        with DAG("d"):
            marker = ExternalTaskMarker(task_id="marker", external_dag_id="child", external_task_id="wait", logical_date="{{ macros.ds_add(ds, 1) }}")
            EmptyOperator(task_id="load") >> marker
        with DAG("child"):
            back = ExternalTaskMarker(task_id="back", external_dag_id="d", external_task_id="marker", logical_date="{{ macros.ds_add(ds, -1) }}")
            EmptyOperator(task_id="apart") >> EmptyOperator(task_id="wait") >> back
    """)  # noqa: E501
    here.start()
    ended(here, 1)
    same_day, next_day = ended(here, 1, 2, dag_id="child")
    clear = "tasks", "clear", "d", "-t", "load", "-d"
    assert touched(here, *clear, "--no-markers") == ["marker", "load"]

    here.call(*clear, "-y")

    next_day.await_end()
    assert {name: t.try_number for name, t in next_day.tasks.items()} == {
        "apart": 1,
        "wait": 2,
        "back": 2,
    }
    assert same_day.tasks["wait"].try_number == 1


def test_a_failed_task_that_is_marked_a_success_lets_its_run_go_on(here):
    here.write(CHAIN)
    here.start()
    (run,) = ended(here, 1)

    rows = here.rows("tasks", "mark", "d", "b", "2024-01-01", "SUCCESS", "-y")

    assert [(row["task_id"], row["effect"]) for row in rows] == [
        ("b", "marked success"),
        ("c", "cleared"),
    ]
    assert run.await_end() == "success"
    assert here.story() == ["a 2024-01-01", "b 2024-01-01", "c 2024-01-01"]


@pytest.mark.parametrize("state", ["success", "failed"])
def test_a_run_that_is_marked_stops_its_tasks(here, state):
    here.write("""
        with DAG("d"):
            PythonOperator(task_id="t", python_callable=lambda: hold("gate")) >> EmptyOperator(task_id="u")
    """)  # noqa: E501
    here.start()
    run = here.trigger()
    pid = here.await_note("gate")["pid"]
    run.await_state("t", "running")

    here.call("dags", "mark", "d", run.run_id, state, "-y")

    assert (run.await_end(), run.states["t"], is_alive(pid)) == (state, state, False)


def test_a_repair_needs_no_scheduler(here):
    here.write(CHAIN)
    run = here.trigger()
    here.call("dags", "mark", "d", run.run_id, "success", "-y")
    assert run.record.state == "success"
    assert "No scheduler" in here.call("tasks", "clear", "d", "-y").stderr
    assert run.record.state == "queued"


def test_one_task_is_run_in_a_paused_dag_once_its_checks_are_waived(here):
    here.write(CHAIN)
    here.start()
    (run,) = ended(here, 1)
    here.call("dags", "pause", "d")
    command = "tasks", "run", "d"

    assert "add --force" in here.refusal(*command, "a", run.run_id)
    assert "failed: b" in here.refusal(*command, "c", run.run_id)
    assert "this is try 1" in here.call(*command, "c", run.run_id, "-i").stdout
    assert "AssertionError" in here.call(*command, "b", run.run_id, status=1).stderr
    assert run.states == {"a": "success", "b": "failed", "c": "success"}


def test_a_task_that_the_dag_has_gained_is_shown_before_it_runs(here):
    here.write('with DAG("d"):\n    EmptyOperator(task_id="old")')
    here.start()
    ended(here, 1)
    here.write('with DAG("d"):\n    EmptyOperator(task_id="old"), EmptyOperator(task_id="new")')
    wait_for(lambda: "new" in here.call("tasks", "list", "d").stdout)
    rows = here.rows("tasks", "clear", "d", "-t", "old", "-n")
    assert rows[1]["effect"] == "new in the DAG, so it runs too"


def test_a_dag_is_deleted_only_when_it_runs_nothing_and_the_audit_log_remembers(home):
    home.write("""
        with DAG("d"):
            task(lambda: hold("gate") or 1, task_id="t")()
    """)
    home.start()
    (run := home.trigger()).await_state("t", "running")
    assert "dags mark d" in home.refusal("dags", "delete", "d", "-y")
    home.open("gate")
    run.await_end()
    home.call("dags", "backfill", "d", "-s", "2024-01-01")

    assert "deletes 2 runs" in home.call("dags", "delete", "d", "-y").stderr

    for table in "run", "task", "xcom", "backfill", "backfill_date":
        assert home.sql(f"SELECT * FROM tw_{table}") == []
    assert home.rows("dags", "list")[0]["is_paused"] == "True"
    assert home.rows("audit", "list", "d")[0]["action"] == "delete_dag"


def test_the_audit_log_has_refusals_and_no_values(here):
    here.write(CHAIN)
    here.call("variables", "set", "token", "made-up-secret")
    here.trigger("d", "-r", "twice", "-c", '{"key": "made-up-secret"}')
    here.refusal("dags", "trigger", "d", "-r", "twice")

    rows = here.rows("audit", "list")

    assert [row["action"] for row in rows] == ["trigger_run", "trigger_run", "set_variable"]
    assert [bool(row["refusal"]) for row in rows] == [True, False, False]
    assert "made-up-secret" not in str(rows)
    assert [here.rows("audit", "list", "--limit", n) for n in (0, 1)] == [rows, rows[:1]]


def test_the_commands_of_1_10_repair_too(here):
    here.write(
        CHAIN.replace('DAG("d")', 'DAG("d", schedule="@daily", is_paused_upon_creation=True)')
    )
    here.start()
    here.call("backfill", "d", "-t", "a", "-s", "2024-01-01", "-e", "2024-01-01", "-m")
    here.call("run", "-f", "d", "a", "2024-01-01")
    assert here.story() == ["a 2024-01-01"]

    here.call("clear", "-c", "d", "-t", "a")

    assert "paused" in here.call("task_failed_deps", "d", "a", "2024-01-01").stdout
    here.call("delete_dag", "d", "-y")
    assert here.runs() == []


def test_a_day_stands_for_its_one_run_on_the_dags_own_clock(here):
    here.write("""
        import pendulum
        with DAG("d", start_date=pendulum.datetime(2020, 1, 1, tz="America/New_York")):
            EmptyOperator(task_id="t")
    """)
    evening = here.trigger("d", "-l", "2024-01-02T03:00Z")
    assert (
        here.rows("tasks", "clear", "d", "--run", "2024-01-01", "-n")[0]["run_id"] == evening.run_id
    )
    assert (
        "leaves out 2024-01-02T03:00"
        in here.call("tasks", "clear", "d", "-e", "2024-01-02", "-n").stderr
    )
    assert "Swap them" in here.refusal(
        "tasks", "clear", "d", "-s", "2024-02-01", "-e", "2024-01-01"
    )

    here.trigger("d", "-l", "2024-01-01T15:00Z")
    assert "2 runs for that day" in here.refusal("tasks", "clear", "d", "--run", "2024-01-01")


def test_a_run_that_is_marked_a_success_still_tears_down(here):
    here.write("""
        with DAG("d"):
            up = EmptyOperator(task_id="up")
            down = PythonOperator(task_id="down", python_callable=lambda: note("down"))
            up >> PythonOperator(task_id="t", python_callable=lambda: hold("gate")) >> down.as_teardown(setups=up)
    """)  # noqa: E501
    here.start()
    (run := here.trigger()).await_state("t", "running")

    here.call("dags", "mark", "d", run.run_id, "success", "-y")

    assert run.await_end() == "success" and here.notes("down")


def test_repairs_that_leave_a_mapped_task_behind_say_so(here):
    here.write("""
        with DAG("d"):
            task(lambda n: n, task_id="each").expand(n=task(lambda: [1], task_id="list")())
    """)
    run = here.trigger()
    assert "add --downstream" in here.call("tasks", "clear", "d", "-t", "list", "-n").stderr
    assert "no items" in here.call("tasks", "mark", "d", "list", run.run_id, "success", "-n").stderr
    alone = "dags", "backfill", "d", "-s", "2024-01-01", "-t", "each", "-i", "-n"
    assert "a new run skips it" in here.call(*alone).stderr
