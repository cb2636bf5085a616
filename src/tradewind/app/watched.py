"""The commands that run services, each in its own process, under one watchdog."""

import gc
import logging
import socket
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial

import msgspec

from tradewind.app import api_server as api
from tradewind.app import cleaner, courier, log_shipper, services
from tradewind.archive import choice
from tradewind.bundles import declarations
from tradewind.config import settings
from tradewind.executors import mixed
from tradewind.executors.celery import broker, roster
from tradewind.logs.unblocking import log_without_waiting
from tradewind.operations import configuration, health
from tradewind.store.database import Database, Unavailable
from tradewind.store.schema import migrate, open_database
from tradewind.watchdog import deputies, ports
from tradewind.watchdog.couriers import Couriers
from tradewind.watchdog.deputies import Command
from tradewind.watchdog.keeper import Keeper
from tradewind.watchdog.probes import Probes
from tradewind.watchdog.scrapes import Scrapes
from tradewind.watchdog.watch import Door, watch

_USUAL_PORTS = {"dag-processor": 8975, "triggerer": 8976, roster.NAME: 8793}
_Judge = Callable[[Sequence[Keeper]], health.Health]

log = logging.getLogger(__name__)


def standalone(port: int | None, command: Command) -> None:
    keepers = _prepare("standalone", list(services.SERVICES))
    public = _listen_for_api(port)
    has_api = settings.API_IN_STANDALONE.get()
    for_probes = _add_api(keepers, public) if has_api else public
    with closing(Database()) as database:
        migrate(database)
        if has_api:
            api.admit_first_user(database)
    dags_folder = settings.DAGS_FOLDER.get()
    if not dags_folder.is_symlink():
        dags_folder.mkdir(parents=True, exist_ok=True)
    _run(keepers, for_probes, api.url_of(public) if has_api else None, command)


def api_server(port: int | None) -> None:
    keepers = _prepare("watchdog", [])
    public = _listen_for_api(port)
    for_probes = _add_api(keepers, public)
    with suppress(Unavailable), closing(open_database()) as database:
        api.warn_of_no_users(database)
    _run(keepers, for_probes, api.url_of(public))


def alone(name: str, port: int | None, command: Command | None = None) -> None:
    """As with Airflow's LocalExecutor, a scheduler's tasks run beside it."""
    names = [name]
    if name == "scheduler":
        names += ["worker"] if settings.STANDALONE_PARSER.get() else ["worker", "dag-processor"]
    keepers = _prepare("watchdog", names, writes_logs=name != "dag-processor")
    for_probes = _listen_for_probes(name, port)
    with suppress(Unavailable):  # the services will wait for it
        open_database().close()
    _run(keepers, for_probes, command=command)


def celery_worker(standing: roster.Standing, port: int | None) -> None:
    _prepare("watchdog", [], writes_logs=False)  # it sends them to an API server
    broker.check()
    start = partial(services.start, given=msgspec.json.encode(standing).decode())
    keepers = [Keeper(roster.NAME, start, holds_work=True)]
    for_probes = _listen_for_probes(roster.NAME, port)
    log.info("DAG files:  %s", declarations.in_words())
    log.info("Health:     %s/health", ports.url_of(for_probes))
    log.info("API server: %s", settings.execution_url())
    probes = _probes(keepers, for_probes, health.own_readiness, health.own_readiness)
    _watch(keepers, [probes], Couriers(None))


def _prepare(source: str, names: Sequence[str], *, writes_logs: bool = True) -> list[Keeper]:
    log_without_waiting(source)
    for warning in configuration.check():
        log.warning("%s", warning)
    if "scheduler" in names:
        mixed.check()
    keepers = [Keeper(name, services.start, holds_work=name == "worker") for name in names]
    if writes_logs:
        for warning in choice.check():
            log.warning("%s", warning)
        if settings.REMOTE_LOGGING.get():
            keepers.append(Keeper(log_shipper.NAME, services.start, stops_last=True))
        if cleaner.is_wanted():  # on each such machine, as it may have a log folder of its own
            keepers.append(Keeper(cleaner.NAME, services.start))
    return keepers


def _listen(port: int) -> socket.socket:
    return ports.listen(settings.API_HOST.get(), port)


def _listen_for_api(port: int | None) -> socket.socket:
    return _listen(settings.API_PORT.get() if port is None else port)


def _listen_for_probes(name: str, port: int | None) -> socket.socket:
    usual = _USUAL_PORTS.get(name) or settings.SCHEDULER_PORT.get()
    try:
        return _listen(usual if port is None else port)
    except ports.CannotListen:
        if port is not None or (name == "scheduler" and settings.SCHEDULER_PORT.given()):
            raise
        log.warning("Port %d is taken, so the probes get another. Choose one with --port.", usual)
        return _listen(0)


def _add_api(keepers: list[Keeper], public: socket.socket) -> socket.socket:
    """Gives a port for the probes, which the API server passes on."""
    api.check_settings(public)
    if not keepers:  # or the other services would wait for it
        api.import_ahead()
    gc.freeze()  # to look through the imports again would delay the start by a tenth of a second
    private = ports.listen("127.0.0.1", 0)
    start = partial(services.start, given=ports.url_of(private))
    for _ in range(settings.API_WORKERS.get()):
        keepers.append(Keeper(api.NAME, start, listener=public.fileno()))
    return private


def _run(
    keepers: Sequence[Keeper],
    for_probes: socket.socket,
    api_url: str | None = None,
    command: Command | None = None,
) -> None:
    log.info("DAG files: %s", declarations.in_words())
    log.info("Task logs: %s", settings.LOG_FOLDER.get())
    log.info("Database:  %s", Database())
    if api_url:
        log.info("Web, API:  %s", api_url)
    log.info("Health:    %s/health", api_url or ports.url_of(for_probes))
    probes = _probes(keepers, for_probes, health.readiness, health.assess)
    for_commands = deputies.if_wanted(command) if command else []
    _watch(keepers, [probes, *for_commands], Couriers(courier.start))


def _watch(keepers: Sequence[Keeper], doors: Sequence[Door], couriers: Couriers) -> None:
    gc.collect()
    gc.set_threshold(2000)  # a command collects rarely, but services must not hoard
    watch(keepers, doors, couriers)


def _probes(
    keepers: Sequence[Keeper], listener: socket.socket, readiness: _Judge, whole: _Judge
) -> Probes:
    judges = {"/livez": health.liveness, "/readyz": readiness, "/health": whole, "/": whole}
    checks = {path: partial(_assess, keepers, judge) for path, judge in judges.items()}
    return Probes(listener, checks, Scrapes(keepers))


def _assess(keepers: Sequence[Keeper], judge: _Judge) -> tuple[bool, object]:
    found = judge(keepers)
    return found.is_well, msgspec.to_builtins(found)
