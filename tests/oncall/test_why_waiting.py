"""Why a task is not running, each from a real blocked state."""

import os
import shlex
import signal

import pytest
from support.waiting import wait_for

HOLD = 'python_callable=lambda: hold("gate")'


def obey(home, cure):
    home.call(*shlex.split(cure.partition("tradewind ")[2]))


def test_a_full_pool_is_found_through_upstreams_with_who_holds_it(home):
    home.write(f"""
        with DAG("hog"):
            PythonOperator(task_id="big", {HOLD}, pool="spark")
        with DAG("d"):
            first = BashOperator(task_id="first", bash_command="true", pool="spark")
            first >> EmptyOperator(task_id="middle") >> EmptyOperator(task_id="last")
    """)
    home.start()
    home.call("pools", "set", "spark", 1)
    hog = home.trigger("hog")
    hog.await_state("big", "running")
    (run := home.trigger()).await_state("first", "scheduled")

    text = home.call("why", "d", run.run_id, "last").stdout

    assert "last waits for middle, under the trigger rule all_success" in text
    assert "first is ready, but cannot start" in text
    assert f"1 of 1 slots are taken. Held by hog.big ({hog.run_id}, running for " in text
    assert home.call("tasks", "failed-deps", "d", "last", run.run_id).stdout[:40] == text[:40]


def test_a_pool_that_is_missing_or_too_small_comes_with_the_command_that_mends_it(here, why):
    here.write("""
        with DAG("d"):
            BashOperator(task_id="t", bash_command="true", pool="my pool", pool_slots=3)
    """)
    here.start()
    (run := here.trigger()).await_state("t", "scheduled")
    assert why("d", run.run_id, "t")["pool_missing"]["needs_person"]
    here.call("pools", "set", "my pool", 2)

    obey(here, why("d", run.run_id)["pool_too_small"]["cure"])

    assert run.await_end() == "success"


@pytest.mark.parametrize(
    ("cause", "of_dag", "of_task"),
    [
        ("max_active_tasks", "max_active_tasks=1", ""),
        ("max_active_tis_per_dag", "", "max_active_tis_per_dag=1"),
        ("max_active_tis_per_dagrun", "", "max_active_tis_per_dagrun=1"),
        ("parallelism", "", ""),
    ],
)
def test_each_limit_is_named_once_for_all_the_tasks_that_it_holds(
    here, why, cause, of_dag, of_task
):
    here.configure("core", parallelism=1 if cause == "parallelism" else 8)
    here.write(f"""
        with DAG("d", {of_dag}):
            task({of_task})(lambda n: hold("gate")).override(task_id="t").expand(n=list(range(9)))
    """)
    here.start()
    (run := here.trigger()).await_state("t[0]", "running")

    answer = why("d", run.run_id, "t")

    assert answer.causes == ["running", "ready", cause]
    assert "Likewise t[2], t[3], t[4] and 4 more." in answer.text
    assert "Held by d.t[0]" in answer[cause]["text"]


def test_a_limit_of_nothing_needs_a_person(here, why):
    here.write('with DAG("d", max_active_tasks=0): BashOperator(task_id="t", bash_command="true")')
    here.start()
    (run := here.trigger()).await_state("t", "scheduled")

    reason = why("d", run.run_id, "t")["max_active_tasks"]

    assert reason["needs_person"]
    assert reason["cure"] == "Raise the DAG's max_active_tasks."


def test_depends_on_past_is_followed_back_to_the_failure(here, why):
    here.write("""
        with DAG("d", schedule="@daily", start_date=datetime(2024, 1, 1), end_date=datetime(2024, 1, 4), catchup=True):
            BashOperator(task_id="t", bash_command="test {{ ds }} != 2024-01-01", depends_on_past=True)
    """)  # noqa: E501
    here.start()
    first, *_, last = wait_for(lambda: len(runs := here.runs()) == 4 and runs)
    first.await_end()
    wait_for(lambda: last.record.state == "running")

    answer = why("d", last.run_id, "t")

    assert answer.causes[:2] == ["depends_on_past", "failed"]
    assert answer["failed"]["run_id"] == first.run_id
    obey(here, answer["depends_on_past"]["cure"] + " -y")
    assert last.await_end() == "success"


