"""Airflow and Tradewind, each in a scratch home, asked the same two questions."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path

from example_kit.files import site_packages

# A Tuesday: at weekends one example sleeps for an hour.
DATE = "2026-06-02T00:00:00+00:00"
SETUP_TIMEOUT = 600


class Problem(Exception):
    """A reason why an engine could not be observed."""


class Engine:
    name: str
    run_query: str
    task_query: str
    file_option = "--dagfile-path"

    def __init__(self, venv, project):
        self.venv, self.project = venv, project
        self.root = project / self.name
        self.home = self.root / "home"
        self.home.mkdir(parents=True)
        # Without cached bytecode, each of the many commands would compile a checkout again.
        dropped = "AIRFLOW", "TRADEWIND", "PYTHONDONTWRITEBYTECODE"
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(dropped)}
        self.env.update(
            AIRFLOW_HOME=str(self.home),
            AIRFLOW__CORE__DAGS_FOLDER=str(project / "dags"),
            AIRFLOW__CORE__PLUGINS_FOLDER=str(project / "plugins"),
            AIRFLOW__CORE__LOAD_EXAMPLES="False",
            PATH=f"{venv / 'bin'}{os.pathsep}{os.environ['PATH']}",
            SCARF_ANALYTICS="false",
            DO_NOT_TRACK="1",
            AWS_EC2_METADATA_DISABLED="true",
            NO_GCE_CHECK="true",
            TZ="UTC",
        )

    def load(self, files):
        """By file name: its errors, and the edges out of each task of each DAG."""
        output, probe = self.root / "loaded.json", Path(__file__).with_name("probe.py")
        self._restore_home()
        self._must("load", "python", "-P", probe, self.name, output, *files)
        return json.loads(output.read_text())

    def run(self, file, dag_id, timeout):
        """The states in which `dags test` leaves the run and its tasks, or None if time ran out."""
        self._restore_home()
        command = self.name, "dags", "test", dag_id, DATE, self.file_option, file
        if self._call(dag_id, timeout, *command) is None:
            return None
        run_state, rows = self._states(dag_id)
        tasks = {
            task_id if index < 0 else f"{task_id}[{index}]": state for task_id, index, state in rows
        }
        return {"run": run_state, "tasks": tasks}

    def _states(self, dag_id):
        """The run's state, and each task's id, map index and state."""
        # From the database, because calls of a command line would take longer than the run.
        with closing(sqlite3.connect(self.home / f"{self.name}.db")) as database:
            runs = database.execute(self.run_query, [dag_id])
            return next(runs, [None])[0], database.execute(self.task_query, [dag_id]).fetchall()

    @cached_property
    def _pristine(self):
        self._must("prepare", self.name, "db", "migrate")
        # The exit status is ignored: a file that does not import is reported by itself.
        self._call("prepare", SETUP_TIMEOUT, self.name, "dags", "reserialize")
        return shutil.copytree(self.home, self.root / "pristine", ignore=_special_files)

    def _restore_home(self):
        pristine = self._pristine
        shutil.rmtree(self.home)
        shutil.copytree(pristine, self.home)

    def _must(self, label, *command):
        if (status := self._call(label, SETUP_TIMEOUT, *command)) != 0:
            last = (self.root / f"{label}.log").read_text(errors="replace").splitlines()[-1:]
            raise Problem(f"{self.name} could not {label} (exit {status}): {''.join(last)}")

    def _call(self, label, timeout, program, *args):
        """The exit status, or None if time ran out. The output goes to `label`.log."""
        with (self.root / f"{label}.log").open("ab") as log:
            child = subprocess.Popen(
                [self.venv / "bin" / program, *args],
                env=self.env,
                cwd=self.project,  # one example needs Python files below it
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            return child.wait(timeout)
        except subprocess.TimeoutExpired:
            return None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()


class Airflow(Engine):
    name = "airflow"
    run_query = "SELECT state FROM dag_run WHERE dag_id = ?"
    task_query = "SELECT task_id, map_index, state FROM task_instance WHERE dag_id = ?"

    def __init__(self, venv, project):
        super().__init__(venv, project)
        if not (site_packages(venv) / "airflow" / "sdk").is_dir():
            self.file_option = "--subdir"


class Tradewind(Engine):
    name = "tradewind"
    run_query = "SELECT state FROM tw_run WHERE dag_id = ?"
    task_query = (
        "SELECT task_id, map_index, tw_task.state FROM tw_task "
        "JOIN tw_run ON tw_run.id = run WHERE dag_id = ?"
    )

    def __init__(self, venv, project, airflow_venv):
        super().__init__(venv, project)
        # The examples import libraries that come with Airflow. Tradewind's own go first.
        self.env["PYTHONPATH"] = os.pathsep.join(
            str(site_packages(each)) for each in (venv, airflow_venv)
        )


def _special_files(folder, names):
    return [name for name in names if Path(folder, name).is_fifo()]
