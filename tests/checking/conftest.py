import json
import os
import textwrap

import pytest
from support.command import run_command


class AirflowHome:
    """An `AIRFLOW_HOME` that Tradewind has never seen."""

    def __init__(self, path):
        self.path = path
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("AIRFLOW", "TRADEW"))}
        self.env["AIRFLOW_HOME"] = str(path)
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(textwrap.dedent(text).lstrip("\n"))

    def call(self, *options, status):
        """Every check is held to leaving the home as it was."""
        before = self._contents()
        done = run_command(["check", *map(str, options)], self.env)
        assert done.returncode == status, done.stdout + done.stderr
        assert self._contents() == before
        return done.stdout + done.stderr

    def check(self, *options, status):
        report = json.loads(self.call(*options, "-o", "json", status=status))
        report["files"] = {file["path"]: file for file in report["files"]}
        return report

    def _contents(self):
        return {path: path.is_file() and path.read_bytes() for path in self.path.rglob("*")}


@pytest.fixture
def airflow_home(tmp_path):
    (tmp_path / "airflow/dags").mkdir(parents=True)
    return AirflowHome(tmp_path / "airflow")