def test_runs_that_wait_for_each_other_are_shown_and_the_older_goes_first(here, why):
    here.write("""
        with DAG("d", max_active_runs=1):
            BashOperator(task_id="t", bash_command="test -e $TRADEWIND_HOME/mended.open", depends_on_past=True)
            PythonOperator(task_id="other", python_callable=lambda ds: ds == "2024-01-01" or hold("gate"))
    """)  # noqa: E501
    here.start()
    (first := here.trigger("d", "-l", "2024-01-01")).await_end()
    (second := here.trigger("d", "-l", "2024-01-02")).await_state("other", "running")
    here.call("tasks", "clear", "d", "--only-failed", "-y")

    assert "cycle" in why("d", first.run_id).causes

    here.open("mended")
    here.open("gate")
    assert (first.await_end(), second.await_end()) == ("success", "success")


def test_a_retry_is_told_with_its_error_and_can_be_brought_forward(here, why):
    here.write("""
        with DAG("d"):
            PythonOperator(task_id="t", python_callable=lambda ti: 1 / (ti.try_number - 1), retries=1, retry_delay=7200)
    """)  # noqa: E501
    here.start()
    (run := here.trigger()).await_state("t", "up_for_retry")
    reason = why("d", run.run_id, "t")["retry_delay"]
    assert "ZeroDivisionError" in reason["text"] and (
        ", in 1 h 59" in reason["text"] or ", in 2 h" in reason["text"]
    )

    obey(here, reason["cure"])

    assert run.await_end() == "success"


def test_what_each_kind_of_wait_is_for(here, why):
    here.write("""
        with DAG("d"):
            FileSensor(task_id="file", filepath="/nowhere/landing.csv")
            ExternalTaskSensor(task_id="other", external_dag_id="upstream")
            PythonSensor(task_id="poke", python_callable=lambda: print("no rows yet"), mode="reschedule")
            ApprovalOperator(task_id="ask", subject="Pay out?")
    """)  # noqa: E501
    here.start()
    run = here.trigger("d", "-l", "2024-01-01")
    for name in "file", "other", "ask":
        run.await_state(name, "deferred")
    run.await_state("poke", "up_for_reschedule")

    answer = why("d", run.run_id)

    assert sorted(answer.causes[1:5]) == ["prompt", "sensor", "sensor", "sensor"]
    for expected in "/nowhere/landing.csv", "tradewind why upstream", "no rows yet", "Pay out?":
        assert expected in answer.text


def test_a_run_that_a_pause_holds_says_so_and_a_drain_lets_it_finish(here, why):
    here.write(f"""
        with DAG("d"):
            PythonOperator(task_id="a", {HOLD}) >> BashOperator(task_id="b", bash_command="true")
    """)
    here.start()
    (run := here.trigger()).await_state("a", "running")
    assert "--drain" in here.call("dags", "pause", "d").stderr
    here.open("gate")
    run.await_state("b", "scheduled")
    later = here.trigger()
    for held in run, later:
        assert "It was paused by " in why("d", held.run_id)["paused"]["text"]

    here.call("dags", "pause", "d", "--drain")

    assert (run.await_end(), later.record.state) == ("success", "queued")


def test_a_missing_worker_and_a_missing_triggerer(here, why):
    here.write("""
        with DAG("d"):
            FileSensor(task_id="file", filepath="/nowhere")
        with DAG("e"):
            BashOperator(task_id="t", bash_command="true")
    """)
    scheduler = here.start("scheduler")
    (run := here.trigger()).await_state("file", "deferred")
    assert "no_triggerer" in why("d", run.run_id, "file").causes

    os.kill(scheduler.process.pid, signal.SIGSTOP)  # or it would start another
    os.kill(
        next(s["pid"] for s in here.health()["services"] if s["name"] == "worker"), signal.SIGKILL
    )
    (run := here.trigger("e")).await_state("t", "queued")

    assert "queue 'default'" in why("e", run.run_id, "t")["no_worker"]["text"]
