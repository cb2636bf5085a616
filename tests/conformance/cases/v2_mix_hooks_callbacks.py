"""Hooks and callbacks of mapped tasks see the instance's own operator, and can fail or skip it."""

from datetime import datetime, timedelta

from airflow import DAG
from airflow.exceptions import AirflowSkipException
from airflow.notifications.basenotifier import BaseNotifier
from airflow.operators.bash import BashOperator
from journal import note, note_at_least_once


class Page(BaseNotifier):
    template_fields = ("text",)

    def __init__(self, text):
        super().__init__()
        self.text = text

    def notify(self, context):
        note_at_least_once("page", text=self.text)


def before(context):
    if "skip" in context["task"].bash_command:
        raise AirflowSkipException("ruled out")


def after(context, result):
    note("after", result=result, attempt=context["ti"].try_number)
    if result == "empty":
        raise ValueError("no rows")


def executing(context):
    note("executing", command=context["task"].bash_command)


with DAG(
    "v2_mix_hooks_callbacks",
    start_date=datetime(2024, 1, 1),
    schedule=None,
    on_failure_callback=Page("{{ dag.dag_id }} failed on {{ ds }}"),
    default_args={"retries": 1, "retry_delay": timedelta(0)},
):
    BashOperator.partial(
        task_id="export",
        pre_execute=before,
        post_execute=after,
        on_execute_callback=executing,
        on_failure_callback=Page("{{ task.bash_command }} ended with {{ exception }}"),
    ).expand(bash_command=["echo {{ ds }}", "echo skip", "echo empty"])
