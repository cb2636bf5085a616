"""Several `tradewind standalone` on one throwaway database."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from . import processes
from .mariadb import MariaDB
from .postgres import Postgres
from .processes import RaceError

T = TypeVar("T")

DATABASES = {"postgresql": Postgres, "mariadb": MariaDB}
_NO_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Sqlite:
    """It has no server."""

    def __init__(self, scratch: Path, connections: int) -> None:
        self.url = f"sqlite:///{scratch}/tradewind.db"

    def start(self) -> None:
        pass

    def stop(self) -> None:
        pass


def parser_for(description: str | None, *, with_sqlite: bool = False) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--cli", default="tradewind", metavar="PATH", help="the executable")
    choices = [*DATABASES, *["sqlite"] * with_sqlite]
    parser.add_argument("--db", choices=choices, default="postgresql")
    return parser


def wait_for(condition: Callable[[], T | None], what: str, timeout: float = 180) -> T:
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise RaceError(f"gave up waiting for {what}")
        time.sleep(0.02)
    return value


def send(pid: int, number: signal.Signals) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, number)


class Node:
    """A home, and the command that runs in it."""

    def __init__(self, cli: str, home: Path, env: dict[str, str], command: Sequence[str]) -> None:
        home.mkdir(exist_ok=True)
        self.home, self._cli, self._log = home, cli, home / "services.log"
        self._env, self._command = env | {"TRADEWIND_HOME": str(home)}, command
        self.port = processes.free_port()

    def start(self) -> None:
        with self._log.open("ab") as log:
            command = [*self._command, "--port", str(self.port)]
            self.watchdog = subprocess.Popen(
                command, env=self._env, stdout=log, stderr=log, start_new_session=True
            )

    def kill(self) -> None:
        """Every process of it, as when a machine loses power."""
        for each in processes.descendants(self.watchdog.pid, inclusive=True):
            send(each.pid, signal.SIGKILL)
        self.watchdog.wait()

    def call(self, *args: str) -> Any:
        """The JSON that a command prints."""
        command = [self._cli, *args, "-o", "json"]
        done = subprocess.run(command, env=self._env, capture_output=True, text=True, check=False)
        if not done.stdout:
            raise RaceError(f"`{' '.join(args)}` failed: {done.stderr[-500:]}")
        return json.loads(done.stdout)

    def run(self, *args: str) -> str:
        """What a command prints. It must succeed."""
        return self._output_of([self._cli, *args])

    def run_python(self, script: Path, *args: str) -> str:
        """In the Python that Tradewind is installed in."""
        return self._output_of([str(Path(self._cli).resolve().with_name("python")), script, *args])

    def _output_of(self, command: list[Any]) -> str:
        done = subprocess.run(command, env=self._env, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RaceError(f"`{' '.join(map(str, command[1:3]))}` failed: {done.stderr[-1500:]}")
        return done.stdout

    def answers(self) -> bool:
        try:
            _NO_PROXY.open(f"http://127.0.0.1:{self.port}/livez", timeout=5).close()
        except OSError as error:
            return isinstance(error, urllib.error.HTTPError)
        return True

    def pids(self) -> dict[str, int]:
        """Of the services that have a process, which they give their names to."""
        found = {}
        for each in processes.descendants(self.watchdog.pid):
            with suppress(OSError):
                title = Path(f"/proc/{each.pid}/cmdline").read_text().rstrip("\0 ").split(" ")
                if each.parent == self.watchdog.pid and title[:-1] == ["tradewind"]:
                    found[title[-1]] = each.pid
        return found


class Cluster:
    def __init__(self, cli: str, db: str, scratch: Path, settings: dict[str, object]) -> None:
        self.scratch, self.dags = scratch, scratch / "dags"
        self.dags.mkdir(exist_ok=True)
        self.database = DATABASES.get(db, Sqlite)(scratch, connections=200)
        self.nodes: list[Node] = []
        self._cli = cli
        self._env = processes.environment(Path(cli))
        shared = {
            "core.dags_folder": self.dags,
            "core.dags_are_paused_at_creation": False,
            "database.sql_alchemy_conn": self.database.url,
        }
        self.configure(shared | settings)

    def configure(self, settings: dict[str, object]) -> None:
        """For the nodes that are yet to be made."""
        self._env |= _variables(settings)

    def node(
        self,
        name: str,
        command: Sequence[str],
        settings: dict[str, object] | None = None,
        prefix: Sequence[str] = (),
    ) -> Node:
        env = self._env | _variables(settings or {})
        return Node(self._cli, self.scratch / name, env, [*prefix, self._cli, *command])

    def add_node(self, *, start: bool = True) -> Node:
        node = self.node(f"home{len(self.nodes)}", ["standalone"])
        self.nodes.append(node)
        if start:
            node.start()
            wait_for(node.answers, "standalone to start")
        return node

    def health(self) -> Any:
        return self.nodes[0].call("health")

    def leader(self) -> dict[str, Any] | None:
        wanted = {"name": "scheduler", "role": "leader", "status": "running"}.items()
        return next((s for s in self.health()["services"] if s.items() >= wanted), None)


def _variables(settings: dict[str, object]) -> dict[str, str]:
    return {f"TRADEWIND__{k.upper().replace('.', '__')}": str(v) for k, v in settings.items()}


@contextmanager
def cluster(
    args: argparse.Namespace, settings: dict[str, object], kept: Path | None = None
) -> Iterator[Cluster]:
    """Leaves no process behind, and its files only after a failure, or in `kept`."""
    if not (cli := shutil.which(args.cli)):
        sys.exit(f"{args.cli} is not an executable")
    processes.adopt_orphans()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    scratch = kept.absolute() if kept else Path(tempfile.mkdtemp(prefix="cluster-"))
    scratch.mkdir(parents=True, exist_ok=True)
    made = Cluster(str(Path(cli).absolute()), args.db, scratch, settings)
    try:
        made.database.start()
        yield made
    except RaceError as error:
        sys.exit(f"{error}; see {scratch}")
    finally:
        made.database.stop()
        processes.stop([], spare=[], grace_s=0)
    if not kept:
        shutil.rmtree(scratch)
