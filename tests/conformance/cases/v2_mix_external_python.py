"""Functions in another interpreter: what they get, what they give, and how they end."""

# check: env INHERITED=from outside
import sys
from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow.operators.empty import EmptyOperator
from airflow.operators.python import BranchExternalPythonOperator, ExternalPythonOperator
from journal import note

LIMIT = 5


def inspect_call(a, b, ds, yesterday_ds, templates_dict=None):
    import os

    return {
        "arguments": [a, b, ds, yesterday_ds],
        "strings": virtualenv_string_args,  # noqa: F821
        "env": [os.environ.get(name) for name in ("INHERITED", "GIVEN")],
        "templates": templates_dict,
    }


def choose(wanted):
    return wanted


@task.external_python(sys.executable, skip_on_exit_code=[3, 4])
def leave(code):
    import sys

    if code:
        sys.exit(code)
    return "stayed"


@task.external_python(python=sys.executable)
def uses_a_global():
    return LIMIT


@task.external_python(python=sys.executable, multiple_outputs=True)
def split(text):
    return dict(zip(["head", "tail"], text.split("-", 1), strict=True))


@task(trigger_rule="all_done")
def show(value):
    note("show", value=value)


with DAG(
    "v2_mix_external_python",
    start_date=datetime(2024, 1, 1),
    schedule=None,
    default_args={"expect_airflow": False},
):
    for inherit in (True, False):
        called = ExternalPythonOperator(
            task_id=f"inherit_{inherit}",
            python=sys.executable,
            python_callable=inspect_call,
            op_args=["{{ ds_nodash }}"],
            op_kwargs={"b": {"n": 1}},
            string_args=["one", 2, "{{ ds }}"],
            templates_dict={"day": "{{ ds }}"},
            env_vars={"GIVEN": "{{ ds }}"},
            inherit_env=inherit,
        )
        show(called.output)
    show(leave.expand(code=[0, 3, 5]))
    uses_a_global()
    show(split("{{ ds }}")["tail"])
    BranchExternalPythonOperator(
        task_id="choose", python=sys.executable, python_callable=choose, op_args=["left"]
    ) >> [EmptyOperator(task_id="left"), EmptyOperator(task_id="right")]
