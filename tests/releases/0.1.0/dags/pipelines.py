"""A run that has ended, and one that is caught with a task at each stage."""

from datetime import timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.hitl import ApprovalOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import DAG, Asset, BaseHook, Variable, task
from probe import hold
from samples import VALUES

FOR_EVER = timedelta(days=36500)

with DAG("finished", params={"region": "emea"}, tags=["recorded"]):

    @task(outlets=[Asset("trades", extra={"desk": "fx"})])
    def produce(ti, task_state_store):
        print("Produced the samples.")
        ti.xcom_push("samples", VALUES)
        task_state_store.set("cursor", {"page": 2})
        return [1, 2]

    @task
    def multiply(x, y):
        return x * y

    products = multiply.expand(x=produce(), y=[10])
    products >> BashOperator(
        task_id="show", bash_command="echo {{ dag_run.conf }} {{ ti.xcom_pull('multiply') | list }}"
    )

with DAG("awaited"):
    EmptyOperator(task_id="t")

with DAG("unfinished"):

    @task(pool="held")
    def reported():
        return "by the inbox"

    @task
    def spooled():
        print("Not shipped yet.")
        hold("spooled")
        return "by the spool"

    @task(sla=FOR_EVER)
    def verify(results, ti):
        assert results == ["by the inbox", "by the spool"]
        found = ti.xcom_pull("produce", dag_id="finished", key="samples", run_id="first")
        assert [(type(each), each) for each in found] == [(type(each), each) for each in VALUES]
        assert Variable.get("region") == "emea"
        assert BaseHook.get_connection("ledger").password == "throwaway"

    awaiting = {"external_dag_id": "awaited", "timeout": FOR_EVER, "poke_interval": 1}
    [
        ExternalTaskSensor(task_id="deferred", deferrable=True, **awaiting),
        ExternalTaskSensor(task_id="paused", **awaiting),
        ApprovalOperator(task_id="asking", subject="Go on?", sla=timedelta(milliseconds=1)),
    ] >> verify([reported(), spooled()])
