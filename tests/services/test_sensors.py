"""The built-in sensors, and the operators that wait for other DAGs and for people."""

import getpass
import json

from support.waiting import wait_for


def test_sensors_in_poke_mode_leave_the_only_slot_free(home):
    home.configure("core", parallelism=1)
    home.write("""
        from probe import HOME
        flag = HOME / "landing" / "day.csv"
        usual = {"poke_interval": 0.2, "on_execute_callback": lambda c: note(c["ti"].task_id)}
        with DAG("d", default_args=usual):
            FileSensor(task_id="file", filepath=f"{HOME}/landing/*.csv")
            BashSensor(task_id="bash", bash_command=f"test -e {flag}")
            PythonSensor(task_id="python", python_callable=lambda: flag.exists())
            ExternalTaskSensor(task_id="external", external_dag_id="up", external_task_id="t")
            DateTimeSensor(task_id="time", target_time=datetime.now(UTC) + timedelta(seconds=3))
        with DAG("up"):
            BashOperator(task_id="t", bash_command=f"mkdir {flag.parent}; touch {flag}")
    """)
    home.start()
    run = home.trigger("d", "-l", "2024-03-05")
    wait_for(lambda: len(home.notes()) == 5)
    run.await_state("file", "deferred"), run.await_state("external", "deferred")
    wait_for(lambda: run.tasks["python"].reschedules > 1)
    home.trigger("up", "-l", "2024-03-05")

    assert run.await_end() == "success"
    assert sorted(home.story()) == ["bash", "external", "file", "python", "time"]
    assert {task.try_number for task in run.tasks.values()} == {1}
    assert sum(attempt.task_id == "file" for attempt in run.attempts()) == 2


def test_a_sensor_that_holds_no_slot_still_times_out(sqlite_home):
    home = sqlite_home
    home.write("""
        with DAG("d", default_args={"poke_interval": 0.2, "timeout": 0.5}):
            FileSensor(task_id="hard", filepath="/no/such", retries=2)
            FileSensor(task_id="soft", filepath="/no/such", soft_fail=True, mode="reschedule")
            FileSensor(task_id="deferred", filepath="/no/such", deferrable=True)
            WaitSensor(task_id="wait", time_to_wait=60)
            limit = {"timeout": 600, "execution_timeout": timedelta(seconds=1), "soft_fail": True}
            FileSensor(task_id="limited", filepath="/no/such", **limit)
    """)
    home.start()
    run = home.trigger()
    assert run.await_end() == "failed"
    assert {name: (task.error or task.state).split(":")[0] for name, task in run.tasks.items()} == {
        "hard": "AirflowSensorTimeout",
        "soft": "skipped",
        "deferred": "AirflowSensorTimeout",
        "wait": "AirflowSensorTimeout",
        "limited": "AirflowTaskTimeout",
    }
    assert run.tasks["hard"].try_number == 1


def test_an_external_sensor_follows_groups_mapped_tasks_and_failures(home):
    home.write("""
        with DAG("up"):
            with TaskGroup("g"):
                task(lambda n: hold("mapped"), task_id="each").expand(n=[1, 2])
            BashOperator(task_id="breaks", bash_command="false")
        usual = {"poke_interval": 0.1, "external_dag_id": "up"}
        with DAG("d", default_args=usual | {"execution_delta": timedelta(days=1)}):
            ExternalTaskSensor(task_id="group", external_task_group_id="g")
            ExternalTaskSensor(task_id="deferred", external_task_id="g.each", deferrable=True)
            ExternalTaskSensor(task_id="run", failed_states=["failed"])
            ExternalTaskSensor(task_id="skips", external_task_id="breaks", skipped_states="failed")
            ExternalTaskSensor(task_id="typo", external_task_id="braeks", check_existence=True)
            ExternalTaskSensor(
                task_id="by_function",
                allowed_states=["failed"],
                execution_delta=None,
                execution_date_fn=lambda date, ds: [date - timedelta(days=1)],
            )
    """)
    home.start()
    run = home.trigger("d", "-l", "2024-03-05")
    run.await_state("run", "deferred")
    assert "give execution_delta" in run.log("run")
    home.trigger("up", "-l", "2024-03-04")
    run.await_state("skips", "skipped")
    assert run.states["group"] == "deferred"
    home.open("mapped")

    run.await_end()
    assert "Did you mean 'breaks'?" in run.tasks["typo"].error
    assert run.tasks["run"].error.startswith("ExternalDagFailedError")
    assert {run.states[name] for name in ("group", "deferred", "by_function")} == {"success"}


CHILD = """
        with DAG("child", params={"fail": Param(False, type="boolean")}):
            @task
            def work(params, ds=None):
                note("child", ds=ds, params=params)
                assert not params["fail"]
            work()
"""


