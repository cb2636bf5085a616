"""Traces, as an OTLP receiver gets them."""

import os
from datetime import UTC, datetime
from itertools import pairwise

import pytest
from support.collectors import get
from support.waiting import wait_for

from tradewind.config.sources import ConfigError
from tradewind.model.records import RunRecord
from tradewind.telemetry import exporters
from tradewind.telemetry.trace_ids import traceparent

PIPELINE = """
from contextlib import suppress

with DAG("d"):
    @task
    def extract():
        note("extract", has_imported="opentelemetry" in sys.modules)
        import opentelemetry.sdk.trace  # which imports the API when it is only half there itself
        from opentelemetry import trace
        key, tracer = Variable.get("api_key"), trace.get_tracer("bank")
        with suppress(OSError), tracer.start_as_current_span("read ledger") as span:
            span.set_attributes({"url": f"/ledger?key={key}", "keys": [key]})
            hold("read")
            raise OSError(f"{key} is refused.")

    @task(retries=1, retry_delay=timedelta(0))
    def check(ti):
        assert ti.try_number == 2, "Account 4711 is overdrawn."

    tell = BashOperator(task_id="tell", bash_command='echo "$TRACEPARENT" > $TRADEWIND_HOME/told')
    extract() >> check() >> tell
"""


def test_a_run_is_one_trace_through_a_restart_and_a_collector_that_hangs_holds_up_nothing(
    home, otlp
):
    otlp.take_traces_of(home)
    home.configure("traces", otel_debug_traces_on=True, otel_service="settlement")
    home.configure("metrics", prometheus_on=False)
    home.env["AIRFLOW_VAR_API_KEY"] = "open-sesame"
    home.write(PIPELINE)
    standalone, run = home.start(), home.trigger()
    assert home.await_note("extract")["has_imported"] is False
    assert get(standalone.port, "/metrics").status_code == 404

    run.await_state("extract", "running")
    standalone.kill("scheduler")
    home.open("read")
    assert run.await_end() == "success"

    (root,) = wait_for(lambda: otlp.named("dag_run.d"))
    wait_for(lambda: otlp.named("scheduler.batch"))
    assert (root.parent, root.has_failed) == ("", False)
    assert root.attributes["service.name"] == "settlement"
    assert root.attributes["airflow.dag_run.run_id"] == run.run_id
    attempts = otlp.under(root)
    assert [(each.name, each.has_failed) for each in attempts] == [
        ("task_run.extract", False),
        ("task_run.check", True),
        ("task_run.check", False),
        ("task_run.tell", False),
    ]
    for attempt, stored in zip(attempts, run.attempts(), strict=True):
        waiting, queued, running = phases = otlp.under(attempt)
        assert [each.name for each in phases] == ["waiting", "queued", "running"]
        assert (
            root.start <= attempt.start == waiting.start <= running.end == attempt.end <= root.end
        )
        assert all(one.end == other.start for one, other in pairwise(phases))
        times = stored.queued_at, stored.started_at, stored.ended_at
        assert [queued.start, running.start, running.end] == [
            round(each.timestamp() * 1e6) * 1000 for each in times
        ]
    extracting, *_, telling = otlp.named("running")
    (own,) = wait_for(lambda: otlp.under(extracting))
    assert (own.name, own.attributes["url"]) == ("read ledger", "/ledger?key=***")
    assert "OSError: *** is refused." in own.whole
    assert not [each for each in otlp.spans if "sesame" in each.whole or "overdrawn" in each.whole]
    assert (home.path / "told").read_text() == f"00-{root.trace}-{telling.id}-01\n"
    batch, steps = (
        otlp.named("scheduler.batch")[-1],
        ["read", "decide", "upkeep", "commit", "dispatch"],
    )
    wait_for(lambda: [each.name for each in otlp.under(batch)] == steps)

    otlp.answering.clear()
    unheard = home.trigger()
    assert unheard.await_end() == "success"
    assert "The collector has not taken this task's last spans" in unheard.log("extract")
    assert standalone.stop() == 0
    assert home.rows("incidents", "list")[1:] == []


def test_a_variable_that_the_sdk_refuses_stops_no_scheduler_and_no_task(sqlite_home, otlp):
    otlp.take_traces_of(home := sqlite_home)
    home.env["OTEL_BSP_MAX_QUEUE_SIZE"] = "100"  # which is less than one export
    home.write("""
        with DAG("d"):
            @task
            def extract():
                from opentelemetry import trace
                trace.get_tracer("bank").start_span("read ledger").end()

            extract()
    """)
    scheduler, run = home.start("scheduler"), home.trigger()
    scheduler.await_line("No traces are sent. OpenTelemetry's SDK cannot be set up")
    assert run.await_end() == "success"
    assert "max_queue_size" in run.log("extract")


@pytest.fixture
def environment(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TRADEWIND_HOME", str(tmp_path))
    monkeypatch.setenv("AIRFLOW__TRACES__OTEL_ON", "True")
    return monkeypatch.setenv


def test_a_ratio_samples_whole_runs(environment):
    environment("OTEL_TRACES_SAMPLER", "parentbased_traceidratio")
    environment("OTEL_TRACES_SAMPLER_ARG", "0.25")
    due = datetime(2024, 1, 1, tzinfo=UTC)
    runs = [
        RunRecord(id=n, dag_id="d", run_id="r", run_type="manual", run_after=due)
        for n in range(400)
    ]
    flags = [{traceparent(run, attempt)[-2:] for attempt in (1, 2)} for run in runs]
    assert flags.count({"01"}) == 400 - flags.count({"00"}) == pytest.approx(100, abs=25)


def test_the_standard_variables_come_before_the_settings(environment):
    environment("AIRFLOW__TRACES__OTEL_HOST", "collector.invalid")
    environment("AIRFLOW__TRACES__OTEL_SSL_ACTIVE", "True")
    (choice,) = exporters.chosen()
    assert choice.arguments == {"endpoint": "https://collector.invalid:8889/v1/traces"}
    environment("OTEL_EXPORTER_OTLP_ENDPOINT", "http://other.invalid")
    assert exporters.chosen()[0].arguments == {}


@pytest.mark.parametrize(
    ("name", "value", "cure"),
    [
        ("OTEL_TRACES_SAMPLER", "xray", "must be always_on, always_off or traceidratio"),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json", "must be http/protobuf or grpc"),
        ("OTEL_TRACES_EXPORTER", "otlp,zipkn", "'zipkn' is not installed"),
    ],
)
def test_what_cannot_be_obeyed_is_refused(environment, name, value, cure):
    environment(name, value)
    with pytest.raises(ConfigError, match=cure):
        exporters.check()
