"""Mapped groups whose tasks also depend on tasks outside, which succeed, skip or fail."""

from datetime import datetime

from airflow import DAG
from airflow.decorators import task, task_group
from airflow.exceptions import AirflowSkipException
from journal import note


@task
def step(value=None, other=None, ti=None):
    note(ti.task_id, index=ti.map_index, value=value, other=other)
    if value == "fail":
        raise ValueError(value)
    if value == "skip":
        raise AirflowSkipException(value)
    return value


def named(name, **options):
    return step.override(task_id=name, **options)


@task_group
def group(value, outside):
    first = named("first")(value)
    named("unrelated")()
    named("needs_outside")(first, outside) >> named("last", trigger_rule="all_done")(first)


with DAG("v2_mix_group_inputs", start_date=datetime(2024, 1, 1), schedule=None):
    items = named("items")([1, 2])
    for end in ("ok", "skip", "fail"):
        outside = named(f"outside_{end}")(end)
        values = items if end == "ok" else [1, 2]
        group.override(group_id=f"after_{end}").partial(outside=outside).expand(value=values)
    several = named("several").expand(value=["x", "y"])
    group.override(group_id="after_mapped").partial(outside=several).expand(value=several)
    rows = [{"value": "{{ ds }}", "outside": 1}, {"value": 2, "outside": {"a": [3]}}]
    group.override(group_id="rows").expand_kwargs(rows)
