"""Whether work can flow and, if not, where it stops and what to do."""

from collections.abc import Iterator, Sequence
from contextlib import closing, nullcontext
from typing import NamedTuple

from msgspec import Struct

from tradewind.config import settings
from tradewind.logs import paths
from tradewind.model.errors import TradewindError
from tradewind.model.health import Stage
from tradewind.model.routing import LOCAL_ROUTE, ExecutorKind, Route
from tradewind.model.states import AttemptKind
from tradewind.operations import alerts, bundle_health, log_health, remote_health
from tradewind.operations.services import Service, at_work, is_up, of_entries
from tradewind.scheduler import canary
from tradewind.store import attempts, canaries, services
from tradewind.store.database import Database, Unavailable
from tradewind.store.schema import open_database
from tradewind.watchdog.keeper import Keeper

_MEANINGS = {
    Stage.DUE: "No scheduler sees to the tasks that are due.",
    Stage.COMMITTED: "The database answers, but takes no writes: it is full, read-only or locked.",
    Stage.DISPATCHED: "No worker takes up the tasks that are queued.",
    Stage.FORKED: "A worker takes up tasks, but cannot start a process for them.",
    Stage.RUN: "A worker takes up tasks, but they do not come to an end.",
    Stage.REPORTED: "Tasks end, but no scheduler reads their reports.",
}


class Canary(Struct):
    queue: str
    stopped_at: Stage | None  # the first stage that it did not reach
    seconds_since_passed: float | None
    took_seconds: float | None
    executor: ExecutorKind = ExecutorKind.LOCAL


class Health(Struct):
    status: str  # healthy, saturated or unhealthy
    problems: list[str] = []  # why it is unhealthy
    warnings: list[str] = []
    services: list[Service] = []
    canaries: list[Canary] = []  # the local one first

    @property
    def is_well(self) -> bool:
        return not self.problems


class _Facts(NamedTuple):
    services: list[Service]
    sightings: dict[Route, canaries.Sighting]
    stranded_waits: int  # for lack of a triggerer
    write_error: str | None
    warnings: list[str]  # of alerts and bundles

    @property
    def sighting(self) -> canaries.Sighting | None:
        return self.sightings.get(LOCAL_ROUTE)


def assess(keepers: Sequence[Keeper] = (), database: Database | None = None) -> Health:
    """Of the whole installation. A watchdog has fresher news of its own `keepers`."""
    try:
        facts = _read(keepers, database)
    except TradewindError as error:
        return _verdict([str(error)], of_entries([], keepers))
    its_canary = _canary(facts)
    health = _verdict(list(_problems(facts, its_canary.stopped_at)), facts.services)
    of_queues = sorted(facts.sightings.keys() - {LOCAL_ROUTE})
    health.canaries = [its_canary, *(_canary(facts, route) for route in of_queues)]
    health.warnings = [*_warnings(facts.services), *facts.warnings]
    if health.is_well and any(
        each["details"].get("is_saturated") for each in at_work(facts.services, "scheduler")
    ):
        health.status = "saturated"
    return health


def liveness(keepers: Sequence[Keeper]) -> Health:
    """Of one watchdog's services. It fails only for what a restart may cure."""
    own = of_entries([], keepers)
    return _verdict([f"The {s['name']} is {s['status']}." for s in own if not is_up(s)], own)


def readiness(keepers: Sequence[Keeper]) -> Health:
    """Liveness, and the database; and beside a scheduler, the canary too."""
    if not (live := liveness(keepers)).is_well:
        return live
    try:
        facts = _read(keepers)
    except TradewindError as error:
        return _verdict([str(error)], live.services)
    schedules = any(keeper.duty.name == "scheduler" for keeper in keepers)
    stage = _canary(facts).stopped_at if schedules else None
    return _verdict([_explain(stage, facts)] if stage else [], live.services)


def own_readiness(keepers: Sequence[Keeper]) -> Health:
    """Of services that have no database: liveness, and what each says of itself."""
    live = liveness(keepers)
    return _verdict(live.problems or [k.trouble for k in keepers if k.trouble], live.services)


def _verdict(problems: list[str], listed: list[Service]) -> Health:
    return Health("unhealthy" if problems else "healthy", problems, services=listed)


def _read(keepers: Sequence[Keeper], opened: Database | None = None) -> _Facts:
    with nullcontext(opened) if opened else closing(open_database()) as database:
        with database.read() as connection:
            entries = services.listed(connection)
            sightings = canaries.sightings(connection)
            listed, stranded = of_entries(entries, keepers), 0
            if not at_work(listed, "triggerer"):
                held = attempts.count_by_worker(connection, [AttemptKind.TRIGGER])
                stranded = attempts.unclaimed(connection, AttemptKind.TRIGGER) + sum(held.values())
            warnings = alerts.warnings(connection) + bundle_health.warnings(connection)
        write_error = _write_error(database, entries)
        return _Facts(listed, sightings, stranded, write_error, warnings)


