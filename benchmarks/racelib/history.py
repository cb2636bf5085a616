"""A running `standalone` with a long past: 1,000 DAGs and 1,000,000 task instances."""

from __future__ import annotations

import argparse
import json
import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

from . import cluster
from .cluster import Cluster, Node, wait_for
from .processes import RaceError
from .rest import Rest

FREQUENT = "frequent"  # has 10,000 runs, and is paused
HUGE = "huge"  # has 5,000 tasks, in 98 groups
BUSY = 16  # runs that are really under way, each with one task running
USER = "bench"  # an Admin

_TEAMS = (
    *("billing", "crm", "finance", "growth", "logistics"),
    *("marketing", "payments", "risk", "search", "support"),
)
_STAGES = "extract", "clean", "enrich", "aggregate", "load"
_HERE = Path(__file__).parent


def ordinary(number: int) -> str:
    """A daily DAG. Each fifth updates an asset, and each tenth has a mapped task, `check`."""
    return f"{_TEAMS[number // 7 % len(_TEAMS)]}_{number:04}"


def has_typed_param(number: int) -> bool:
    return number % 5 == 4


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = cluster.parser_for(description, with_sqlite=True)
    parser.add_argument("--dags", type=int, default=1000, help="100 or more")
    parser.add_argument("--instances", type=int, default=1_000_000)
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="make it there, or use the one that is there"
    )
    return parser


class Installation(Rest):
    def __init__(self, made: Cluster, node: Node, password: str, token: str) -> None:
        super().__init__(node.port, token)
        self.cluster, self.node, self.password = made, node, password

    def last_run(self, dag_id: str) -> str:
        """The id of its latest scheduled run, fit for a path. Its tasks have log files."""
        found = self.ask(f"/dags/{dag_id}/dagRuns?run_type=scheduled&order_by=-id&limit=1")
        return quote(found["dag_runs"][0]["dag_run_id"])


@contextmanager
def installation(
    args: argparse.Namespace, settings: dict[str, object] | None = None
) -> Iterator[Installation]:
    with cluster.cluster(args, settings or {}, args.keep) as made:
        node, access = made.add_node(start=False), made.scratch / "access.json"
        if not access.exists():
            _make(made, node, args)
            access.write_text(json.dumps(_admit(node)))
        _say("Starting standalone, which parses every file again.")
        started = datetime.now(UTC)
        node.start()
        wait_for(node.answers, "standalone to start")
        site = Installation(made, node, **json.loads(access.read_text()))
        _await_parsing(site, started, args.dags)
        _make_busy(site, args.dags)
        yield site


def _make(made: Cluster, node: Node, args: argparse.Namespace) -> None:
    _say(f"Parsing {args.dags:,} DAG files.")
    _write_dags(made.dags, args.dags)
    node.run("db", "migrate")
    node.run("dags", "reserialize")
    node.run("pools", "set", "warehouse", "8", "Writers to the warehouse")
    _say(f"Storing {args.instances:,} task instances.")
    node.run_python(_HERE.parent / "history_rows.py", str(args.instances))


def _write_dags(folder: Path, count: int) -> None:
    template = (_HERE.parent / "history_dag.py").read_text()
    for plan in _plans(count):
        source = template.replace("PLAN = {}", f"PLAN = {plan!r}")
        (folder / f"{plan['dag_id']}.py").write_text(source)


def _plans(count: int) -> Iterator[dict[str, Any]]:
    hour = datetime.now(UTC).hour
    for n in range(count - 2):
        team = ordinary(n).partition("_")[0]
        plan = {
            "dag_id": ordinary(n),
            "team": team,
            "tags": [team, f"tier{n % 3 + 1}"],
            # None falls due for three hours, so the benchmark alone decides what runs.
            "cron": f"{n * 7 % 60} {(hour + 4 + n % 19) % 24} * * *",
            "awaits": f"s3://lake/{ordinary(n - 1)}" if n % 50 == 1 else None,
            "outlets": [f"s3://lake/{ordinary(n)}"] * (n % 5 == 0),
            "layers": _STAGES[: 3 + n % 3],
            "width": 3 + n % 4,
            "is_mapped": n % 10 == 0,
            "schema": {"type": "number"} if has_typed_param(n) else {},
        }
        yield plan
    plain = plan | {"awaits": None, "outlets": [], "is_mapped": False}
    yield plain | {"dag_id": FREQUENT, "cron": "*/5 * * * *", "layers": _STAGES[:3], "width": 1}
    yield plain | {"dag_id": HUGE, "layers": [f"layer{n:02}" for n in range(98)], "width": 51}


def _admit(node: Node) -> dict[str, str]:
    password = secrets.token_hex(12)
    node.run("users", "create", "--username", USER, "--role", "Admin", "--password", password)
    token = node.run("tokens", "create", "--username", USER, "--label", "benchmark")
    return {"password": password, "token": token.strip()}


def _await_parsing(site: Installation, since: datetime, count: int) -> None:
    def is_parsed(offset: int) -> bool:
        time.sleep(0.2)
        dags = site.ask(f"/dags?limit=100&offset={offset}")["dags"]
        return all(datetime.fromisoformat(dag["last_parsed_time"]) > since for dag in dags)

    if (found := site.ask("/dags")["total_entries"]) != count:
        raise RaceError(f"there are {found} DAGs, and not {count}")
    for offset in range(0, count, 100):
        wait_for(lambda offset=offset: is_parsed(offset), "the files to be parsed", timeout=600)


def _make_busy(site: Installation, count: int) -> None:
    for run in site.ask("/dags/~/dagRuns?state=running&limit=100")["dag_runs"]:  # if it was kept
        site.send("PATCH", _path_of(run), {"state": "failed"})
    for n in range(count - 2 - BUSY, count - 2):
        site.ask(f"/dags/{ordinary(n)}/dagRuns", {"conf": {"hold": 86400}})
    running = "/dags/~/dagRuns/~/taskInstances?state=running"
    wait_for(lambda: site.ask(running)["total_entries"] == BUSY, "the busy runs to start")


def _path_of(run: dict[str, Any]) -> str:
    return f"/api/v2/dags/{run['dag_id']}/dagRuns/{quote(run['dag_run_id'])}"


def _say(text: str) -> None:
    print(f"{time.strftime('%T')} {text}", file=sys.stderr, flush=True)
