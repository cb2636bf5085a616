"""Mapped setups and teardowns with partial failures, and a mapped group between plain ones."""

from datetime import datetime

from airflow import DAG
from airflow.decorators import task, task_group
from airflow.exceptions import AirflowSkipException
from journal import note


@task
def step(value=None, ti=None):
    note(ti.task_id, value=value)
    if value == "fail":
        raise ValueError(value)
    if value == "skip":
        raise AirflowSkipException(value)
    return value


def named(name):
    return step.override(task_id=name)


@task_group
def shard(value):
    named("write")(named("read")(value))


with DAG("v2_mix_mapped_setups", start_date=datetime(2024, 1, 1), schedule=None):
    inputs = {"some": ["ok", "fail"], "all": ["fail", "fail"], "skips": ["ok", "skip"], "none": []}
    for name, values in inputs.items():
        up = named(f"{name}_up").expand(value=values)
        work = named(f"{name}_work")()
        up >> work >> named(f"{name}_down").expand(value=up).as_teardown(setups=up)
        work >> named(f"{name}_sweep")().as_teardown(setups=up)

    start = named("start")()
    start >> shard.expand(value=["a", "fail"]) >> named("stop")().as_teardown(setups=start)
