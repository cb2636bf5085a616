"""The services that are running, on any machine, and the state of each."""

import socket
from collections.abc import Sequence
from typing import Any

from tradewind.model.errors import TradewindError
from tradewind.store import services
from tradewind.store.database import Database
from tradewind.watchdog.keeper import Keeper

Service = dict[str, Any]  # as docs/reliability.md lists its fields

# Of what a service says of itself, these are promised. The rest stays in `details`, and may change.
_PUBLIC = "role", "node", "queues", "lag", "blocking_triggers"

JOB_TYPES = {
    "SchedulerJob": "scheduler",
    "TriggererJob": "triggerer",
    "DagProcessorJob": "dag-processor",
}


def is_up(service: Service) -> bool:
    return service["status"] in ("running", "lagging")


def at_work(listed: Sequence[Service], name: str) -> list[Service]:
    return [each for each in listed if each["name"] == name and is_up(each)]


def of_entries(entries: Sequence[services.Entry], keepers: Sequence[Keeper] = ()) -> list[Service]:
    """Those that are up come first, and a leader before a standby."""
    found = {entry.id: _of_entry(entry) for entry in entries}
    for keeper in keepers:
        known = found.get(keeper.duty.id)
        if not known or known["pid"] != keeper.pid or keeper.status != "running":
            found[keeper.duty.id] = {
                "name": keeper.duty.name,
                "pid": keeper.pid,
                "host": socket.gethostname(),
                "status": keeper.status,
                "restarts": keeper.duty.restarts,
                "details": {},
            }
    return sorted(
        found.values(), key=lambda s: (not is_up(s), s.get("role") == "standby", s["name"])
    )


def check_jobs(
    database: Database, job_type: str | None, host: str | None, *, several: bool, most: int
) -> int:
    """How many services are up, of a type and on a host. Raises unless that is as expected."""
    types = {name.lower(): service for name, service in JOB_TYPES.items()}
    if job_type and job_type.lower() not in types:
        raise TradewindError(f"--job-type must be {', '.join(JOB_TYPES)}; not {job_type!r}.")
    names = [types[job_type.lower()]] if job_type else list(types.values())
    with database.read() as connection:
        listed = of_entries(services.listed(connection))
    up = [
        s["name"] for s in listed if is_up(s) and s["name"] in names and host in (None, s["host"])
    ]
    up = up[: most or None]
    where = f" on {host}" if host else ""
    if not up:
        raise TradewindError(f"No {' or '.join(names)} is at work{where}. Run: tradewind health")
    if len(up) > len(set(up)) and not several:
        raise TradewindError(f"Several are at work{where}. To accept that, add --allow-multiple.")
    return len(up)


def _of_entry(entry: services.Entry) -> Service:
    described, said = entry.description, entry.description.details
    return {
        "name": described.name,
        "pid": described.process.pid,
        "host": described.host,
        "status": _status(entry),
        "restarts": described.restarts,
        "seconds_since_heard": round(entry.silent_for, 1),
        **{name: said[name] for name in _PUBLIC if name in said},
        "details": {name: value for name, value in said.items() if name not in _PUBLIC},
    }


def _status(entry: services.Entry) -> str:
    process = entry.description.process
    if process.is_known_dead():
        return "down"
    if process.is_stopped_here():
        return "frozen"
    if entry.silent_for > services.SILENT_AFTER:
        return "unheard" if process.is_alive_here() else "silent"
    return "lagging" if entry.description.details.get("lag") else "running"