def test_a_task_starts_another_dag_and_waits_for_it_without_a_slot(home):
    home.configure("core", parallelism=1)
    home.write(
        CHILD
        + """
        usual = {"trigger_dag_id": "child", "wait_for_completion": True, "poke_interval": 0.1}
        with DAG("d", default_args=usual):
            same = {"logical_date": "{{ ds }}", "trigger_run_id": "for_{{ ds }}"}
            chain(
                TriggerDagRunOperator(task_id="first", conf={"n": "{{ ds }}"}, **same),
                TriggerDagRunOperator(task_id="again", reset_dag_run=True, deferrable=True, **same),
                [
                    TriggerDagRunOperator(task_id="clash", **same),
                    TriggerDagRunOperator(task_id="skip", skip_when_already_exists=True, **same),
                    TriggerDagRunOperator(task_id="fails", conf='{"fail": true}'),
                    TriggerDagRunOperator(task_id="bad_conf", conf={"fail": "no"}),
                    TriggerDagRunOperator(task_id="no_dag", trigger_dag_id="nobody"),
                ],
            )
    """
    )
    home.start()
    run = home.trigger("d", "-l", "2024-03-05")
    run.await_end()

    errors = {name: task.error or task.state for name, task in run.tasks.items()}
    assert (errors["first"], errors["again"], errors["skip"]) == ("success", "success", "skipped")
    assert "reset_dag_run=True" in errors["clash"]
    assert "one of failed_states" in errors["fails"]
    assert "not of type 'boolean'" in errors["bad_conf"]
    assert "There is no DAG 'nobody'" in errors["no_dag"]
    first, again, _ = home.notes("child")
    assert first["params"] == again["params"] == {"fail": False, "n": "2024-03-05"}
    assert home.runs("child")[0].run_id == "for_2024-03-05"
    assert home.runs("child")[0].tasks["work"].try_number == 2


def test_a_test_run_queues_the_other_dags_run_for_the_next_scheduler(sqlite_home):
    home = sqlite_home
    home.write(
        CHILD
        + """        with DAG("d"): TriggerDagRunOperator(task_id="t", trigger_dag_id="child")"""
    )
    assert "No scheduler is running" in home.call("dags", "test", "d").stderr
    assert [run.record.state for run in home.runs("child")] == ["queued"]


def test_a_person_answers_from_the_command_line(home):
    home.write("""
        with DAG("d"):
            form = {"params": {"limit": Param(5, type="integer")}, "options": ["A", "B"]}
            @task
            def use(answer):
                note("answer", answer=answer | {"responded_at": None})
            use(HITLOperator(task_id="ask", subject="For {{ run_id }}?", **form).output)
            go = EmptyOperator(task_id="go")
            patient = {"execution_timeout": 1, "response_timeout": timedelta(hours=1)}
            ApprovalOperator(task_id="approve", subject="?", **patient) >> go
            soon = {"subject": "?", "response_timeout": timedelta(seconds=0.1)}
            branch = HITLBranchOperator(task_id="branch", options=["x", "y"], defaults="y", **soon)
            branch >> [EmptyOperator(task_id="x"), EmptyOperator(task_id="y")]
            HITLOperator(task_id="unanswered", options=["A"], **soon)
            boss = {"id": "0", "name": "cfo"}
            HITLEntryOperator(task_id="boss", subject="?", assigned_users=boss)
    """)
    home.start()
    run = home.trigger()
    assert "Nobody answered" in run.await_state("unanswered", "failed").error
    run.await_state("x", "skipped")
    for name in ("ask", "approve", "boss"):
        run.await_state(name, "deferred")
    listed = {row["task_id"]: row for row in home.rows("prompts", "list")}
    assert listed.keys() == {"ask", "approve", "boss"}
    assert listed["ask"]["subject"] == f"For {run.run_id}?"

    def answer(task_id, *options):
        return "prompts", "answer", "d", task_id, run.run_id, *options

    assert "Choose from 'A', 'B'" in home.refusal(*answer("ask", "-c", "C"))
    assert "not of type" in home.refusal(*answer("ask", "-c", "A", "--params", '{"limit": "x"}'))
    assert "Only cfo" in home.refusal(*answer("boss"))
    home.call(*answer("ask", "-c", " b", "--params", json.dumps({"limit": 9})))
    assert "not waiting" in home.refusal(*answer("ask", "-c", "A"))
    assert "Give --choose" in home.refusal(*answer("approve"))
    home.call(*answer("approve", "-c", "Reject"))

    run.await_state("go", "skipped")
    given = home.await_note("answer")["answer"]
    assert (given["chosen_options"], given["params_input"]) == (["B"], {"limit": 9})
    assert given["responded_by_user"]["name"] == getpass.getuser()


def test_on_rule_set_2_the_timeout_of_a_rescheduling_sensor_runs_on_through_retries(home):
    home.write("""
        class Flaky(BaseSensorOperator):
            def poke(self, context):
                if context["ti"].try_number == 1:
                    raise ConnectionError
                note(context["dag"].dag_id)
                return False

        for rules in (2, 3):
            with DAG(f"d{rules}", schedule=None, airflow_rules=rules):
                retries = {"retries": 1, "retry_delay": 2}
                Flaky(task_id="t", mode="reschedule", poke_interval=1, timeout=1.9, **retries)
    """)
    home.start()
    runs = [home.trigger(dag_id) for dag_id in ("d2", "d3")]
    assert [run.await_end() for run in runs] == ["failed"] * 2
    assert 1 == len(home.notes("d2")) < len(home.notes("d3"))
