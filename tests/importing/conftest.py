import json
import shutil
from pathlib import Path

import pytest
from importing.recordings import KEY, Recording, outcome
from support.home import Home

from tradewind.store import runs


class Switch(Home):
    """An installation with the recorded DAGs, beside the Airflow that has run them so far."""

    def __init__(self, path, url, airflow):
        super().__init__(path, url)
        self.airflow = airflow
        self.env |= {"RECORDED_ON": str(airflow.major), "CUT_OVER": "done"}
        self.configure("core", dags_are_paused_at_creation=True)
        shutil.copy(Path(__file__).with_name("pipelines.py"), self.dags)
        shutil.copytree(airflow.folder / "logs", path / "logs")
        if not url.startswith("sqlite"):
            self.call("db", "migrate")

    def take_over(self, *options):
        words = "import", "--from", self.airflow.url, "--fernet-key", KEY, "-o", "json"
        report = json.loads(self.call(*words, *options).stdout)
        for kind in ("left_out", "warnings"):
            report[kind] = Remarks({each["what"]: each["names"] for each in report[kind]})
        return report

    def unpaused(self):
        return {row["dag_id"] for row in self.rows("dags", "list") if row["is_paused"] == "False"}

    def outcomes(self):
        found = {}
        with self.database.read() as connection:
            for run in runs.listed(connection, None):
                tasks = [
                    (t.task_id, t.map_index, t.state) for t in runs.tasks_of(connection, run.id)
                ]
                dates = run.logical_date, run.data_interval_end
                found |= outcome(run.dag_id, run.run_id, *dates, run.state, tasks)
        return found


class Remarks(dict):
    def about(self, words):
        return [name for what, names in self.items() if words in what for name in names]


@pytest.fixture
def switch_from(request, tmp_path):
    def make(recording, url=None):
        airflow = Recording(recording, request, tmp_path)
        made = Switch(tmp_path, url or f"sqlite:///{tmp_path}/tradewind.db", airflow)
        request.addfinalizer(made.close)
        return made

    return make
