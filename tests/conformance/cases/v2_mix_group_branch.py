"""A branch inside a mapped group decides for its own index."""

from datetime import datetime

from airflow import DAG
from airflow.decorators import task, task_group
from airflow.operators.empty import EmptyOperator
from journal import note


@task
def sizes():
    return [1, 500, 0]


@task_group
def route(size):
    @task.branch
    def choose(size):
        return "route.bulk" if size > 100 else "route.single" if size else None

    @task
    def bulk(size):
        return f"bulk {size}"

    @task
    def single(size):
        return f"single {size}"

    @task(trigger_rule="none_failed")
    def merge(a, b, ti=None):
        note("merge", index=ti.map_index, a=a, b=b)
        return a or b

    big, small = bulk(size), single(size)
    choose(size) >> [big, small]
    big >> EmptyOperator(task_id="vacuum")
    return merge(big, small)


@task(trigger_rule="none_failed")
def report(routes):
    note("report", routes=list(routes))


with DAG("v2_mix_group_branch", start_date=datetime(2024, 1, 1), schedule=None):
    report(route.expand(size=sizes()))
