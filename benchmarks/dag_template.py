"""The benchmark's DAG file. `race` writes one copy per DAG, with its imports and PLAN filled in."""

import os
import time
from datetime import UTC, datetime
from pathlib import Path

try:
    from airflow.providers.standard.operators.python import PythonOperator
    from airflow.sdk import DAG, task
except ImportError:  # Airflow 2
    from airflow import DAG
    from airflow.decorators import task
    from airflow.operators.python import PythonOperator

PLAN = {}


def record(ti):
    start = time.time()
    if PLAN["work_s"]:
        time.sleep(PLAN["work_s"])
    index = -1 if ti.map_index is None else ti.map_index
    fd = os.open(PLAN["journal"], os.O_WRONLY | os.O_APPEND)
    try:
        line = f"{ti.dag_id} {ti.task_id} {index} {os.getpid()} {start:.6f} {time.time():.6f}\n"
        os.write(fd, line.encode())
    finally:
        os.close(fd)


@task
def source(ti=None):
    while PLAN["cue"] not in Path(PLAN["journal"]).read_text():
        time.sleep(0.05)
    record(ti)
    return list(range(PLAN["mapped"]))


@task(pool=PLAN["pool"])
def item(value, ti=None):
    if value != ti.map_index:
        raise ValueError(f"map index {ti.map_index} was given {value!r}")
    record(ti)


def add_sensors(count):
    """In the default mode, `poke`, and for things that never come."""
    from airflow.sensors.date_time import DateTimeSensor
    from airflow.sensors.external_task import ExternalTaskSensor
    from airflow.sensors.filesystem import FileSensor

    def record_context(context):
        record(context["ti"])

    # One that stops waiting leaves a second line, which the race counts as a duplicate.
    hooks = dict.fromkeys(
        ["pre_execute", "on_success_callback", "on_failure_callback"], record_context
    )
    for i in range(count):
        name = f"{PLAN['dag_id']}_{i}"
        kind, arguments = [
            (FileSensor, {"filepath": f"{PLAN['journal']}.{name}"}),
            (ExternalTaskSensor, {"external_dag_id": "warmup", "external_task_id": name}),
            (DateTimeSensor, {"target_time": "2100-01-01T00:00:00+00:00"}),
        ][i % 3]
        kind(task_id=f"s{i}", **arguments, **hooks)


with DAG(
    PLAN["dag_id"],
    schedule=PLAN["schedule"],
    description=PLAN["description"],
    start_date=datetime.fromtimestamp(PLAN["start_date"], UTC),
    catchup=False,
):
    if PLAN["mapped"]:
        item.expand(value=source()) >> PythonOperator(task_id="join", python_callable=record)
    if PLAN["sensors"]:
        add_sensors(PLAN["sensors"])
    operators = {}
    for task_id, upstreams in PLAN["tasks"].items():
        operators[task_id] = PythonOperator(task_id=task_id, python_callable=record)
        for upstream in upstreams:
            operators[upstream] >> operators[task_id]
