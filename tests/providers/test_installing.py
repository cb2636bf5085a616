"""Each test makes a new environment, and installs from the package index."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
UV = ROOT / ".venv/bin/uv"
PINS = Path(__file__).with_name("requirements.txt").read_text().split()
(SLACK,) = (pin for pin in PINS if pin.startswith("apache-airflow-providers-slack=="))

DAG = """
from airflow import DAG
from airflow.decorators import task
from airflow.providers.common.sql.hooks.sql import DbApiHook
from airflow.providers.slack.transfers.sql_to_slack_webhook import SqlToSlackWebhookOperator

@task
def look():
    hook = DbApiHook.get_hook("chat")
    print("found", type(hook).__name__, "on", DbApiHook.__base__.__module__)

with DAG("d", schedule=None):
    look()
"""

pytestmark = pytest.mark.timeout(600)


class Environment:
    def __init__(self, folder, *packages):
        self._bin = folder / "venv/bin"
        self._env = os.environ | {
            "AIRFLOW_CONN_CHAT": "slack://:dummy@",
            "PATH": f"{UV.parent}:{os.environ['PATH']}",
            "TRADEWIND_HOME": str(folder),
        }
        (folder / "dags").mkdir()
        (folder / "dags/pipeline.py").write_text(DAG)
        subprocess.check_call([UV, "venv", "-q", "--python", sys.executable, folder / "venv"])
        install = [UV, "pip", "install", "-q", "--python", self._bin / "python"]
        subprocess.check_call([*install, "-e", ROOT, *packages])

    def call(self, *arguments, status=0):
        command = [self._bin / "tradewind", *arguments]
        done = subprocess.run(command, env=self._env, text=True, capture_output=True, check=False)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    @property
    def has_airflow(self):
        return (self._bin / "airflow").exists()

    def check_the_provider(self):
        rows = json.loads(self.call("providers", "list", "-o", "json").stdout)
        listed = {f"{row['package_name']}=={row['version']}" for row in rows}
        assert SLACK in listed
        assert "providers-common-sql" in str(listed)
        assert "providers-standard" not in str(listed)
        done = self.call("dags", "test", "d")
        assert "found SlackHook on tradewind.sdk.hooks" in done.stdout + done.stderr


@pytest.mark.parametrize("installers", [["pip"], []], ids=["pip", "uv"])
def test_the_command_installs_a_provider_and_its_siblings_without_airflow(tmp_path, installers):
    environment = Environment(tmp_path, *installers)
    environment.call("providers", "install", SLACK.removeprefix("apache-airflow-providers-"))
    assert not environment.has_airflow
    environment.check_the_provider()
    refusal = environment.call("providers", "install", "slack==0.0.1", status=1).stderr
    assert "slack==0.0.1 could not be installed" in refusal


def test_a_provider_that_brings_airflow_still_runs_on_tradewind(tmp_path):
    environment = Environment(tmp_path, SLACK)
    assert environment.has_airflow
    environment.check_the_provider()
