"""What a task gets from mapped tasks that gave one result, or none."""

from datetime import datetime

from airflow import DAG
from airflow.decorators import task, task_group
from airflow.exceptions import AirflowSkipException
from journal import note


@task
def give(value):
    if value == "skip":
        raise AirflowSkipException(value)
    return value


@task(trigger_rule="all_done")
def show(values, ti=None):
    note(ti.task_id, values=values)


@task_group
def grouped(value):
    return give(value)


def mapped(name, values):
    return give.override(task_id=name).expand(value=values)


with DAG("v2_mix_nothing_to_reduce", start_date=datetime(2024, 1, 1), schedule=None):
    inputs = {"one": [[1, 2]], "empty": [], "skipped": ["skip"], "silent": [None, None]}
    for name, values in inputs.items():
        show.override(task_id=f"show_{name}")(mapped(name, values))
        group = grouped.override(group_id=f"group_{name}").expand(value=values)
        show.override(task_id=f"show_group_{name}")(group)
    mapped("over_silence", mapped("silence", [None]))
    mapped("over_falsy", mapped("falsy", [0, "", [], None, False]))
    mapped("over_dict", {"a": 1}) >> mapped("over_tuple", (1, 2))
