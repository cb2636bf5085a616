"""`tradewind standalone`: every service, each in its own process, under one watchdog."""

import gc
import logging
import select
import signal
from functools import partial

from tradewind.app import services
from tradewind.config import settings
from tradewind.logs.format import log_to_stderr
from tradewind.operations import configuration
from tradewind.processes.bell import Bell
from tradewind.store.database import Database
from tradewind.store.schema import migrate
from tradewind.watchdog import health
from tradewind.watchdog.keeper import Keeper

_TIME_TO_STOP = 10.0
_IDLE_WAIT = 5.0

log = logging.getLogger(__name__)


def run(port: int | None) -> None:
    log_to_stderr("standalone")
    for warning in configuration.check():
        log.warning("%s", warning)
    keepers = {name: Keeper(name, partial(services.start, name)) for name in services.SERVICES}
    host, port = settings.API_HOST.get(), settings.API_PORT.get() if port is None else port
    probes = health.Probes(host, port, list(keepers.values()))
    database = Database()
    migrate(database)
    database.close()
    dags_folder = settings.DAGS_FOLDER.get()
    if not dags_folder.is_symlink():
        dags_folder.mkdir(parents=True, exist_ok=True)
    log.info("DAG files: %s", dags_folder)
    log.info("Task logs: %s", settings.LOG_FOLDER.get())
    log.info("Database:  %s", database)
    log.info("Health:    http://%s:%d/health", host, probes.port)
    gc.collect()
    _keep(keepers, probes)


def _keep(keepers: dict[str, Keeper], probes: health.Probes) -> None:
    bell, requests = Bell(), []

    def on_request(number: int, _: object) -> None:
        requests.append(number)
        bell.ring()
        if requests.count(signal.SIGINT) > 1:
            for keeper in keepers.values():
                keeper.kill()

    signal.signal(signal.SIGCHLD, lambda *_: bell.ring())
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # under nohup
            signal.signal(number, on_request)
    try:
        while not requests:
            waits = [keeper.tend() for keeper in keepers.values()]
            probes.tend()
            ears = [bell.fileno(), probes.listener.fileno()]
            select.select(ears, [], [], min([_IDLE_WAIT, *filter(None, waits)]))
            bell.wait(0)
    finally:
        probes.listener.close()
        log.info("Stopping. Ctrl-C again kills everything at once.")
        _stop(keepers)
        log.info("Stopped.")


def _stop(keepers: dict[str, Keeper]) -> None:
    scheduler = keepers["scheduler"]
    others = [keeper for keeper in keepers.values() if keeper is not scheduler]
    for keeper in others:
        keeper.ask_to_stop()
    waits = settings.DRAIN_TIME, settings.STOP_GRACE, settings.CLEANUP_TIME
    for keeper in others:
        keeper.await_stop(sum(wait.get() for wait in waits) + _TIME_TO_STOP)
    # The scheduler goes last, so that it records how the worker's last attempts ended.
    scheduler.ask_to_stop()
    scheduler.await_stop(_TIME_TO_STOP)
