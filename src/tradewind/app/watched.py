"""The commands that run services, each in its own process, under one watchdog."""

import gc
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import msgspec

from tradewind.app import courier, services
from tradewind.config import settings
from tradewind.logs.unblocking import log_without_waiting
from tradewind.operations import configuration, health
from tradewind.store.database import Database, Unavailable
from tradewind.store.schema import migrate, open_database
from tradewind.watchdog.couriers import Couriers
from tradewind.watchdog.keeper import Keeper
from tradewind.watchdog.probes import CannotListen, Probes
from tradewind.watchdog.watch import watch

_USUAL_PORTS = {"dag-processor": 8975, "triggerer": 8976}

log = logging.getLogger(__name__)


def standalone(port: int | None) -> None:
    keepers = _prepare("standalone", list(services.SERVICES))
    probes = _probes(keepers, settings.API_PORT.get() if port is None else port)
    database = Database()
    migrate(database)
    database.close()
    dags_folder = settings.DAGS_FOLDER.get()
    if not dags_folder.is_symlink():
        dags_folder.mkdir(parents=True, exist_ok=True)
    _run(keepers, probes)


def alone(name: str, port: int | None) -> None:
    """As with Airflow's LocalExecutor, a scheduler's tasks run beside it."""
    names = [name]
    if name == "scheduler":
        names += ["worker"] if settings.STANDALONE_PARSER.get() else ["worker", "dag-processor"]
    keepers = _prepare("watchdog", names)
    usual = _USUAL_PORTS.get(name) or settings.SCHEDULER_PORT.get()
    try:
        probes = _probes(keepers, usual if port is None else port)
    except CannotListen:
        if port is not None or (name == "scheduler" and settings.SCHEDULER_PORT.given()):
            raise
        log.warning("Port %d is taken, so the probes get another. Choose one with --port.", usual)
        probes = _probes(keepers, 0)
    with suppress(Unavailable):  # the services will wait for it
        open_database().close()
    _run(keepers, probes)


def _prepare(source: str, names: Sequence[str]) -> list[Keeper]:
    log_without_waiting(source)
    for warning in configuration.check():
        log.warning("%s", warning)
    return [Keeper(name, services.start, holds_work=name == "worker") for name in names]


def _run(keepers: Sequence[Keeper], probes: Probes) -> None:
    log.info("DAG files: %s", settings.DAGS_FOLDER.get())
    log.info("Task logs: %s", settings.LOG_FOLDER.get())
    log.info("Database:  %s", Database())
    log.info("Health:    %s/health", probes.url)
    gc.collect()
    gc.set_threshold(2000)  # a command collects rarely, but services must not hoard
    watch(keepers, probes, Couriers(courier.start))


def _probes(keepers: Sequence[Keeper], port: int) -> Probes:
    whole = partial(_assess, keepers, health.assess)
    checks = {
        "/livez": partial(_assess, keepers, health.liveness),
        "/readyz": partial(_assess, keepers, health.readiness),
        "/health": whole,
        "/": whole,
    }
    return Probes(settings.API_HOST.get(), port, checks)


def _assess(
    keepers: Sequence[Keeper], judge: Callable[[Sequence[Keeper]], health.Health]
) -> tuple[bool, object]:
    found = judge(keepers)
    return found.is_well, msgspec.to_builtins(found)
