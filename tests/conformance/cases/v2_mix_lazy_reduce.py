"""What a task can do with the results of a mapped one, when some instances gave none."""

from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow.exceptions import AirflowSkipException
from airflow.operators.bash import BashOperator
from journal import note


@task
def square(n):
    if n == 2:
        raise AirflowSkipException("two")
    return None if n == 4 else n * n


@task(trigger_rule="none_failed")
def reduce(values):
    note(
        "reduce",
        total=sum(values),
        count=len(values),
        ends=[values[0], values[-1]],
        middle=list(values[1:3]),
        backwards=list(reversed(values)),
        has=[9 in values, 4 in values],
        truth=bool(values),
        twice=[list(values), list(values)],
    )
    return values


@task(multiple_outputs=True)
def stats(n):
    return {"half": n / 2, "name": f"n{n}"}


@task
def show(value, ti=None):
    note(ti.task_id, value=value)


with DAG("v2_mix_lazy_reduce", start_date=datetime(2024, 1, 1), schedule=None):
    squares = square.expand(n=[1, 2, 3, 4, 5, 6])
    show.override(task_id="passed_on")(reduce(squares))
    joined = BashOperator(
        task_id="joined",
        trigger_rule="none_failed",
        bash_command="echo {{ ti.xcom_pull(task_ids='square') | join('+') }}",
    )
    squares >> joined
    show.override(task_id="text")(joined.output)
    both = stats.expand(n=[1, 3])
    show.override(task_id="by_key")({"halves": both["half"], "whole": [both]})
