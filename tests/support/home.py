"""A scratch installation, used through the real command as a person would use it."""

import json
import os
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest
from support.command import COMMAND, run_command
from support.rotation import DATABASES
from support.standalone import Standalone
from support.waiting import wait_for

from tradewind.store import attempts, runs
from tradewind.store.database import Database

_SERVERS = {"postgresql": "postgres", "mariadb": "mariadb"}

on_servers = pytest.mark.parametrize("database_url", list(_SERVERS), indirect=True)
on_postgresql = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
on_mariadb = pytest.mark.parametrize("database_url", ["mariadb"], indirect=True)

# One line, so that a test can count the lines of its own file.
PRELUDE = (
    "from datetime import *; import os, signal, subprocess, sys, time; "
    "from probe import hold, note; from tradewind import *; from tradewind.operators import *\n"
)


class Home:
    def __init__(self, path, url):
        self.path, self.dags = path, path / "dags"
        self.dags.mkdir()
        shutil.copy(Path(__file__).with_name("probe.py"), self.dags)
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("AIRFLOW", "TRADEW"))}
        self.env["TRADEWIND_HOME"] = str(path)
        self.configure("database", sql_alchemy_conn=url)
        self.configure("core", dags_are_paused_at_creation=False, task_stop_grace=1)
        self.configure("api", in_standalone=False)  # it takes seconds to start
        self.database = Database(url)
        self._started = []

    def configure(self, section, **settings):
        for key, value in settings.items():
            self.env[f"TRADEWIND__{section}__{key}".upper()] = str(value)

    def write(self, source, name="pipeline.py", prelude=PRELUDE):
        path = self.dags / name
        path.parent.mkdir(parents=True, exist_ok=True)
        (self.path / "draft").write_text(prelude + textwrap.dedent(source).lstrip("\n"))
        return (self.path / "draft").rename(path)

    def call(self, *arguments, status=0):
        done = run_command(list(map(str, arguments)), self.env)
        assert done.returncode == status, done.stdout + done.stderr
        assert "tradewind/cli/" not in done.stderr, "a traceback of ours: " + done.stderr
        return done

    def refusal(self, *arguments):
        done = self.call(*arguments, status=1)
        assert done.stdout == ""
        return done.stderr

    def rows(self, *arguments):
        return json.loads(self.call(*arguments, "-o", "json").stdout)

    def reasons(self, *subject):
        return self.rows("why", *subject)["reasons"]

    def spawn(self, *arguments, **options):
        return subprocess.Popen([COMMAND, *arguments], env=self.env, text=True, **options)

    def health(self):
        done = run_command(["health", "-o", "json"], self.env)
        report = json.loads(done.stdout)
        assert done.returncode == (report["status"] == "unhealthy")
        return report

    def start(self, command="standalone", *options):
        log = self.path / f"{command}{len(self._started)}.log"
        self._started.append(Standalone(self, log, command, *options))
        return self._started[-1]

    def trigger(self, dag_id="d", *options):
        (row,) = self.rows("dags", "trigger", dag_id, *options)
        return Run(self, dag_id, row["run_id"])

    def runs(self, dag_id="d"):
        """Oldest first."""
        with self.database.read() as connection:
            found = runs.listed(connection, dag_id)
        return [Run(self, dag_id, run.run_id) for run in reversed(found)]

    def sql(self, statement):
        with self.database.write() as connection:
            result = connection.exec_driver_sql(statement)
            return result.all() if result.returns_rows else None

    def notes(self, what=None):
        journal = self.path / "journal"
        lines = journal.read_text().split("\n")[:-1] if journal.exists() else []
        return [note for note in map(json.loads, lines) if what in (None, note["what"])]

    def story(self):
        return [note["what"] for note in self.notes()]

    def await_note(self, what, count=1):
        return wait_for(lambda: self.notes(what)[count - 1 :], self.story)[0]

    def open(self, gate):
        (self.path / f"{gate}.open").touch()

    def close(self):
        for standalone in self._started:
            standalone.close()
        self.database.close()


class Run:
    def __init__(self, home, dag_id, run_id):
        self._home, self.dag_id, self.run_id = home, dag_id, run_id

    @property
    def record(self):
        with self._home.database.read() as connection:
            return runs.named(connection, self.dag_id, self.run_id)

    @property
    def tasks(self):
        run = self.record
        with self._home.database.read() as connection:
            found = runs.tasks_of(connection, run.id)
        return {t.task_id + (f"[{t.map_index}]" if t.map_index >= 0 else ""): t for t in found}

    @property
    def states(self):
        return {name: task.state for name, task in self.tasks.items()}

    def attempts(self, kind="task"):
        run = self.record
        with self._home.database.read() as connection:
            return attempts.of_run(connection, run.id, kind)

    def await_end(self):
        wait_for(lambda: self.record.end_date, lambda: self.states)
        return self.record.state

    def await_state(self, name, state):
        wait_for(lambda: self.states.get(name) == state, lambda: self.states)
        return self.tasks[name]

    def log(self, task_id, *options):
        return self._home.call("tasks", "logs", self.dag_id, task_id, self.run_id, *options).stdout


@pytest.fixture(params=DATABASES)
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/tradewind.db"
    url = request.getfixturevalue(_SERVERS[request.param]).new_database()
    if request.param == "postgresql" and request.config.getoption("--pgbouncer"):
        return request.getfixturevalue("pgbouncer").before(url)
    return url


@pytest.fixture
def server(request, database_url):
    """The one that holds `database_url`."""
    return request.getfixturevalue(_SERVERS[request.node.callspec.params["database_url"]])


@pytest.fixture
def home(tmp_path, database_url):
    """On any kind of database: see `rotation`."""
    yield (made := Home(tmp_path, database_url))
    made.close()


@pytest.fixture
def sqlite_home(tmp_path):
    """For what does not depend on the database."""
    yield (made := Home(tmp_path, f"sqlite:///{tmp_path}/tradewind.db"))
    made.close()
