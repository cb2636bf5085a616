"""Which heats the rows need, in what order, and the command that runs each."""

from __future__ import annotations

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from racelib.measures import RUNS
from racelib.peers import PEERS

from .rows import Heat, Row, size_of

BENCHMARKS = Path(__file__).resolve().parent.parent
OURS = {
    "tradewind": [],
    "sqlite": ["--db", "sqlite"],
    "reuse": ["--set", "core.task_isolation=reuse"],
}
ENGINES = ("airflow", *OURS, *PEERS)
SHORT = ("wide", "mapped", "chain", "cli", "fair")
REPEATS = 3
DAGSTER_LIMIT_S = 45  # several waves of its slots
TIMEOUT_S = 1800


def needed(rows: list[Row]) -> list[Heat]:
    """Those that are compared come next to each other, as a machine's speed drifts."""
    compared = [heat for row in rows for heat in (row.ours, row.theirs)]
    return [heat for heat in dict.fromkeys([*compared, *(row.sqlite for row in rows)]) if heat]


def repeats(heat: Heat) -> int:
    """SQLite has no targets, so the sitting's time goes to the others."""
    return REPEATS if heat.engine in ("tradewind", "reuse") and heat.kind in SHORT else 1


@dataclass(frozen=True)
class Runner:
    tradewind: Path | None  # virtual environments
    airflow: Path | None
    peers: Path | None  # a folder of them
    limit_s: float
    shrink: int

    def cli(self, engine: str) -> Path:
        if engine in PEERS:
            option, program, venv = "peers", engine, self.peers and self.peers / engine
        elif engine == "airflow":
            option, program, venv = "airflow", "airflow", self.airflow
        else:
            option, program, venv = "tradewind", "tradewind", self.tradewind
        if not venv:
            raise FileNotFoundError(f"{engine} needs --{option}")
        if not (path := venv / "bin" / program).exists():
            raise FileNotFoundError(f"{path} does not exist")
        return path

    def version(self, engine: str) -> str:
        cli = self.cli(engine)
        package = "apache-airflow" if engine == "airflow" else cli.name
        script = f"import importlib.metadata as m; print(m.version({package!r}))"
        number = subprocess.check_output([cli.with_name("python"), "-c", script], text=True)
        return f"{package} {number.strip()}"

    def command(self, heat: Heat) -> list[str]:
        options = ["--cli", str(self.cli(heat.engine)), *OURS.get(heat.engine, [])]
        if heat.kind == "scheduler":
            return ["scheduler", *options, "--tasks", str(heat.size)]
        if heat.kind == "history":
            tasks = size_of("scheduler", self.shrink)
            return ["scheduler", *options, "--tasks", str(tasks), "--history", str(heat.size)]
        name = "tradewind" if heat.engine in OURS else heat.engine.replace("airflow", "airflow3")
        limit_s = {"airflow": self.limit_s, "dagster": DAGSTER_LIMIT_S}.get(heat.engine, 0)
        if limit_s and heat.kind in RUNS:
            options += ["--cut-off", f"{limit_s:g}"]
        timeout = f"{TIMEOUT_S + limit_s:g}"
        return ["race", "--engine", name, *options, "--timeout", timeout, heat.workload]

    def run(self, heat: Heat) -> dict[str, Any]:
        """The last line that its program prints, with `ok`."""
        program, *arguments = self.command(heat)
        command = [sys.executable, str(BENCHMARKS / program), *arguments]
        with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as child:
            try:
                lines = child.communicate()[0].splitlines()
            finally:  # after an interrupt, it must be given time to stop its engine
                child.terminate()
                child.wait()
        result = json.loads(lines[-1]) if lines else {"error": f"status {child.returncode}"}
        return result | {"ok": not child.returncode}
