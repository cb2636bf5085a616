"""Operators that a task creates and executes itself, and that belong to no DAG."""

import pytest
from sdk.bench import a_run

from tradewind import DAG, task
from tradewind.operators import ShortCircuitOperator, TriggerDagRunOperator
from tradewind.sdk import orders
from tradewind.sdk.execution.dag_run import DagRun


@pytest.mark.parametrize(("rules", "pushes_the_date"), [(2, True), (3, False)])
def test_a_task_can_trigger_a_run(bench, monkeypatch, rules, pushes_the_date):
    monkeypatch.setattr(orders, "trigger_run", lambda dag_id, **_: DagRun(a_run(dag_id)))

    @task
    def fan_out(**context):
        TriggerDagRunOperator(task_id="inner", trigger_dag_id="other").execute(context)
        return context["ti"].xcom_pull("fan_out", key="trigger_run_id")

    with DAG("d", airflow_rules=rules) as dag:
        fan_out()
    assert bench.value(dag, "fan_out") == "run"
    assert (("fan_out", -1, "trigger_execution_date_iso") in bench.xcoms) is pushes_the_date


def test_a_short_circuit_gives_its_condition(bench):
    @task
    def check(**context):
        return [ShortCircuitOperator(task_id="inner", python_callable=bool).execute(context)]

    with DAG("d", airflow_rules=2) as dag:
        check()
    assert bench.value(dag, "check") == [False]
