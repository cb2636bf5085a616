import gzip
import logging
import os
import signal
import subprocess
import time
import zipfile
from pathlib import Path

import pytest
from compat.borrowed_cases import CASES, ENVIRONMENT, evaluate
from sdk.bench import DATE, a_run

from tradewind.compat.borrowed import files, history, processes, streams, telemetry
from tradewind.sdk.configuration import Configuration
from tradewind.sdk.exceptions import (
    AirflowException,
    AirflowNotFoundException,
    AirflowTaskTimeout,
    DagRunNotFound,
)
from tradewind.sdk.hooks import BaseHook
from tradewind.sdk.variables import Variable


@pytest.mark.parametrize("expression", CASES)
def test_a_helper_gives_what_airflow_gives(bench, expression):
    os.environ.update(ENVIRONMENT)
    assert evaluate(expression) == CASES[expression]


def test_the_earlier_of_two_timeouts_interrupts_and_the_outer_one_survives():
    with pytest.raises(AirflowTaskTimeout, match="outer"), processes.timeout(0.3, "outer"):
        with pytest.raises(AirflowTaskTimeout, match="inner"), processes.timeout(0.01, "inner"):
            time.sleep(5)
        with processes.timeout(60, "too late"):
            time.sleep(5)


def test_a_timeout_that_is_not_reached_leaves_nothing_behind():
    handler = signal.getsignal(signal.SIGALRM)
    with processes.timeout(1):
        pass
    assert signal.getsignal(signal.SIGALRM) is handler
    assert not 0 < signal.getitimer(signal.ITIMER_REAL)[0] <= 1


def test_a_command_sees_the_patched_environment_and_its_output_is_logged(caplog):
    caplog.set_level(logging.INFO)
    with processes.patch_environ({"GREETING": "hi"}), pytest.raises(subprocess.CalledProcessError):
        processes.execute_in_subprocess(["sh", "-c", "echo $GREETING; exit 3"])
    assert (caplog.messages[-1], os.environ.get("GREETING")) == ("hi", None)


def test_what_is_printed_can_go_to_a_logger(caplog):
    with streams.stdout_to_log(logging.getLogger("own"), logging.WARNING):
        print("100%", "done")
    assert caplog.messages == ["100% done"]


def test_files_are_read_out_of_archives(tmp_path):
    files.mkdirs(tmp_path / "a" / "b", 0o777)
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o777
    with zipfile.ZipFile(tmp_path / "dags.zip", "w") as archive:
        archive.writestr("sql/q.sql", "select 1")
    assert files.open_maybe_zipped(tmp_path / "dags.zip/sql/q.sql").read() == "select 1"
    assert files.correct_maybe_zipped(tmp_path / "dags.zip/x.py") == str(tmp_path / "dags.zip")
    (tmp_path / "n.gz").write_bytes(gzip.compress(b"plain"))
    assert Path(files.uncompress_file(tmp_path / "n.gz", ".gz", tmp_path)).read_text() == "plain"


def test_a_run_is_looked_up_by_its_date(bench):
    with pytest.raises(DagRunNotFound):
        history.get_dag_run_state("d", DATE)
    bench.earlier_runs = [a_run()]
    assert history.get_dag_run_state("d", DATE) == {"state": "running"}
    assert history.get_dag_runs("d", "RUNNING")[0]["execution_date"] == DATE.isoformat()
    with pytest.raises(AirflowNotFoundException, match="no task 'absent'"):
        history.get_task_instance("d", "absent", DATE)


def test_metrics_that_someone_expects_are_not_dropped_in_silence(bench, monkeypatch, caplog):
    monkeypatch.setenv("AIRFLOW__METRICS__OTEL_ON", "True")
    telemetry._statsd_of.cache_clear()
    telemetry._warn_if_expected.cache_clear()
    with telemetry.Stats.timer("load") as timer:
        telemetry.Stats.incr("rows")
    assert timer.duration > 0
    assert ["otel_on is set" in message for message in caplog.messages] == [True]


def test_conf_set_changes_what_is_read_and_says_what_it_cannot_change(bench, caplog):
    conf = Configuration()
    conf.set("acme", "mode", "fast")
    assert (conf["acme"], caplog.messages) == ({"mode": "fast"}, [])
    conf.set("core", "parallelism", "1")
    assert "does not change how Tradewind obeys [core] parallelism" in caplog.text


def test_a_secrets_backend_that_cannot_be_loaded_is_not_passed_over(bench, monkeypatch):
    monkeypatch.setenv("AIRFLOW__SECRETS__BACKEND", "acme.Vault")
    for get in Variable.get, BaseHook.get_connection:
        with pytest.raises(AirflowException, match="Vault, which cannot be loaded"):
            get("absent")


def test_a_connection_finds_the_hook_of_its_provider(provider):
    assert BaseHook.get_hook("shop", {"retries": 2}).given == {"acme_id": "shop", "retries": 2}


def test_conf_reads_a_member_of_an_enumeration_by_its_name(bench, monkeypatch):
    monkeypatch.setenv("AIRFLOW__ACME__ON", "SIGHUP")
    conf = Configuration()
    assert conf.getenum("acme", "on", signal.Signals) is signal.SIGHUP
    assert conf.getenum("acme", "off", signal.Signals, fallback="SIGINT") is signal.SIGINT


def test_an_async_operator_is_awaited(bench):
    dag = bench.load(
        "from airflow.sdk import DAG, BaseAsyncOperator\n"
        "class Own(BaseAsyncOperator):\n"
        "    async def aexecute(self, context): return context['ds']\n"
        "Own(task_id='a', dag=(d := DAG('d')))"
    ).dags["d"]
    assert bench.value(dag, "a") == "2024-03-05"
