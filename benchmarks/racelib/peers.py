"""Orchestrators that do not run DAG files. Each has a program in peers/ that takes orders."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

from .cluster import wait_for
from .entrant import Entrant
from .processes import RaceError, environment
from .rest import Rest
from .workloads import Dag

PEERS = ("prefect", "dbos", "dagster")
PEER_WORKLOADS = ("wide", "chain")
PROGRAMS = Path(__file__).resolve().parent.parent / "peers"


class Peer(Entrant):
    def __init__(self, name: str, cli: Path, scratch: Path, db_url: str, slots: int) -> None:
        super().__init__(name, scratch)
        self._cli = cli
        self._dags: dict[str, Dag] = {}
        address = db_url.partition("://")[2]
        self._env = environment(cli) | {
            "RACE_SLOTS": str(slots),
            "RACE_DATABASE_URL": f"postgresql://{address}",
            "PYTHONPATH": str(PROGRAMS),
            "DAGSTER_DISABLE_TELEMETRY": "1",
            "PREFECT_HOME": str(self.home),
            "PREFECT_API_URL": f"http://127.0.0.1:{self.port}/api",
            "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"postgresql+asyncpg://{address}",
            "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
            "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
            "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
            "PREFECT_SERVER_UI_ENABLED": "false",
            "PREFECT_LOGGING_LEVEL": "WARNING",
        }

    def prepare(self, dags: list[Dag], journal: Path) -> None:
        self._dags = {dag.dag_id: dag for dag in dags}
        self._env["RACE_JOURNAL"] = str(journal)

    def start(self) -> None:
        if self.name == "prefect":
            address = "--host", "127.0.0.1", "--port", str(self.port)
            self.services["server"] = self._launch("server", self._cli, "server", "start", *address)
            wait_for(self._server_answers, "Prefect's server")
        program = self._cli.with_name("python"), PROGRAMS / f"with_{self.name}.py"
        self.services["program"] = self._launch("program", *program, stdin=subprocess.PIPE)
        for dag in self._dags.values():
            if dag.schedule:
                self.trigger(dag.dag_id)

    def active_dags(self) -> set[str]:
        return set(self._dags)

    def trigger(self, dag_id: str) -> None:
        tasks, orders = self._dags[dag_id].tasks, self.services["program"].stdin
        assert orders
        shape = "chain" if any(tasks.values()) else "wide"
        orders.write(json.dumps([shape, dag_id, len(tasks)]).encode() + b"\n")
        orders.flush()

    def _server_answers(self) -> bool:
        self.check_alive()
        try:
            Rest(self.port).send("GET", "/api/health")
        except RaceError:
            return False
        return True
