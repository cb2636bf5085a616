"""The DAGs of the recordings. They load on Airflow 1.10, 2 and 3, and Python 3.7.

Before the cut-over, every schedule ends on 8 March 2024. After it, on the 12th, which is past
New York's change of the clock.
"""

import os
import time
from datetime import date, datetime, timedelta
from decimal import Decimal

import airflow
import pendulum
from airflow import DAG

MAJOR = int(airflow.__version__[0])
if MAJOR == 1:
    from airflow.contrib.sensors.python_sensor import PythonSensor
    from airflow.operators.python_operator import BranchPythonOperator, PythonOperator
else:
    from airflow.operators.python import BranchPythonOperator, PythonOperator
    from airflow.sensors.python import PythonSensor

# Tradewind says that it is Airflow 3, so this comes from outside.
HAS_MAPPING = os.environ["RECORDED_ON"] != "1"
IS_AFTER = os.environ.get("CUT_OVER") == "done"
END = datetime(2024, 3, 12 if IS_AFTER else 8, 12, tzinfo=pendulum.timezone("UTC"))


def dag(name, schedule, start=datetime(2024, 3, 6)):
    given = {"schedule_interval" if MAJOR == 1 else "schedule": schedule}
    dates = {"start_date": start, "end_date": END if schedule else None}
    made = DAG(
        name, catchup=True, is_paused_upon_creation=name == "paused" or None, **given, **dates
    )
    return globals().setdefault(f"dag_{name}", made)  # where 1.10 looks for it


def task(function, kind=PythonOperator, **options):
    if MAJOR == 1:
        options["provide_context"] = True
    return kind(task_id=function.__name__, python_callable=function, **options)


def work(ds, **_):
    print("Working on", ds)


def count(ti, **_):
    """Each day goes on from the one before."""
    before = ti.xcom_pull(task_ids="count", key="days", include_prior_dates=True)
    ti.xcom_push("days", (max(before) if isinstance(before, list) else before or 0) + 1)


def break_on_the_8th(ds, **_):
    assert ds != "2024-03-08"


def flaky(ti, **_):
    print("Try", ti.try_number)
    assert ti.try_number > 1


def push(ti, **_):
    ti.xcom_push("plain", {"rows": [1, 2.5, None, True], "name": "Zürich", "$type": "x"})
    ti.xcom_push("digits", "123")
    if HAS_MAPPING:
        at = pendulum.parse("2024-03-08 06:00", tz="Europe/Berlin")
        rich = [at, date(2024, 3, 8), timedelta(hours=1), Decimal("1.10"), {7}, frozenset([8])]
        ti.xcom_push("rich", rich)
        ti.xcom_push("pair", (1, "a"))
    return ["a", "b", "c"]


def choose(**_):
    return "wait"


def wait(**_):
    return IS_AFTER


def report(dag_run, ti, **_):
    return [dag_run.conf["desk"], ti.xcom_pull(task_ids="push")]


def hang(**_):
    time.sleep(0 if IS_AFTER else 3600)


with dag("nightly", "30 2 * * *", pendulum.parse("2024-03-06", tz="America/New_York")):
    task(count, depends_on_past=True)

with dag("every_31_hours", timedelta(hours=31)):
    task(work)

with dag("once", "@once"):
    task(flaky, retries=1, retry_delay=timedelta(seconds=1))

with dag("blocked", "0 6 8-9 * *", datetime(2024, 3, 8)):
    task(break_on_the_8th, depends_on_past=True)

with dag("paused", "@daily"):
    task(work)

with dag("halfway", None):
    gate = task(wait, PythonSensor, mode="reschedule", poke_interval=10)
    source = task(push)
    source >> task(choose, BranchPythonOperator) >> [gate, task(work)]
    gate >> task(report)
    if HAS_MAPPING:
        each = PythonOperator.partial(task_id="each", python_callable=lambda word: word.upper())
        gate >> each.expand(op_args=source.output.map(lambda word: [word]))

with dag("interrupted", None):
    task(hang, retries=1, retry_delay=timedelta(seconds=1))

if HAS_MAPPING:
    if MAJOR == 2:
        from airflow.datasets import Dataset
    else:
        from airflow.sdk import Asset as Dataset

    trades, prices = Dataset("s3://bank/trades"), Dataset("s3://bank/prices")

    with dag("trades", "@once"):
        task(work, outlets=[trades])

    with dag("prices", "0 6 10 * *"):
        task(work, outlets=[prices])

    with DAG("valuation", schedule=[trades, prices], start_date=datetime(2024, 3, 1)):
        task(choose)
