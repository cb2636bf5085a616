"""Cluster mode under the real services, through crashes, retries and repairs."""

import json
import subprocess

import pytest
from spark.mocks import on
from support.waiting import wait_for

SUBCLASS = """
class Spark(Spark):
    def execute(self, context):
        super().execute(context)
        note("after execute")
"""

# The retry has no limit, so that a slow machine cannot time it out.
FIRST_TRY_IS_LIMITED = """
class Spark(Spark):
    def render_template_fields(self, context):
        self.execution_timeout = timedelta(seconds=5) if context["ti"].try_number == 1 else None
"""


@pytest.fixture
def here(manager, sqlite_home):
    sqlite_home.env["AIRFLOW_CONN_SPARK_DEFAULT"] = json.dumps(manager.connection())
    sqlite_home.env["PATH"] = f"{manager.binary.parent}:{sqlite_home.env['PATH']}"
    return sqlite_home


def write(home, arguments="", subclass=""):
    home.write(f"""
from airflow.contrib.operators.spark_submit_operator import SparkSubmitOperator as Spark
{subclass}
with DAG("d"):
    Spark(task_id="t", application="job.jar", status_poll_interval=0.05, retry_delay=0, {arguments})
""")


def start(home, arguments="", subclass=""):
    write(home, arguments, subclass)
    return home.start(), home.trigger()


def await_log(home, words, try_number=1):
    def text():
        files = home.path.glob(f"logs/**/attempt={try_number}.log")
        return "".join(file.read_text() for file in files)

    wait_for(lambda: words in text(), text)


def await_job(manager, number):
    return wait_for(lambda: manager.jobs[number - 1 :])[0]


def ends(manager):
    return [job.end for job in manager.jobs]


@on("Standalone")
def test_the_wait_holds_no_slot_stores_no_secret_and_outlasts_an_outage_and_a_kill(here, manager):
    secrets = "conf={'spark.db.password': 'hunter2'}, application_args=['--token', 'hunter3']"
    standalone, run = start(here, secrets)
    await_log(here, "the driver has begun")
    (job,), manager.outage = manager.jobs, (200, b"")
    await_log(here, "an empty reply")
    assert run.states == {"t": "deferred"}
    assert job.id in here.call("why", "d", run.run_id, "t").stdout
    standalone.close()

    job.output, job.end, manager.outage = job.output + b"all done\n", "succeeded", None
    here.start()
    assert run.await_end() == "success"
    assert (len(manager.jobs), run.tasks["t"].try_number) == (1, 1)
    assert "all done" in (log := run.log("t"))
    tables = here.sql("SELECT name FROM sqlite_master WHERE type = 'table'")
    stored = [here.sql(f"SELECT * FROM {name}") for (name,) in tables if name != "tw_source"]
    assert "HTTP Request" not in log
    assert "hunter" not in f"{log} {stored}"
    assert job.id in str(stored)


@on("Yarn")
def test_a_worker_lost_before_it_heard_the_id_does_not_submit_twice(here, manager):
    manager.submission |= {"says": "", "lingers": 600}
    standalone, run = start(here, "retries=1")
    job = await_job(manager, 1)
    standalone.kill("worker")
    await_log(here, "the driver has begun", try_number=2)
    job.end = "succeeded"
    assert run.await_end() == "success"
    assert len(manager.jobs) == 1


@on("Kubernetes")
def test_a_vanished_pod_fails_the_try_and_a_clear_kills_or_repeats_the_job(here, manager):
    _, run = start(here, "retries=1")
    await_log(here, "the driver has begun")
    manager.jobs[0].is_listed = False
    await_log(here, "was not seen to exit")
    await_log(here, "the driver has begun", try_number=2)

    here.call("tasks", "clear", "d", "--run", run.run_id, "--yes")
    await_job(manager, 3).end = "succeeded"
    assert run.await_end() == "success"
    here.call("tasks", "clear", "d", "--run", run.run_id, "--yes")
    await_log(here, "the driver has begun", try_number=4)
    here.call("tasks", "mark", "d", "t", run.run_id, "failed", "--yes")
    run.await_state("t", "failed")
    assert ends(manager) == [None, "killed", "succeeded", "killed"]


@on("Yarn")
def test_a_timeout_kills_the_job_and_the_retry_waits_for_its_end(here, manager):
    manager.obeys_kills = False
    _, run = start(here, "retries=1", FIRST_TRY_IS_LIMITED)
    await_log(here, "has been told to kill")
    await_log(here, "has been told to kill", try_number=2)
    assert ends(manager) == [None]
    manager.obeys_kills = True
    await_job(manager, 2).end = "succeeded"
    assert run.await_end() == "success"
    assert ends(manager) == ["killed", "succeeded"]


@on("Standalone")
def test_a_subclass_keeps_its_process_and_only_a_clear_kills_its_job(here, manager):
    here.configure("core", worker_drain_time=0)
    standalone, run = start(here, "retries=1", SUBCLASS)
    await_log(here, "the driver has begun")
    assert run.states == {"t": "running"}
    standalone.stop()
    assert ends(manager) == [None]

    here.start()
    await_log(here, "the driver has begun", try_number=2)
    here.call("tasks", "clear", "d", "--run", run.run_id, "--yes")
    await_log(here, "has been told to kill", try_number=2)
    await_job(manager, 2).end = "succeeded"
    assert run.await_end() == "success"
    assert (ends(manager), here.story()) == (["killed", "succeeded"], ["after execute"])


@on("Standalone")
def test_nothing_is_submitted_that_could_not_be_followed(here, manager):
    manager.outage = "hang up"
    write(here)
    done = here.call("tasks", "test", "d", "t", status=1)
    assert "spark.master.rest.enabled" in done.stdout + done.stderr
    assert manager.jobs == []


@on("Yarn")
def test_a_submission_that_never_arrived_is_made_again(here, manager):
    manager.accepts = False
    manager.submission |= {"says": "Error: Failed to load class", "code": 101}
    _, run = start(here)
    assert run.await_end() == "failed"
    assert "exited with code 101. Error: Failed to load class" in run.tasks["t"].error

    manager.accepts = True  # though spark-submit still fails
    here.call("tasks", "clear", "d", "--run", run.run_id, "--yes")
    await_job(manager, 1).end = "failed"
    await_log(here, "The task failed", try_number=2)
    assert run.await_end() == "failed"
    assert "final status FAILED: User class threw exception" in run.tasks["t"].error


@on("Yarn")
def test_an_auth_object_signs_each_request_from_the_tasks_own_process(here, manager):
    write(here, "yarn_rm_auth=('etl', 'sesame')")
    task = here.spawn("tasks", "test", "d", "t", stderr=subprocess.PIPE)
    await_job(manager, 1).end = "succeeded"
    assert "the driver has begun" in task.communicate()[1]
    assert task.returncode == 0
    assert {signature for _, _, signature in manager.requests} == {"Basic ZXRsOnNlc2FtZQ=="}
