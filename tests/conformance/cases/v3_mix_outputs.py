"""multiple_outputs, override and .output, between decorated tasks and classic operators."""

from datetime import datetime
from typing import TypedDict

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, XComArg, task
from journal import edges, note


class Job(TypedDict):
    name: str
    rows: int


@task
def describe(name) -> Job:
    return {"name": name, "rows": len(name)}


@task(multiple_outputs=False)
def undivided(name) -> dict:
    return describe.function(name)


@task
def show(*args, ti=None, **named):
    note(ti.task_id, args=list(args), extra=named.get("extra"))


def classic(ti):
    ti.xcom_push("side", [1, 2])
    return {"a": {"deep": True}, "b": None}


with DAG("v3_mix_outputs", start_date=datetime(2024, 1, 1)) as dag:
    first, second = describe("orders"), describe("users")
    whole = undivided.override(task_id="whole")("items")
    silent = undivided.override(task_id="silent", do_xcom_push=False)("x")
    pushed = PythonOperator(task_id="classic", python_callable=classic, multiple_outputs=True)
    echo = BashOperator(
        task_id="echo",
        bash_command=f"echo {first['name']} {second['rows']} $NAME",
        env={"NAME": second["name"]},
        output_processor=str.split,
    )
    first >> echo
    show(first["rows"], second, whole, silent, extra={"nested": [(echo.output, "{{ ds }}")]})
    show(pushed.output["a"], pushed.output["b"], XComArg(pushed, key="side"))
    show.override(task_id="missing_key")(whole["name"])
    PythonOperator(task_id="edges", python_callable=lambda: note("edges", edges=edges(dag)))
