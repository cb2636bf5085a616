"""CI has no Airflow, so a script gives the answer that a real one has given to `record`."""

import ast
import shutil
from pathlib import Path

import pytest

from tradewind.operations.checking import airflow_probe

HERE = Path(__file__).parent


@pytest.fixture
def airflow_of(airflow_home, tmp_path):
    shutil.copy(HERE / "compared/pipelines.py", airflow_home.path / "dags")

    def install(version):
        python, command = tmp_path / "python", tmp_path / "airflow-command"
        python.write_text(f'#!/bin/sh\ncp "{HERE}/recordings/{version}.json" "$2"\n')
        python.chmod(0o755)
        command.write_text(f"#!{python}\n")
        return command

    return install


@pytest.mark.parametrize("version", ["1.10.15", "2.11.2", "3.3.2"])
def test_tasks_edges_and_runs_are_those_of_each_airflow(airflow_home, airflow_of, version):
    airflow_home.env["AIRFLOW__CORE__AIRFLOW_RULES"] = "3" if version[0] == "3" else "2"

    report = airflow_home.check("--strict", "--against", airflow_of(version), status=0)

    assert report["airflow"] == version
    assert len(report["files"]["pipelines.py"]["dags"]) == 4


def test_a_difference_is_named(airflow_home, airflow_of):
    source = airflow_home.path / "dags/pipelines.py"
    source.write_text(source.read_text() + "nightly.set_dependency('extract', 'load')\n")
    airflow_home.env["AIRFLOW_VAR_REGIONS"] = "emea"

    file = airflow_home.check("--against", airflow_of("3.3.2"), status=3)["files"]["pipelines.py"]

    tasks, edges, runs = (e["message"] for e in file["errors"] if e["dag_id"] == "nightly")
    assert file["verdict"] == "differs"
    assert tasks == "Only Airflow has the tasks apac."
    assert edges == "Only Tradewind has the edges extract >> load."
    assert runs.startswith("Where Airflow has the run for ")
    assert runs.endswith("Set [core] airflow_rules to 3.")


def test_the_probe_keeps_to_the_syntax_of_airflow_1s_python():
    assert ast.parse(Path(airflow_probe.__file__).read_text(), feature_version=(3, 7)).body
