"""Real Celery workers. Each test starts a whole installation, so it tells a long story."""

import json
import re
import signal
from contextlib import closing

from spark import mocks
from support.collectors import await_scrape, scrape
from support.waiting import wait_for

PIPELINE = """
from airflow.models import DagModel, DagRun, Variable
from airflow.settings import Session
from airflow.hooks.base import BaseHook
from dataclasses import dataclass
REGION = Variable.get("region")

with DAG("d"):
    @task
    def extract():
        from opentelemetry import trace
        with trace.get_tracer("bank").start_as_current_span("own"):
            note("extract", place=os.environ.get("PROBE_PLACE"))
        print("password:", BaseHook.get_connection("lake").password)
        try:
            Session().query(DagRun).all()
        except Exception as error:
            last = DagModel.get_dagmodel("d").get_last_dagrun(include_externally_triggered=True)
            print("Found", last.state, DagRun.find()[0].state, "but:", error)
        return [REGION * 100_000, "b"]

    @task(queue="spark")
    def measure(text):
        note("measure", place=os.environ.get("PROBE_PLACE"))
        return len(text)

    @task(executor="here")
    def total(lengths):
        note("total", place=os.environ.get("PROBE_PLACE"), value=sum(lengths))

    total(measure.expand(text=extract()))

with DAG("slow"):
    @task
    def talk():
        print("half way")
        hold("talk")
    talk()
"""


def test_tasks_run_where_queue_and_executor_send_them_and_need_no_database_there(site, otlp):
    home = site.home
    otlp.take_traces_of(home)
    home.configure("core", executor="CeleryExecutor, here:LocalExecutor")
    home.write(PIPELINE)
    home.call("db", "migrate")
    home.call("variables", "set", "region", "emea")
    home.call("connections", "add", "lake", "--conn-uri", "http://etl:hush-hush@lake")
    plain = site.worker("plain")
    run = home.trigger()

    run.await_state("measure[1]", "scheduled")
    assert "queue 'spark'" in site.why(run, "measure")["no_worker"]["text"]
    wait_for(lambda: "--queues spark" in "".join(home.health()["problems"]))
    await_scrape(lambda: scrape(site.server)("queue_tasks_waiting", queue="spark") == 2)
    assert scrape(site.server)("queue_slots", queue="spark") == 0
    assert scrape(site.server)("queue_slots_used") is not None
    assert scrape(plain.worker)("service_up") == 1
    site.worker("gateway", "--queues", " spark, hive", "--concurrency", "1")

    assert run.await_end() == "success"
    places = [(note["what"], note["place"]) for note in home.notes()]
    assert places == [("extract", "plain"), *[("measure", "gateway")] * 2, ("total", None)]
    assert home.notes("total")[0]["value"] == 400_001
    assert "password: ***" in (log := run.log("extract"))
    assert re.search("Found running running but: .* this machine has none.*DagRun.find", log)
    assert not [*plain.path.glob("logs/dag_id=*"), *plain.path.glob("*.db")]
    extracting = wait_for(lambda: otlp.named("running"))[0]
    assert [span.name for span in wait_for(lambda: otlp.under(extracting))] == ["own"]

    wait_for(lambda: home.health()["status"] == "healthy", home.health)
    assert site.workers()["celery@gateway"]["queues"] == ["spark", "hive"]


def test_a_running_task_can_be_read_inspected_and_stopped_and_outlasts_a_drain(site):
    home = site.home
    home.write(PIPELINE.replace('Variable.get("region")', '""'))
    machine = site.worker("plain", "-c", "1")
    stopped = home.trigger("slow")
    home.await_note("talk")
    drained = home.trigger("slow")

    wait_for(lambda: "half way" in stopped.log("talk"))
    assert "probe.py" in home.call("tasks", "inspect", "slow", "talk", stopped.run_id).stdout
    assert "they have 1 slots" in site.why(drained, "talk")["queue_full"]["text"]
    home.call("tasks", "mark", "slow", "talk", stopped.run_id, "failed", "-y")
    assert stopped.await_end() == "failed"
    assert "It was told to stop." in stopped.log("talk")

    home.await_note("talk", 2)
    machine.worker.process.send_signal(signal.SIGTERM)
    wait_for(lambda: site.workers()["celery@plain"]["role"] == "draining")
    left = home.trigger("slow")
    home.open("talk")
    assert drained.await_end() == "success"
    assert machine.worker.process.wait() == 0
    wait_for(lambda: not site.workers())
    assert left.states == {"talk": "scheduled"}


