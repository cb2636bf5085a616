"""Retries, callbacks and trigger rules apply to each index of a mapped group."""

from datetime import datetime, timedelta

from airflow.sdk import DAG, task, task_group
from airflow.sdk.exceptions import AirflowFailException
from journal import note


def tell(event):
    return lambda context: note(
        event, index=context["ti"].map_index, attempt=context["ti"].try_number
    )


@task(on_retry_callback=tell("retry"), on_failure_callback=tell("failure"))
def fetch(url, ti=None):
    if url == "forbidden":
        raise AirflowFailException(url)
    if url == "down" or (url == "flaky" and ti.try_number == 1):
        raise ConnectionError(url)
    return f"{url} on try {ti.try_number}"


@task
def react(url, page, ti=None):
    note(ti.task_id, url=url, page=page)


@task_group(default_args={"retries": 1, "retry_delay": timedelta(0)})
def crawl(url):
    page = fetch(url)
    for rule in ("all_success", "one_failed", "all_done", "none_failed"):
        react.override(task_id=rule, trigger_rule=rule)(url, page)


@task
def urls():
    return ["fine", "flaky", "down", "forbidden"]


with DAG("v3_mix_group_rules_retries", start_date=datetime(2024, 1, 1)):
    crawl.expand(url=urls())
