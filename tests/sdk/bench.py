"""Loads DAG files and runs their tasks in this process, against a store in memory."""

import asyncio
import json
import os
import textwrap
from datetime import UTC, datetime

import pytest

from tradewind import loader
from tradewind.model.records import UNMAPPED, RunRecord
from tradewind.model.states import RunState, RunType
from tradewind.protocol import requests
from tradewind.protocol.launch import Launch
from tradewind.protocol.runtime import use_runtime
from tradewind.sdk import values
from tradewind.sdk.execution import run_task
from tradewind.sdk.execution.triggers import run_trigger

DATE = datetime(2024, 3, 5, tzinfo=UTC)


def a_run(dag_id="d", *, conf=None, **fields):
    dates = dict.fromkeys(["logical_date", "data_interval_start", "data_interval_end"], DATE)
    usual = {"run_id": "run", "run_type": RunType.SCHEDULED, "state": RunState.RUNNING, **dates}
    text = json.dumps(conf or {}).encode()
    return RunRecord(dag_id=dag_id, run_after=DATE, conf=text, **usual | fields)


class Bench:
    def __init__(self, folder):
        self.folder = folder
        self.asked = []
        self.xcoms = {}  # by task id, map index and key
        self.variables = {}
        self.pinned = {}
        self.earlier_runs = []
        self.tasks = []

    def load(self, source, name="pipeline.py", **options):
        if isinstance(source, str):
            source = textwrap.dedent(source).lstrip("\n").encode()
        return loader.load_file(self.folder / name, source, **options)

    def spec(self, source):
        loaded = self.load(source)
        assert loaded.problems == []
        (spec,) = loaded.specs
        return spec

    def launch(self, dag, task_id, run=None, **fields):
        fields = {"start_date": datetime.now(UTC), "run": run or a_run(dag.dag_id)} | fields
        return Launch(attempt=1, fileloc=dag.fileloc, task_id=task_id, **fields)

    def conclude(self, dag, task_id, **fields):
        launch = self.launch(dag, task_id, **fields)
        conclusion = run_task(dag, launch)
        for key, value in conclusion.result.xcoms.items():
            self.xcoms[task_id, launch.map_index, key] = value
        return conclusion

    def run(self, dag, task_id, **fields):
        return self.conclude(dag, task_id, **fields).result.report

    def value(self, dag, task_id, **fields):
        """Run a task that must succeed, and give what it returned."""
        result = self.conclude(dag, task_id, **fields).result
        assert (result.report.outcome, result.report.error) == ("success", None)
        return values.decode(result.xcoms["return_value"]) if result.xcoms else None

    def defer_and_wait(self, dag, task_id):
        """The handoff with which a task that defers will resume."""
        deferred = self.conclude(dag, task_id).result
        assert (deferred.report.outcome, deferred.report.error) == ("deferred", None)
        return self.wait(dag, task_id, deferred.handoff)

    def wait(self, dag, task_id, handoff):
        fired = asyncio.run(run_trigger(self.launch(dag, task_id, handoff=handoff)))
        assert fired.report.outcome == "triggered"
        return fired.handoff

    def push(self, task_id, value, key="return_value", map_index=UNMAPPED):
        self.xcoms[task_id, map_index, key] = values.encode(value)

    def ask(self, request):
        self.asked.append(request)
        match request:
            case requests.GetXComs():
                rows = self._rows(request.task_ids, request.key, request.map_indexes)
                return rows[request.offset :][: request.limit]
            case requests.CountXComs():
                return len(self._rows((request.task_id,), request.key, None))
            case requests.SetXCom():
                self.xcoms[request.task_id, request.map_index, request.key] = request.value
            case requests.GetVariable():
                return self.variables.get(request.key)
            case requests.SetVariable():
                self.variables[request.key] = request.value
            case requests.FindRuns():
                return [
                    run
                    for run in self.earlier_runs
                    if request.state in (None, run.state)
                    and request.is_manual in (None, run.run_type == "manual")
                    and not (request.since and run.logical_date < request.since)
                ]
            case requests.FindTasks():
                return [t for t in self.tasks if t.task_id in (request.task_ids or [t.task_id])]
            case requests.GetPinnedRules():
                return self.pinned
        return None

    def _rows(self, task_ids, key, map_indexes):
        return [
            requests.XComRow("run", task_id, index, name, value)
            for (task_id, index, name), value in sorted(self.xcoms.items())
            if (task_ids is None or task_id in task_ids)
            and key in (None, name)
            and (map_indexes is None or index in map_indexes)
        ]


@pytest.fixture
def bench(tmp_path, monkeypatch):
    before = dict(os.environ)
    for name in [name for name in before if name.startswith(("AIRFLOW", "TRADEWIND"))]:
        del os.environ[name]
    os.environ["TRADEWIND_HOME"] = str(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    with use_runtime(found := Bench(tmp_path)):
        yield found
    # A task sets variables of its own.
    os.environ.clear()
    os.environ.update(before)
