"""The file of each log, laid out as Airflow lays them out."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from tradewind.config import settings
from tradewind.model.code import Provenance
from tradewind.model.records import UNMAPPED

_LONGEST_NAME = 255


class Subject(NamedTuple):
    """Whose log it is: a try's or, with no task, that of a run's callbacks.

    The log shipper's files store it by position, so a new field goes last, with a default.
    """

    dag_id: str
    run_id: str
    task_id: str = ""
    map_index: int = UNMAPPED
    try_number: int = 0

    @property
    def path(self) -> Path:
        return of_try(*self) if self.task_id else of_run_callback(self.dag_id, self.run_id)


def of_dag(dag_id: str) -> Path:
    return settings.LOG_FOLDER.get() / _part("dag_id", dag_id)


def name_of_run(run_id: str) -> str:
    """Of its folder."""
    return _part("run_id", run_id)


@lru_cache(maxsize=1024)
def of_run(dag_id: str, run_id: str) -> Path:
    return of_dag(dag_id) / name_of_run(run_id)


def of_try(dag_id: str, run_id: str, task_id: str, map_index: int, try_number: int) -> Path:
    """Reschedules, deferrals and callbacks add to the log of the try that they belong to."""
    index = "" if map_index == UNMAPPED else f"map_index={map_index}"
    return Path(
        of_run(dag_id, run_id), _part("task_id", task_id), index, f"attempt={try_number}.log"
    )


def of_run_callback(dag_id: str, run_id: str) -> Path:
    return of_run(dag_id, run_id) / "callback.log"


def of_import(dag_file: Path, provenance: Provenance | None = None) -> Path:
    """What a DAG file printed when it was last parsed."""
    if provenance:
        within = Path(provenance.bundle, f"{provenance.file}.log")
        return settings.LOG_FOLDER.get() / "dag_processor" / within
    folder = settings.DAGS_FOLDER.get()
    inside = dag_file.relative_to(folder) if dag_file.is_relative_to(folder) else dag_file.name
    return settings.LOG_FOLDER.get() / "dag_processor" / f"{inside}.log"


def of_canary() -> Path:
    return settings.LOG_FOLDER.get() / "canary.log"


def of_watcher(name: str) -> Path:
    return settings.LOG_FOLDER.get() / "triggerer" / _part("watcher", f"{name}.log")


def _part(label: str, value: str) -> str:
    text = "".join(c if c.isalnum() else quote(c, safe=":+") for c in value)
    name = f"{label}={text}".encode()
    if len(name) <= _LONGEST_NAME:
        return name.decode()
    return f"{name[:200].decode(errors='ignore')}~{hashlib.sha256(name).hexdigest()[:16]}"
