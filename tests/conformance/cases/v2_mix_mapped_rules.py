"""Mapped tasks that have trigger rules of their own, below branches and partial failures."""

from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow.operators.empty import EmptyOperator
from journal import note


@task
def invert(n):
    return 12 // n


@task
def show(n, ti=None):
    note(ti.task_id, index=ti.map_index, n=n)


@task
def numbers():
    return [7, 8]


@task.branch
def choose():
    return "taken"


with DAG("v2_mix_mapped_rules", start_date=datetime(2024, 1, 1), schedule=None):
    inverted = invert.expand(n=[1, 0, 4])
    show.override(task_id="survivors", trigger_rule="all_done").expand(n=inverted)
    show.override(task_id="all_or_none").expand(n=inverted)
    listed = numbers()
    inverted >> show.override(task_id="alarm", trigger_rule="one_failed").expand(n=[1, 2])
    inverted >> show.override(task_id="anyway", trigger_rule="all_done").expand(n=listed)

    taken = show.override(task_id="taken").expand(n=listed)
    left = show.override(task_id="left").expand(n=listed)
    choose() >> [taken, left]
    [taken, left] >> EmptyOperator(task_id="join", trigger_rule="none_failed_min_one_success")
    left >> show.override(task_id="below_left").expand(n=listed)
    left >> show.override(task_id="instead", trigger_rule="none_failed").expand(n=listed)