def _write_error(database: Database, entries: Sequence[services.Entry]) -> str | None:
    if not database.is_sqlite:  # where the probe would queue behind every writer
        try:
            with database.write() as connection:
                canaries.probe_writing(connection)
        except Unavailable as error:
            return str(error)
    heard = (each.description for each in entries if each.silent_for < services.SILENT_AFTER)
    return next((each.write_error for each in heard if each.write_error), None)


def _canary(facts: _Facts, route: Route = LOCAL_ROUTE) -> Canary:
    seen = facts.sightings.get(route)
    stage = seen.stopped_at if seen and route != LOCAL_ROUTE else _stopping_place(facts)
    ago, took = (
        t and round(t, 3) for t in ((seen.passed_ago, seen.took) if seen else (None, None))
    )
    return Canary(route.queue, stage, ago, took, route.executor)


def _stopping_place(facts: _Facts) -> Stage | None:
    seen, interval = facts.sighting, settings.CANARY_INTERVAL.get()
    alive = {each["status"] for each in facts.services} - {"down"}
    if facts.write_error or alive == {"unheard"}:
        return Stage.COMMITTED
    if not seen or not at_work(facts.services, "scheduler"):
        return Stage.REPORTED if seen and seen.bound_for is Stage.REPORTED else Stage.DUE
    if seen.offered_ago > interval + canary.patience():  # so the leader has not seen to it
        return Stage.REPORTED if seen.bound_for is Stage.REPORTED else Stage.DUE
    if not at_work(facts.services, "worker"):
        return Stage.RUN if seen.bound_for is Stage.RUN else Stage.DISPATCHED
    has_passed = seen.passed_ago is not None and seen.passed_ago < interval + 2 * canary.patience()
    return seen.stopped_at or (None if has_passed else seen.bound_for or Stage.DUE)


def _problems(facts: _Facts, stage: Stage | None) -> Iterator[str]:
    schedulers = at_work(facts.services, "scheduler")
    if all(each["details"].get("outdated") for each in schedulers):
        for each in schedulers:
            yield f"{_describe(each)}, but cannot lead. {each['details']['outdated']}"
    if stage:
        yield _explain(stage, facts)
    yield from remote_health.problems(facts.services, facts.sightings)
    if facts.stranded_waits:
        yield (
            f"No triggerer is at work, and deferred tasks or sensors ({facts.stranded_waits}) "
            f"wait for one. {_cure('triggerer', facts)}"
        )


def _explain(stage: Stage, facts: _Facts) -> str:
    said = f"The canary stops at stage '{stage}'. {_MEANINGS[stage]}"
    if stage is Stage.COMMITTED:
        error = facts.write_error or "The services' log has its error"
        return f"{said} {error}."
    if facts.sighting and facts.sighting.error and facts.sighting.stopped_at is stage:
        return f"{said} {facts.sighting.error} See {paths.of_canary()} on the worker's machine."
    at_fault = "scheduler" if stage in (Stage.DUE, Stage.REPORTED) else "worker"
    return f"{said} {_cure(at_fault, facts)}"


def _cure(name: str, facts: _Facts) -> str:
    command = "scheduler" if name == "worker" else name
    found = [each for each in facts.services if each["name"] == name]
    if not found:
        return f"Start `tradewind standalone`, or `tradewind {command}`."
    states = "; ".join(map(_describe, found))
    return f"{states}. If its watchdog does not mend that, restart `tradewind {command}`."


def _warnings(listed: Sequence[Service]) -> Iterator[str]:
    for name, loss in {
        "dag-processor": "changes to DAG files are picked up only by commands",
        "triggerer": "deferred tasks, and file and ExternalTask sensors, will not go on",
    }.items():
        if not at_work(listed, name):
            yield f"No {name} is at work, so {loss}. Start `tradewind {name}`."
    yield from (f"{_describe(each)}." for each in listed if each["status"] != "running")
    yield from remote_health.warnings(listed)
    yield from log_health.warnings(listed)
    for name in (name for each in listed for name in each.get("blocking_triggers", ())):
        yield f"The trigger {name} has blocked or crashed its process. See its task's log."


def _describe(service: Service) -> str:
    name = " ".join(filter(None, (service["name"], service.get("node"))))
    return f"The {name} on {service['host']} (pid {service['pid']}) is {service['status']}"
