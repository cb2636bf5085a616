"""What is known of a task while it runs: its fields, its links and its stall."""

import os
import signal
import socket
from datetime import UTC, datetime

from support.waiting import wait_for

from tradewind.model.access import User
from tradewind.operations.browsing.catalogue import Catalogue
from tradewind.operations.browsing.stalls import stalled
from tradewind.operations.browsing.view import View
from tradewind.store import attempts

JOB = """
from airflow.models import XCom
from tradewind.sdk.masking import mask_secret

class Console(BaseOperatorLink):
    name = "Console"

    def get_link(self, operator, *, ti_key):
        return XCom.get_value(ti_key=ti_key, key="page")

class Job(BaseOperator):
    template_fields = ("words",)
    operator_extra_links = [Console()]

    def __init__(self, words, **kwargs):
        super().__init__(**kwargs)
        self.words = words

    def execute(self, context):
        hold("begun")
        context["ti"].xcom_push("page", f"https://jobs.test/{context['ti'].try_number}")
        mask_secret("learnt-later")
        hold("pushed")
"""


def account(run, task_id):
    with run._home.database.read() as connection:
        its = [each.id for each in run.attempts() if each.task_id == task_id]
        return attempts.account_of(connection, its[-1]) if its else None


def test_a_running_task_shows_its_fields_and_links_and_keeps_them_when_killed(site):
    home = site.home
    home.env["AIRFLOW_VAR_API_TOKEN"] = "known-early"
    home.configure("core", max_templated_field_length=80)
    home.write(
        JOB
        + """
with DAG("d"):
    words = ["{{ dag.dag_id }}", "{{ var.value.api_token }}", "learnt-later"]
    words.append("x" * 52 + "learnt-later" * 9)  # cut short within the secret
    Job(task_id="t", words=words, retries=1, retry_delay=0)
"""
    )
    home.call("dags", "reserialize")
    api = site.start().as_("Admin")
    task = f"{api.trigger('d')}/taskInstances/t"
    pid = home.await_note("begun")["pid"]

    shown = wait_for(lambda: (its := api.read(task))["rendered_fields"] and its)
    assert (shown["state"], shown["hostname"], shown["pid"]) == (
        "running",
        socket.gethostname(),
        pid,
    )
    assert shown["rendered_fields"]["words"][:2] == ["d", "***"]
    assert api.read("dags/d/tasks/t")["extra_links"] == ["Console"]
    assert api.read(f"{task}/links") == {"extra_links": {"Console": None}, "total_entries": 1}

    home.open("begun")
    first = {"Console": "https://jobs.test/1"}
    wait_for(lambda: api.read(f"{task}/links")["extra_links"] == first)
    os.kill(pid, signal.SIGKILL)
    home.await_note("pushed", 2)
    home.open("pushed")

    assert api.await_end(task.removesuffix("/taskInstances/t")) == "success"
    killed = api.read(f"{task}/tries/1")
    assert (killed["state"], killed["pid"]) == ("failed", pid)
    assert killed["rendered_fields"] == {"words": ["d", "***", "***", "x" * 52 + " [cut]"]}
    assert api.read(f"{task}/links", try_number=1)["extra_links"] == first
    assert api.read(f"{task}/links")["extra_links"] == {"Console": "https://jobs.test/2"}
    assert "has no try 3" in api.refusal("GET", f"{task}/links", 404, try_number=3)


def test_a_stall_is_stored_until_the_task_moves_or_its_worker_dies(home):
    home.configure("core", task_stall_timeout=0.5)
    home.write("""
        with DAG("d", access_control={"insider": {"can_read"}}):
            @task
            def t(word):
                signal.signal(signal.SIGUSR1, lambda *_: None)
                note("paused")
                signal.pause()
                hold("moving")
                signal.pause()

            t("{{ dag.dag_id }}")
    """)
    standalone, run = home.start(), home.trigger()
    catalogue = Catalogue(home.database)

    def seen_by(role="Admin"):
        return stalled(View(catalogue, User(name="a", roles=(role,), created_at=datetime.now(UTC))))

    pid = home.await_note("paused")["pid"]
    (instance,) = wait_for(seen_by)
    stall = instance.account.stall
    assert stall.headline.endswith(" s at pipeline.py:7")
    assert "line 7, in t" in stall.details
    assert stall.since > instance.start_date
    assert (len(seen_by("insider")), seen_by("outsider")) == (1, [])
    (reason,) = home.reasons("d", run.run_id, "t")
    assert reason["cause"] == "stalled"
    assert stall.headline in reason["text"]
    assert "tradewind tasks inspect d t" in reason["cure"]

    os.kill(pid, signal.SIGUSR1)
    wait_for(lambda: not seen_by())
    home.open("moving")
    assert wait_for(seen_by)[0].account.stall.headline.endswith("pipeline.py:9")

    standalone.kill("worker")
    assert run.await_end() == "failed"
    left = account(run, "t")
    assert (left.pid, left.fields["op_args"], left.stall) == (pid, ["d"], None)


def test_operators_that_deal_with_another_dag_link_to_its_run(site):
    home = site.home
    home.configure("api", base_url="https://flows.test/prod/")
    home.write("""
        with DAG("other"):
            task(task_id="t")(lambda: hold("other"))()

        with DAG("d", default_args={"poke_interval": 0.1}):
            ExternalTaskSensor(task_id="waits", external_dag_id="other")
            ExternalTaskSensor(task_id="defers", external_dag_id="other", deferrable=True)
            task(task_id="gate")(lambda: hold("gate"))() >> TriggerDagRunOperator(
                task_id="starts", trigger_dag_id="other", trigger_run_id="a+b:c",
                logical_date="{{ logical_date }}", wait_for_completion=True,
            )
    """)
    home.call("dags", "reserialize")
    api = site.start().as_("Admin")
    run = api.trigger("d", logical_date="2024-03-05T00:00:00Z")
    dag = "https://flows.test/prod/dags/other"

    def links(task_id):
        return api.read(f"{run}/taskInstances/{task_id}/links")["extra_links"]

    wait_for(lambda: api.states(run)["waits"] == "deferred")
    assert (links("waits"), links("starts")) == ({"External DAG": dag}, {"Triggered DAG": None})
    home.open("gate")
    wait_for(lambda: api.states(run)["starts"] == "deferred")
    assert links("starts") == {"Triggered DAG": f"{dag}/runs/a%2Bb%3Ac"}
    home.open("other")
    assert api.await_end(run) == "success"
    assert links("waits") == links("defers") == {"External DAG": f"{dag}/runs/a%2Bb%3Ac"}
