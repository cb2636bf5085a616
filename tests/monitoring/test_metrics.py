"""Whole installations, seen through a real Prometheus, StatsD and `tradewind profile`."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support.collectors import Prometheus, await_scrape, get, program, scrape
from support.home import on_postgresql

from tradewind.telemetry.metrics import DECLARED

ROOT = Path(__file__).parents[2]
RULES = ROOT / "deploy/monitoring/alerts.yaml"
TOKEN = "for-the-scraper"

SETTLEMENT = """
from airflow.sdk.observability import stats
from airflow.stats import Stats

at_once = DeadlineAlert(DeadlineReference.DAGRUN_QUEUED_AT, timedelta.resolution, SyncCallback(id))
with DAG("d", schedule="@once", start_date=datetime(2024, 1, 1), deadline=at_once):
    @task(pool="spark")
    def load(book):
        hold("load")
        Stats.incr("rows", 8)
        stats.decr("rows")
        Stats.incr("secret.rows")

    @task(retries=1, retry_delay=timedelta(0))
    def check():
        raise ValueError("The books do not balance.")

    load.expand(book=[1, 2, 3]) >> check() >> EmptyOperator(task_id="publish")
"""

HELD = """
with DAG("d"):
    task(hold, task_id="first")("first") >> task(lambda: note("second"), task_id="second")()
