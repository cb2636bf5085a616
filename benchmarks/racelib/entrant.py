"""What a race needs of anything that runs tasks."""

from __future__ import annotations

import subprocess
from abc import ABC, abstractmethod
from pathlib import Path

from .processes import RaceError, free_port
from .workloads import Dag


class Entrant(ABC):
    def __init__(self, name: str, scratch: Path) -> None:
        self.name = name
        self.home = scratch / "home"
        self.home.mkdir()
        self.port = free_port()
        self.services: dict[str, subprocess.Popen[bytes]] = {}
        self._scratch = scratch
        self._env: dict[str, str] = {}

    @abstractmethod
    def prepare(self, dags: list[Dag], journal: Path) -> None:
        """Before the start. A DAG with a schedule is to run by itself."""

    @abstractmethod
    def start(self) -> None:
        """Make the schema, and start the services."""

    @abstractmethod
    def active_dags(self) -> set[str]:
        """Those that can be triggered."""

    @abstractmethod
    def trigger(self, dag_id: str) -> subprocess.Popen[bytes] | None:
        """Start a run, and return the process that is doing so, if there is one."""

    def check_alive(self) -> None:
        for name, service in self.services.items():
            if service.poll() is not None:
                raise RaceError(f"`{name}` exited with status {service.returncode}")

    def _launch(
        self, log_name: str, *command: str | Path, stdin: int = subprocess.DEVNULL
    ) -> subprocess.Popen[bytes]:
        """In a process group of its own."""
        with (self._scratch / f"{log_name}.log").open("ab") as log:
            return subprocess.Popen(
                command,
                env=self._env,
                cwd=self.home,
                stdin=stdin,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
