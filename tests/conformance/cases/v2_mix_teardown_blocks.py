"""Setup and teardown around mapped work, branches and short circuits, and mapped themselves."""

from datetime import datetime

from airflow import DAG
from airflow.decorators import setup, task, teardown
from journal import edges, note


@task
def step(value=None, ti=None):
    note(ti.task_id, value=value)
    if value == "bad":
        raise ValueError(value)
    return value


def named(name, value=None):
    return step.override(task_id=name)(value)


@setup
def rent(size):
    if size == "huge":
        raise ValueError(size)
    return f"{size} machine"


@teardown
def give_back(machine):
    note("give_back", machine=machine)


@task.short_circuit
def nothing_new():
    return False


@task.branch
def choose():
    return "chosen"


@task
def describe(dag=None):
    note("edges", edges=edges(dag))


with DAG("v2_mix_teardown_blocks", start_date=datetime(2024, 1, 1), schedule=None):
    bucket = named("make_bucket", "bucket")
    uploads = step.override(task_id="upload").expand(value=["good", "bad"])
    bucket >> uploads >> named("index") >> named("drop_bucket", bucket).as_teardown(setups=bucket)

    with named("connect").as_setup() >> named("disconnect").as_teardown():
        nothing_new() >> named("import")

    with named("unmount").as_teardown(setups=named("mount")):
        choose() >> [named("chosen"), named("passed_over")]

    machines = rent.expand(size=["small", "large"])
    machines >> named("train") >> give_back.expand(machine=machines)
    describe()
