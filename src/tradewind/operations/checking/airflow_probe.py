"""Describes DAG files as a real Airflow sees them. It is run by that Airflow's own Python.

So it imports nothing of Tradewind's, and keeps to what Python 3.7 has. It reads its job from stdin,
and writes one JSON document to the file that its argument names.
"""

from __future__ import annotations

import json
import os
import signal
import sys
import tempfile
import warnings
from contextlib import suppress
from datetime import datetime, timezone
from importlib import import_module
from pathlib import Path
from typing import Any

_UTC = timezone.utc  # noqa: UP017
# Imported once, and not in each file's fork.
_USUAL = ("airflow.operators.bash", "airflow.operators.python", "airflow.decorators", "airflow.sdk")


def _find(name: str, *modules: str) -> Any:
    """From the first of the modules that has it in this release. None if none does."""
    for module in modules:
        with suppress(ImportError, AttributeError):
            return getattr(import_module(module), name)
    return None


def _text(moment: Any) -> str | None:
    return datetime.fromtimestamp(moment.timestamp(), _UTC).isoformat() if moment else None


def _runs_by_timetable(dag: Any, earliest: Any, latest: Any, count: int) -> list[Any]:
    to_core = _find("coerce_to_core_timetable", "airflow.serialization.encoders")
    timetable = to_core(dag.timetable) if to_core else dag.timetable
    in_utc = _find("coerce_datetime", "airflow.sdk.timezone", "airflow.utils.timezone")
    restriction = _find("TimeRestriction", "airflow.timetables.base")
    bounds = restriction(in_utc(earliest), in_utc(latest), True)
    runs: list[Any] = []
    last = None
    while len(runs) < count:
        info = timetable.next_dagrun_info(last_automated_data_interval=last, restriction=bounds)
        if not info:
            break
        last = info.data_interval
        runs.append([last.start, info.run_after])
    return runs


def _runs_before_timetables(dag: Any, earliest: Any, latest: Any, count: int) -> list[Any]:
    if not dag.schedule_interval:
        return []
    if dag.schedule_interval == "@once":
        return [[earliest, earliest]] if not latest or earliest <= latest else []
    runs: list[Any] = []
    date = dag.normalize_schedule(earliest)
    while len(runs) < count and not (latest and date > latest):
        runs.append([date, dag.following_schedule(date)])
        date = runs[-1][1]
    return runs


def _describe(dag: Any, since: datetime, count: int) -> dict[str, Any]:
    starts = [each.start_date for each in (dag, *dag.tasks) if each.start_date]
    start = min(starts, default=None)
    described: dict[str, Any] = {
        "tasks": {task.task_id: sorted(task.upstream_task_ids) for task in dag.tasks},
        "catchup": bool(dag.catchup),
        "start": _text(start),
    }
    ends = [task.end_date for task in dag.tasks]
    latest = max([*ends, dag.end_date or ends[0]]) if ends and all(ends) else dag.end_date
    follow = _runs_by_timetable if hasattr(dag, "timetable") else _runs_before_timetables
    try:
        runs = follow(dag, max(start or since, since), latest, count)
        described["runs"] = [list(map(_text, run)) for run in runs]
    except Exception as error:
        described["trouble"] = f"{type(error).__name__}: {error}"
    return described


def _load(path: str, since: datetime, count: int) -> dict[str, Any]:
    bag_class = _find("DagBag", "airflow.dag_processing.dagbag", "airflow.models")
    bag = bag_class(path, safe_mode=False)
    errors = [str(text).strip().splitlines()[-1] for text in bag.import_errors.values()]
    dags = {dag_id: _describe(dag, since, count) for dag_id, dag in bag.dags.items()}
    return {"dags": dags, "error": errors[0] if errors else None}


def _in_a_fork(path: str, since: datetime, job: dict[str, Any]) -> Any:
    with tempfile.TemporaryFile("w+") as answer:
        child = os.fork()
        if not child:
            try:
                signal.setitimer(signal.ITIMER_PROF, job["patience"])  # Airflow has the alarm
                json.dump(_load(path, since, job["count"]), answer)
                answer.flush()
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        answer.seek(0)
        with suppress(ValueError):
            return json.load(answer)
    return {"dags": {}, "error": "The process that imported it died, or took too long."}


def main() -> None:
    job = json.load(sys.stdin)
    os.environ.update(job["secrets"])
    warnings.simplefilter("ignore")
    version = import_module("airflow").__version__
    settings = import_module("airflow.settings")
    if not str(settings.SQL_ALCHEMY_CONN).endswith(job["database"]):
        sys.exit("It does not take another database from the environment, so it was not used.")
    # Empty tables, so that a Variable that is not there is missing, and not an error.
    models = import_module("airflow.models")
    getattr(models, "import_all_models", tuple)()
    for table in models.Variable.metadata.tables.values():
        with suppress(Exception):  # such as one that SQLite cannot hold
            table.create(settings.engine, checkfirst=True)
    settings.engine.dispose()
    if job["folder"] not in sys.path:  # Airflow 3 leaves that to whoever makes the bag
        sys.path.append(job["folder"])
    for module in ("airflow.models.dagbag", "airflow.dag_processing.dagbag", *_USUAL):
        _find("__name__", module)
    since = datetime.now(_UTC).replace(microsecond=0)
    files = {name: _in_a_fork(path, since, job) for name, path in job["files"].items()}
    answer = {"version": version, "since": _text(since), "files": files}
    Path(sys.argv[1]).write_text(json.dumps(answer))
    os._exit(0)  # without waiting for a plugin's threads


if __name__ == "__main__":
    main()
