"""Asking a real Airflow about DAG files, with a home and a database that are thrown away."""

import os
import shutil
import subprocess
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from tradewind.config import settings
from tradewind.config.sources import scratch
from tradewind.model.errors import TradewindError
from tradewind.model.secrets import known

RUNS_COMPARED = 5
_PATIENCE = 120.0  # seconds, for its start and for each file
_WRITTEN_TO = ("airflow.cfg", "airflow.db", "logs", "unittests.cfg")


class Dag(Struct, frozen=True):
    tasks: dict[str, list[str]]  # each with its upstreams
    catchup: bool
    start: datetime | None
    runs: list[tuple[datetime, datetime]] = []  # each one's logical date, and when it is due
    trouble: str | None = None  # why there are none


class File(Struct, frozen=True):
    dags: dict[str, Dag]
    error: str | None


class View(Struct, frozen=True):
    version: str
    since: datetime  # from when the runs were listed
    files: dict[str, File]


def python_of(command: Path) -> Path:
    script = Path(shutil.which(command.expanduser()) or command).absolute()
    if not script.is_file():
        raise TradewindError(f"There is no command {command}. Give --against `which airflow`.")
    with script.open("rb") as file:
        named = os.fsdecode(file.readline(4096)).removeprefix("#!").split()[:1]
    # Where the path is long or has a space, installers name a shell, which starts the neighbour.
    for python in (*map(Path, named), script.resolve().with_name("python")):
        if python.name.startswith("python") and python.is_file():
            return python
    raise TradewindError(
        f"Cannot tell which Python runs {script}. Give --against the `airflow` in the bin folder "
        "of Airflow's environment, and not a wrapper."
    )


def ask(python: Path, files: dict[str, str], secrets: dict[str, str]) -> View:
    """`files` are paths, by the names that they get in the view. `secrets` are its environment."""
    home = scratch() / "airflow"
    environment = _environment(home)
    # A copy, as Python puts a script's folder on its path, and ours has no place there.
    probe = shutil.copy(Path(__file__).with_name("airflow_probe.py"), scratch())
    job = {
        "files": files,
        "folder": str(settings.DAGS_FOLDER.get()),
        "database": f"{home}/airflow.db",
        "secrets": secrets,
        "count": RUNS_COMPARED,
        "patience": _PATIENCE,
    }
    answer, log = home / "answer.json", home / "output.log"
    try:
        with log.open("wb") as output:
            subprocess.run(
                [python, probe, answer],
                input=msgspec.json.encode(job),
                stdout=output,
                stderr=output,
                env=environment,
                timeout=_PATIENCE * (len(files) + 1),
            )
        return msgspec.json.decode(answer.read_bytes(), type=View)
    except (FileNotFoundError, subprocess.TimeoutExpired):
        last = log.read_text(errors="replace").strip().rpartition("\n")[2]
        raise TradewindError(
            f"The Airflow of {python} gave no answer: {known.hide(last) or 'it printed nothing'}. "
            "See that `airflow version` works here."
        ) from None


def _environment(home: Path) -> dict[str, str]:
    """Its own settings and files, except for all that it would write to."""
    real = Path(os.environ.get("AIRFLOW_HOME") or "~/airflow").expanduser().absolute()
    home.mkdir()
    for entry in real.glob("*"):
        if not entry.name.startswith(_WRITTEN_TO):
            (home / entry.name).symlink_to(entry)
    config = Path(os.environ.get("AIRFLOW_CONFIG") or real / "airflow.cfg").expanduser()
    if config.is_file():
        shutil.copyfile(config, home / "airflow.cfg")
    database, logs = f"sqlite:///{home}/airflow.db", f"{home}/logs"
    # Each goes under every section that has had it.
    moved = {
        "CORE DATABASE": {
            "SQL_ALCHEMY_CONN": database,
            "SQL_ALCHEMY_CONN_ASYNC": database.replace("sqlite", "sqlite+aiosqlite", 1),
            "SQL_ALCHEMY_SCHEMA": "",
        },
        "CORE LOGGING": {
            "BASE_LOG_FOLDER": logs,
            "DAG_PROCESSOR_MANAGER_LOG_LOCATION": f"{logs}/manager.log",
            "DAG_PROCESSOR_CHILD_PROCESS_LOG_DIRECTORY": logs,
            "LOGGING_CONFIG_CLASS": "",
            "REMOTE_LOGGING": "False",
        },
        "SCHEDULER METRICS": {"CHILD_PROCESS_LOG_DIRECTORY": logs, "STATSD_ON": "False"},
        "CORE": {"DAGS_FOLDER": str(settings.DAGS_FOLDER.get()), "LOAD_EXAMPLES": "False"},
    }
    return {
        **{name: text for name, text in os.environ.items() if not name.startswith("TRADEWIND")},
        **{
            f"AIRFLOW__{section}__{key}": text
            for sections, values in moved.items()
            for section in sections.split()
            for key, text in values.items()
        },
        "AIRFLOW_HOME": str(home),
        "AIRFLOW_CONFIG": str(home / "airflow.cfg"),
        "_AIRFLOW__SKIP_DATABASE_EXECUTOR_COMPATIBILITY_CHECK": "1",
    }