def test_a_worker_never_runs_other_code_than_the_parser_has_read(site):
    home = site.home
    home.configure("workers", file_sync_timeout=3)
    source = """
    with DAG("d"):
        task(lambda: note("ran", version={}), task_id="t")()
    """
    home.write(source.format('"old"'))
    home.write("RATE = 1", "rates.py", prelude="")
    machine = site.worker("behind")
    home.write(source.format('"new"'))
    home.write(
        "from rates import RATE\n" + source.format("RATE").replace('"d"', '"e"').strip(), "e.py"
    )
    home.write("RATE = 2", "rates.py", prelude="")
    home.call("dags", "reserialize")

    stale, with_stale_module = home.trigger(), home.trigger("e")
    assert (stale.await_end(), with_stale_module.await_end()) == ("success", "failed")
    assert f"{machine.dags}/pipeline.py differs on" in stale.log("t")
    assert f"{machine.dags}/rates.py differs on" in with_stale_module.attempts()[0].error
    wait_for(lambda: "dags/pipeline.py, dags/rates.py" in str(home.health()["warnings"]))

    waiting = home.trigger("e")
    waiting.await_state("t", "running")
    wait_for(lambda: "Waiting, as dags/e.py reads files" in waiting.log("t"))
    (machine.dags / "rates.py").write_text("RATE = 2")
    assert waiting.await_end() == "success"
    assert f"{machine.dags}/e.py is missing on" in waiting.log("t")
    assert [note["version"] for note in home.notes("ran")] == ["new", 2]

    (machine.dags / "rates.py").write_text("RATE = 3")
    home.write("DAG(", "e.py")
    home.call("dags", "reserialize")
    of_last_good = home.trigger("e")
    assert of_last_good.await_end() == "failed"
    assert "rates.py differs on" in of_last_good.attempts()[0].error


def test_templates_and_late_imports_are_compared_too_and_leftovers_are_named(site):
    home = site.home
    home.configure("workers", file_sync_timeout=0)
    for name in "lib/__init__.py", "lib/fees.py", "load.sh", "conf/1.txt":
        home.write("", name, prelude="")
    home.write("from . import fees", "lib/rates.py", prelude="")
    home.write("""
    from pathlib import Path
    CONF = [each.read_text() for each in Path(__file__).with_name("conf").iterdir()]

    with DAG("d"):
        @task
        def late():
            from lib.rates import fees
        late() >> BashOperator(task_id="load", bash_command="load.sh")
    """)
    machine = site.worker("behind")
    for name in "lib/fees.py", "load.sh", "conf/2.txt":
        (machine.dags / name).write_text("# old")

    run = home.trigger()
    assert run.await_end() == "failed"
    assert re.search("lib/fees.py differs .*load.sh differs", run.attempts()[0].error)
    machine.copy_files()
    run = home.trigger()
    assert run.await_end() == "success"
    assert "that the parser's did not: dags/conf/2.txt." in run.log("late")


def test_a_gateway_follows_the_spark_job_of_a_cluster_that_only_it_can_reach(sqlite_site, tmp_path):
    home, cluster = sqlite_site.home, mocks.Standalone(tmp_path)
    home.write("""
    from airflow.contrib.operators.spark_submit_operator import SparkSubmitOperator
    with DAG("d"):
        SparkSubmitOperator(task_id="t", application="job.jar", status_poll_interval=0.05)
    """)
    with closing(cluster):
        connection = json.dumps(cluster.connection())
        home.env["AIRFLOW_CONN_SPARK_DEFAULT"] = connection.replace(str(cluster.port), "1")
        gateway = sqlite_site.machine("gateway")
        gateway.env["AIRFLOW_CONN_SPARK_DEFAULT"] = connection
        gateway.env["PATH"] = f"{cluster.binary.parent}:{gateway.env['PATH']}"
        gateway.start_worker()
        run = home.trigger()
        wait_for(lambda: len(run.attempts()) == 2 and run.states == {"t": "running"})
        (job,) = cluster.jobs
        job.end = "succeeded"
        assert run.await_end() == "success"
    assert "The triggerer cannot reach the cluster" in run.log("t")
