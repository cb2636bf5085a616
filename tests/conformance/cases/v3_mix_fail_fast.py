"""fail_fast stops the work below a failure, and still runs the teardowns."""

from datetime import datetime, timedelta

from airflow.sdk import DAG, TaskGroup, task
from journal import note


@task
def step(ti=None):
    note(ti.task_id)
    if ti.task_id == "stop_database":
        raise RuntimeError("still in use")


@task(retries=1, retry_delay=timedelta(0))
def migrate(ti=None):
    note("migrate", attempt=ti.try_number)
    raise RuntimeError("locked")


def named(name):
    return step.override(task_id=name)()


with DAG("v3_mix_fail_fast", start_date=datetime(2024, 1, 1), fail_fast=True):
    start = named("start_database")
    with TaskGroup("schema") as schema:
        lock = named("lock")
        failing = migrate()
        lock >> failing >> named("verify") >> named("unlock").as_teardown(setups=lock)
    stop = named("stop_database").as_teardown(setups=start, on_failure_fail_dagrun=True)
    start >> schema >> named("load") >> stop
