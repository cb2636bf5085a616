"""Mapping over nothing, and over a task that was skipped or failed."""

from datetime import datetime

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, task, task_group
from airflow.sdk.exceptions import AirflowSkipException
from journal import note


@task
def source(kind):
    if kind == "skipped":
        raise AirflowSkipException(kind)
    if kind == "failed":
        raise ValueError(kind)
    return []


@task
def double(n, times=2):
    return n * times


@task(trigger_rule="all_done")
def total(values, ti=None):
    note(ti.task_id, total=sum(values or []))


@task_group
def twice(n):
    return double(double(n))


with DAG("v3_mix_empty_maps", start_date=datetime(2024, 1, 1)):
    for kind in ("empty", "skipped", "failed"):
        items = source.override(task_id=kind)(kind)
        first = double.override(task_id=f"{kind}_first").expand(n=items)
        second = double.override(task_id=f"{kind}_second").expand(n=first)
        total.override(task_id=f"{kind}_total")(second)
        double.override(task_id=f"{kind}_product").expand(n=[1, 2], times=items)
        grouped = twice.override(group_id=f"{kind}_group").expand(n=items)
        grouped >> EmptyOperator(task_id=f"{kind}_end", trigger_rule="none_failed")
    double.override(task_id="literal").expand(n=[]) >> EmptyOperator(task_id="after_literal")
