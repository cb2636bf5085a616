from datetime import time, timedelta

import pendulum
import pytest
import time_machine
from sdk.bench import DATE, a_run

from tradewind import DAG, TaskGroup, task
from tradewind.model.states import RunType
from tradewind.operators import (
    DateTimeSensor,
    EmptyOperator,
    LatestOnlyOperator,
    ShortCircuitOperator,
    TimeDeltaSensor,
    TimeSensor,
)


def step(task_id):
    return EmptyOperator(task_id=task_id)


def branching(choice):
    with DAG("d") as dag:
        with TaskGroup("group") as group:
            step("inner")
        first, second, join = step("first"), step("second"), step("join")
        task.branch(lambda: choice, task_id="t")() >> [first, second, join, group]
        first >> join
    return dag


@pytest.mark.parametrize(
    ("choice", "skips"),
    [
        ("first", ("group.inner", "second")),
        (["second", "group"], ("first", "join")),
        (None, ("first", "group.inner", "join", "second")),
    ],
)
def test_a_branch_skips_what_is_neither_chosen_nor_below_the_choice(bench, choice, skips):
    assert bench.run(branching(choice), "t").skips == skips


def test_a_branch_to_an_unknown_task_fails_with_a_suggestion(bench):
    assert "Did you mean 'first'?" in bench.run(branching("frist"), "t").error


@pytest.mark.parametrize(
    ("condition", "everything", "skips"), [(0, True, ("a", "b")), (0, False, ("a",)), (1, True, ())]
)
def test_a_short_circuit_spares_teardowns(bench, condition, everything, skips):
    with DAG("d") as dag:
        gate = ShortCircuitOperator(
            task_id="t",
            python_callable=lambda: condition,
            ignore_downstream_trigger_rules=everything,
        )
        gate >> step("a") >> step("b") >> step("drop").as_teardown()
    assert bench.run(dag, "t").skips == skips


@pytest.mark.parametrize(("day", "outcome"), [("2024-03-05", "success"), ("1999-01-01", "skipped")])
def test_run_if_skips_a_task_whose_condition_is_false(bench, day, outcome):
    with DAG("d") as dag:
        task.run_if(lambda context: context["ds"] == day)(task(print))()
    assert bench.run(dag, "print").outcome == outcome


@pytest.mark.parametrize(
    ("hours_later", "run_type", "skips"),
    [(1, RunType.SCHEDULED, ()), (25, RunType.SCHEDULED, ("a",)), (25, RunType.MANUAL, ())],
)
def test_latest_only_skips_once_a_later_run_is_due(bench, hours_later, run_type, skips):
    with DAG("d", schedule="@daily") as dag:
        LatestOnlyOperator(task_id="t") >> step("a")
    with time_machine.travel(DATE + timedelta(hours=hours_later)):
        assert bench.run(dag, "t", run=a_run(run_type=run_type)).skips == skips


@pytest.mark.parametrize(("rules", "skips"), [(2, ("a",)), (3, ())])
def test_latest_only_takes_a_test_for_a_triggered_run_only_on_rule_set_3(bench, rules, skips):
    with DAG("d", schedule="@daily", airflow_rules=rules) as dag:
        LatestOnlyOperator(task_id="t") >> step("a")
    assert bench.run(dag, "t", run=a_run(run_type=RunType.MANUAL), is_trial=True).skips == skips


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (DateTimeSensor, {"target_time": "{{ ds }}T03:00:00Z"}),
        (TimeDeltaSensor, {"delta": timedelta(hours=3)}),
        (TimeSensor, {"target_time": time(4)}),
    ],
)
def test_a_time_sensor_defers_until_its_moment(bench, kind, options):
    with DAG("d", start_date=pendulum.datetime(2024, 1, 1, tz="Europe/Paris")) as dag:
        kind(task_id="t", deferrable=True, **options)
    with time_machine.travel(DATE + timedelta(hours=3, seconds=-1), tick=False) as clock:
        deferred = bench.conclude(dag, "t").result
        assert deferred.report.outcome == "deferred"
        clock.shift(1)
        assert (
            bench.run(dag, "t", handoff=bench.wait(dag, "t", deferred.handoff)).outcome == "success"
        )