"""


def queries():
    panels = json.loads(RULES.with_name("dashboard.json").read_text())["panels"]
    rules = [
        rule for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]
    ]
    for each in [*rules, *(target for panel in panels for target in panel.get("targets", ()))]:
        yield re.sub(r"\$__\w+", "1m", each["expr"]).replace("$job", "tradewind")


def test_the_rules_fire_when_they_should():
    stories = Path(__file__).with_name("alerts_test.yaml")
    subprocess.run([program("promtool"), "check", "rules", "--lint-fatal", RULES], check=True)
    subprocess.run([program("promtool"), "test", "rules", stories], check=True)
    assert set(re.findall(r"alert: (\w+)", RULES.read_text())) == set(
        re.findall(r"Tradewind\w+", stories.read_text())
    )


def test_the_manual_lists_every_metric():
    listed = re.findall(r"`tradewind_(\w+)`", (ROOT / "docs/monitoring.md").read_text())
    assert set(listed) == set(DECLARED)


def test_what_is_forked_has_loaded_no_library_of_telemetry():
    forked = "tradewind.worker.base_process, tradewind.app.services, tradewind.watchdog.scrapes"
    listing = [sys.executable, "-c", f"import sys, {forked}; print(*sys.modules)"]
    assert not {"opentelemetry", "prometheus_client"} & {
        *subprocess.check_output(listing, text=True).split()
    }


def test_a_run_is_told_to_prometheus_statsd_and_the_profile(home, statsd, request):
    home.configure("api", in_standalone=True)
    home.configure("metrics", token=TOKEN, metrics_block_list=r"^secret\D")
    home.configure("metrics", statsd_on=True, statsd_host="127.0.0.1", statsd_port=statsd.port)
    home.write(SETTLEMENT)
    home.write("with DAG('broken'): 1 / 0", "broken.py")
    home.call("db", "migrate")
    assert "No scheduler is at work" in home.refusal("profile")
    home.call("pools", "set", "spark", 2, "")
    standalone = home.start()
    prometheus = Prometheus(home.path, [standalone.port], RULES, TOKEN)
    request.addfinalizer(prometheus.close)

    def metric(name, **labels):
        return scrape(standalone, token=TOKEN)(name, **labels)

    for headers in ({}, {"Authorization": "Bearer wröng".encode()}):
        refusal = get(standalone.port, "/metrics", headers=headers)
        assert (refusal.status_code, refusal.headers["www-authenticate"]) == (401, "Bearer")
        assert "[metrics] token" in refusal.text

    home.await_note("load", 2)
    await_scrape(lambda: metric("tasks", state="running") == 2)
    spark = [metric(f"pool_{n}", pool="spark") for n in ("slots", "slots_used", "tasks_waiting")]
    assert (spark, metric("runs", state="running")) == ([2, 2, 1], 1)

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with home.spawn("profile", "--seconds", "1", **pipes) as profiling:
        home.open("load")
        assert home.runs()[0].await_end() == "failed"
        shown = profiling.communicate()[0]
    assert re.search(r"read \d+ messages in \d+ batches", shown)
    steps = re.findall(r"^(\w+) .* [\d.]+% .* ms$", shown, re.M)
    assert steps == ["read", "decide", "upkeep", "commit", "dispatch"]

    prometheus.await_ready()
    for expression, value in {
        'tradewind_runs_finished_total{dag_id="d", state="failed"}': 1,
        'tradewind_tasks_scheduled_total{dag_id="d"}': 5,
        'tradewind_tasks_finished_total{dag_id="d", state="success"}': 3,
        'tradewind_tasks_finished_total{dag_id="d", state="failed"}': 1,
        'tradewind_tasks_finished_total{dag_id="d", state="upstream_failed"}': 1,
        'tradewind_attempts_ended_total{outcome="failed"}': 2,
        'tradewind_task_duration_seconds_bucket{le="+Inf"}': 5,
        'tradewind_task_scheduling_delay_seconds_count{pool="spark"}': 3,
        "tradewind_run_scheduling_delay_seconds_count": 1,
        'tradewind_sla_misses_total{dag_id="d"}': 1,
        "tradewind_tasks": 0,
        "tradewind_dag_files_broken": 1,
        "tradewind_service_up": 5,
        "tradewind_canary_duration_seconds_count > bool 0": 1,
    }.items():
        total = f"sum({expression})"
        await_scrape(
            lambda q=total, v=value: prometheus.query(q) == [v],
            lambda q=total: (q, prometheus.query(q)),
        )
    for query in queries():
        prometheus.query(query)
    named = {name for query in queries() for name in re.findall(r"tradewind_\w+", query)}
    of_celery = {f"tradewind_{name}" for name in DECLARED if name.startswith("queue_")}
    assert {name for name in named if not prometheus.query(name)} == of_celery
    page = get(standalone.port, "/metrics", headers={"Authorization": f"bearer {TOKEN}"})
    subprocess.run([program("promtool"), "check", "metrics"], input=page.content, check=True)

    await_scrape(lambda: statsd.values("airflow.dagrun.duration.failed.d", "ms"), statsd.names)
    counts = {
        "ti.start.d.load": 3,
        "ti.finish.d.load.success": 3,
        "ti.finish.d.check.up_for_retry": 1,
        "ti.finish.d.check.failed": 1,
        "ti_successes": 3,
        "ti_failures": 2,
        "operator_failures__PythonDecoratedOperator": 2,
        "sla_missed": 1,
        "rows": 21,
        "secret.rows": 0,
    }

    def counted():
        return {name: sum(statsd.values(f"airflow.{name}", "c")) for name in counts}

    await_scrape(lambda: counted() == counts, counted)
    beats = {f"airflow.{name}_heartbeat" for name in ("scheduler", "dag_processor", "triggerer")}
    await_scrape(lambda: beats < statsd.names())
    took = (run := home.runs()[0].record).end_date - run.start_date
    in_milliseconds = pytest.approx(took.total_seconds() * 1000, abs=0.01)
    assert statsd.values("airflow.dagrun.duration.failed.d", "ms") == [in_milliseconds]
    assert 1 in statsd.values("airflow.pool.starving_tasks.spark", "g")
    assert 1 in statsd.values("airflow.dag_processing.import_errors", "g")
    assert len(statsd.values("airflow.dagrun.d.first_task_scheduling_delay", "ms")) == 1


@on_postgresql
def test_sums_stay_right_through_a_freeze_a_restart_and_an_outage(home, proxy):
    home.configure("watchdog", stall_timeout=40)  # so that the standby comes first
    home.write(HELD)
    home.call("db", "migrate")
    home.configure("database", sql_alchemy_conn=proxy.url)
    one, run = home.start("scheduler"), home.trigger()
    home.await_note("first")
    other = home.start("scheduler")
    other.await_line("Standing by: another process leads")

    def running(*services):
        return scrape(*services)("tasks", state="running")

    await_scrape(lambda: running(one, other) == 1)
    assert (running(other), scrape(other)("service_leading", service="scheduler")) == (None, 0)

    os.kill(one.pid_of("scheduler"), signal.SIGSTOP)
    await_scrape(lambda: running(other) == 1)
    assert running(one) is None
    await_scrape(lambda: scrape(one)("service_up", service="scheduler") == 0)

    one.kill("scheduler")
    home.open("first")
    assert run.await_end() == "success"
    await_scrape(lambda: scrape(other)("runs_finished_total") == 1)
    both = scrape(one, other)
    assert both("service_restarts_total", service="scheduler") == 1
    assert scrape(one)("tasks_scheduled_total") == 1  # from before its restart
    for name in ("tasks_scheduled_total", "tasks_finished_total", "task_duration_seconds_count"):
        assert both(name) == 2, name

    proxy.refuse()
    await_scrape(lambda: running(one, other) is None)
    assert scrape(one, other)("tasks_finished_total") == 2
