"""Coroutine functions as tasks: plain, mapped, retried and skipping."""

import asyncio
from datetime import datetime, timedelta

from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, get_current_context, task
from airflow.sdk.exceptions import AirflowSkipException
from journal import note


async def double(n):
    await asyncio.sleep(0)
    return n * 2


@task
async def gather(count):
    return await asyncio.gather(*map(double, range(count)))


@task(retries=1, retry_delay=timedelta(0))
async def fetch(n, ti=None) -> dict:
    if n == 0:
        raise AirflowSkipException("zero")
    if n == 2 and ti.try_number == 1:
        raise ConnectionError("again")
    return {"n": await double(n), "day": get_current_context()["ds"], "try": ti.try_number}


@task(execution_timeout=timedelta(seconds=0.5))
async def hangs():
    await asyncio.sleep(60)


@task(trigger_rule="all_done")
def show(value):
    note("show", value=value)


with DAG("v3_mix_async", start_date=datetime(2024, 1, 1)):
    show(fetch.expand(n=gather(3)))
    show(PythonOperator(task_id="classic", python_callable=double, op_args=[21]).output)
    show(hangs())
