"""Functions in a new environment: mapped, branching, retried, and as setup and teardown."""

import os
from datetime import datetime, timedelta

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import PythonVirtualenvOperator
from airflow.sdk import DAG, setup, task
from journal import note


@setup
@task.virtualenv
def isolated():
    import importlib.util
    import sys

    return [sys.prefix != sys.base_prefix, importlib.util.find_spec("jinja2") is None]


@task.virtualenv(
    skip_on_exit_code=42,
)
def stamp(name: str, ds=None, ts_nodash=None) -> dict:
    if name == "skip":
        raise SystemExit(42)
    return {"name": f"{name} {ds}", "at": ts_nodash}


@task.branch_virtualenv
def choose(facts):
    return "clean" if all(facts) else "dirty"


def fails():
    raise ValueError("inside")


@task(trigger_rule="all_done")
def show(value):
    note("show", value=value)


with DAG(
    "v3_mix_virtualenv",
    start_date=datetime(2024, 1, 1),
    default_args={
        "system_site_packages": False,
        "expect_airflow": False,
        "index_urls": [],
        "venv_cache_path": os.environ["AIRFLOW_HOME"] + "/environments",
    },
):
    facts = isolated()
    choose(facts) >> [EmptyOperator(task_id="clean"), EmptyOperator(task_id="dirty")]
    show(stamp.expand(name=["a", "skip", "b"])["name"])
    PythonVirtualenvOperator(
        task_id="fails",
        python_callable=fails,
        retries=1,
        retry_delay=timedelta(0),
        on_retry_callback=lambda context: note("retry", said="inside" in str(context["exception"])),
    )
