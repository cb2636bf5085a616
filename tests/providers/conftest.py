import json
import os

import pytest
from support.receivers import authority, mail_server  # noqa: F401
from support.waiting import wait_for

from tradewind import compat

os.environ.update(AWS_ACCESS_KEY_ID="dummy", AWS_SECRET_ACCESS_KEY="dummy", no_proxy="127.0.0.1")
compat.install()

# `report(x=task.output)` hands results to the test.
PRELUDE = """\
from datetime import *
from probe import note
from airflow.sdk import *
report = task(task_id="report")(lambda values: note("report", values=values) and None)
"""


class Site:
    """An installation that runs one DAG, `d`, under `standalone`."""

    def __init__(self, home):
        self.home = home

    def connect(self, conn_id, **parts):
        self.home.env[f"AIRFLOW_CONN_{conn_id.upper()}"] = json.dumps(parts)

    def start(self, source):
        path = self.home.write(source, prelude=PRELUDE)
        self.home.start()
        wait_for(lambda: self.home.rows("dags", "list") or self._import_errors(), lambda: path)
        assert self._import_errors() == []
        self.run = self.home.trigger()
        return self.run

    def finish(self, state="success"):
        """Returns what the DAG reported."""
        assert self.run.await_end() == state, self._failures()
        return next((each["values"] for each in self.home.notes("report")), None)

    def succeed(self, source):
        self.start(source)
        return self.finish()

    def deferrals(self):
        return len(self.run.attempts("trigger"))

    def _import_errors(self):
        return self.home.rows("dags", "list-import-errors")

    def _failures(self):
        failed = [name for name, state in self.run.states.items() if state == "failed"]
        return "\n".join(self.run.log(name.partition("[")[0])[-3000:] for name in failed)


@pytest.fixture
def site(sqlite_home):
    return Site(sqlite_home)


@pytest.fixture
def warehouse(site, postgres):
    """An empty PostgreSQL database, as the Connection `postgres_default`."""
    name = postgres.new_database().rpartition("/")[2]
    address = {"host": "127.0.0.1", "port": postgres.port, "login": "tester", "password": "dummy"}
    site.connect("postgres_default", conn_type="postgres", schema=name, **address)
    return f"postgresql://tester@127.0.0.1:{postgres.port}/{name}"
