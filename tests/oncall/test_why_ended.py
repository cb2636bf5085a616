"""Why a task was skipped or failed, and where a late start's time went."""

from datetime import UTC, datetime, timedelta

from support.waiting import wait_for

ENDINGS = """
    def skip():
        from airflow.exceptions import AirflowSkipException
        raise AirflowSkipException("a holiday")

    def empty(*names):
        return [EmptyOperator(task_id=name) for name in names]

    with DAG("d"):
        chain(BranchPythonOperator(task_id="choose", python_callable=lambda: None), *empty("road", "on", "end"))
        chain(PythonOperator(task_id="broken", python_callable=lambda: 1 / 0), *empty("next", "last"))
        PythonOperator(task_id="lazy", python_callable=skip)
        nothing = task(lambda: [], task_id="list")()
        task(lambda n: n, task_id="each").expand(n=nothing)
        nothing >> EmptyOperator(task_id="alarm", trigger_rule="one_failed")
"""  # noqa: E501


def test_each_ending_is_followed_to_the_task_that_began_it(here, why):
    here.write(ENDINGS)
    here.start()
    (run := here.trigger()).await_end()

    def ask(task_id):
        answer = why("d", run.run_id, task_id)
        return [cause for cause in answer.causes if cause != "late_start"], answer.text

    for task_id, causes, words in [
        ("end", ["trigger_rule", "branch"], "road was skipped by choose"),
        ("last", ["upstream_failed", "failed"], "ZeroDivisionError"),
        ("lazy", ["skipped_itself"], "a holiday"),
        ("each", ["nothing_to_map"], "an empty list from list"),
        ("alarm", ["trigger_rule"], "one_failed, and its upstreams are now success: list"),
        ("list", ["succeeded"], "succeeded at"),
    ]:
        found, text = ask(task_id)
        assert found == causes and words in text
    assert {"run_failed", "failed"} <= set(why("d").causes)

    here.call("tasks", "mark", "d", "lazy", run.run_id, "failed", "-y")
    assert "was marked failed by " in ask("lazy")[1]


def test_a_timeout_of_the_run_is_named_in_its_tasks(here, why):
    here.write("""
        with DAG("d", dagrun_timeout=timedelta(seconds=0.2)):
            BashOperator(task_id="t", bash_command="true", pool="missing")
    """)
    here.start()
    (run := here.trigger()).await_end()
    assert "dagrun_timeout" in why("d", run.run_id, "t")["cut_short"]["text"]
    assert "--only-failed" in why("d", run.run_id)["run_failed"]["cure"]


def test_a_late_start_is_accounted_for(here, why):
    here.write("""
        with DAG("d", schedule="@once", start_date=datetime(2024, 1, 1)):
            BashOperator(task_id="t", bash_command="true", pool="spark")
    """)
    here.start()
    (run,) = wait_for(here.runs)
    ready_at = run.await_state("t", "scheduled").ready_at
    wait_for(lambda: datetime.now(UTC) - ready_at > timedelta(seconds=1))
    here.call("pools", "set", "spark", 1)
    run.await_end()

    _, created, slot, *_ = why("d", run.run_id, "t")["late_start"]["text"].splitlines()

    assert " d " in created and "before it was created" in created
    assert " s for a slot" in slot
