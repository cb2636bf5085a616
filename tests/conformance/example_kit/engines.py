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
    file_option = "--dagfile-path"

    def __init__(self, venv, project):
        self.venv, self.project = venv, project
        self.root = project / self.name
        self.home = self.root / "home"
        self.home.mkdir(parents=True)
        inherited = os.environ.items()
        self.env = {k: v for k, v in inherited if not k.startswith(("AIRFLOW", "TRADEWIND"))}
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
            task_id if str(index) in ("", "-1", "None") else f"{task_id}[{index}]": state or None
            for task_id, index, state in rows
        }
        return {"run": run_state, "tasks": tasks}

    def _states(self, dag_id):
        """The run's state, and each task's id, map index and state."""
        raise NotImplementedError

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
                cwd=self.root,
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

    def __init__(self, venv, project):
        super().__init__(venv, project)
        if not (site_packages(venv) / "airflow" / "sdk").is_dir():
            self.file_option = "--subdir"

    def _states(self, dag_id):
        # From its database, because each call of its command line takes seconds.
        with closing(sqlite3.connect(self.home / "airflow.db")) as database:
            runs = database.execute("SELECT state FROM dag_run WHERE dag_id = ?", [dag_id])
            tasks = database.execute(
                "SELECT task_id, map_index, state FROM task_instance WHERE dag_id = ?", [dag_id]
            )
            return next(runs, [None])[0], tasks.fetchall()


class Tradewind(Engine):
    name = "tradewind"

    def __init__(self, venv, project, airflow_venv):
        super().__init__(venv, project)
        # The examples import libraries that come with Airflow. Tradewind's own go first.
        self.env["PYTHONPATH"] = os.pathsep.join(
            str(site_packages(each)) for each in (venv, airflow_venv)
        )

    def _states(self, dag_id):
        if not (runs := self._rows("dags", "list-runs", dag_id)):
            return None, []
        rows = self._rows("tasks", "states-for-dag-run", dag_id, runs[0]["run_id"])
        return runs[0]["state"], [(r["task_id"], r.get("map_index"), r["state"]) for r in rows]

    def _rows(self, *args):
        command = [self.venv / "bin" / self.name, *args, "-o", "json"]
        done = subprocess.run(command, env=self.env, capture_output=True, timeout=SETUP_TIMEOUT)
        return json.loads(done.stdout) if done.returncode == 0 else []


def _special_files(folder, names):
    return [name for name in names if Path(folder, name).is_fifo()]
