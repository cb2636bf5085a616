"""Notifiers and lists of callbacks, from default_args, on mapped and retried tasks."""

from datetime import datetime, timedelta

from airflow.sdk import DAG, BaseNotifier, TaskGroup, task
from airflow.sdk.exceptions import AirflowSkipException
from journal import note, note_at_least_once


class Chat(BaseNotifier):
    template_fields = ("text", "extras")

    def __init__(self, text, extras=None):
        super().__init__()
        self.text, self.extras = text, extras

    def notify(self, context):
        note_at_least_once("chat", text=self.text, extras=self.extras)


def broken(context):
    raise RuntimeError("the callback itself fails")


def plain(context):
    note("plain", task=context["ti"].task_id, error=str(context.get("exception")))


def saying(what):
    return Chat(what + " {{ ti.task_id }}[{{ ti.map_index }}] try {{ ti.try_number }}")


@task
def work(kind):
    if kind == "skip":
        raise AirflowSkipException(kind)
    if kind == "fail":
        raise ValueError("no luck")


with DAG(
    "v3_mix_notifiers",
    start_date=datetime(2024, 1, 1),
    params={"team": "data"},
    user_defined_macros={"shout": str.upper},
    default_args={
        "on_success_callback": Chat("ok {{ ti.task_id }}", {"to": ["{{ shout(params.team) }}"]}),
        "on_failure_callback": [broken, saying("failed"), plain],
        "on_retry_callback": saying("retrying"),
        "on_skipped_callback": saying("skipped"),
        "retry_delay": timedelta(0),
    },
):
    mapped = work.override(retries=1).expand(kind=["fine", "skip", "fail"])
    with TaskGroup("quiet", default_args={"on_success_callback": None}):
        work.override(on_execute_callback=saying("starting"))("fine")
    failed = work.override(task_id="alone", on_failure_callback=plain)("fail")
    failed >> work.override(task_id="never")("fine")
