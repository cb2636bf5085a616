"""Blocks of setup and teardown inside each other and inside groups, with a setup that fails."""

from datetime import datetime

from airflow.sdk import DAG, TaskGroup, setup, task, teardown
from journal import edges, note


@setup
def acquire(name):
    if name == "gpu":
        raise RuntimeError("none left")
    return name


@teardown
def release(name):
    note("release", name=name)


@task
def work(*inputs, ti=None):
    note(ti.task_id, inputs=inputs)
    return ti.task_id


def holding(name):
    held = acquire.override(task_id=f"acquire_{name}")(name)
    return release.override(task_id=f"release_{name}")(held)


def step(name, *inputs, **options):
    return work.override(task_id=name, **options)(*inputs)


@task
def describe(dag=None):
    note("edges", edges=edges(dag))


with DAG("v3_mix_nested_teardowns", start_date=datetime(2024, 1, 1)):
    early = step("early")
    with holding("network") as block:
        block.add_task(early.operator)
        step("outer")
        with holding("disk"):
            step("second", step("first"))
            step("beside")

    with TaskGroup("training") as training, holding("gpu"):
        step("fit") >> step("score")
    training >> step("publish")

    one, two = acquire("one"), acquire("two")
    [one, two] >> step("shared") >> [release.override(task_id="free")(one), release(two)]
    describe()
