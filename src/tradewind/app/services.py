"""Starting each service, in a fork of the watchdog."""

import asyncio
import gc
import itertools
import logging
import resource
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from setproctitle import setproctitle

from tradewind.app import api_server, cleaner, log_shipper, observing
from tradewind.app.loops import run_loop
from tradewind.bundles.folders import Folders
from tradewind.config import settings
from tradewind.config.sources import home
from tradewind.executors.celery import roster
from tradewind.executors.mixed import Executors
from tradewind.logs.unblocking import log_without_waiting
from tradewind.model.errors import TradewindError
from tradewind.model.records import MAIN_SHARD
from tradewind.model.routing import LOCAL_ROUTE
from tradewind.parser.service import Parser
from tradewind.processes.bell import Bell
from tradewind.processes.locks import file_lock
from tradewind.scheduler.audit import Audit
from tradewind.scheduler.canary import Canary, QueueCanaries
from tradewind.scheduler.chores import Chores
from tradewind.scheduler.observers.observation import Observers
from tradewind.scheduler.overseer import Overseer
from tradewind.scheduler.service import OBJECTS_BETWEEN_COLLECTIONS, Scheduler
from tradewind.scheduler.shards import MainShard
from tradewind.scheduler.storage import Storage
from tradewind.scheduler.term import Batch, Conduct
from tradewind.store.database import Database, Unavailable
from tradewind.store.hints import Hint
from tradewind.store.outage import Outage
from tradewind.store.schema import open_database
from tradewind.triggerer.service import Triggerer
from tradewind.watchdog import forks, lifeline
from tradewind.watchdog.herald import Herald
from tradewind.watchdog.keeper import Duty
from tradewind.worker import finding, lease
from tradewind.worker.lookups import Lookups
from tradewind.worker.service import KINDS, Worker
from tradewind.worker.spool import Spool
from tradewind.worker.store_ledger import Post, StoreLedger

_STANDBY_INTERVAL, _SILENT_TRIES = 0.2, 5
_DESCRIPTORS = 2**16

log = logging.getLogger(__name__)


def run_scheduler(database: Database, herald: Herald) -> None:
    def details() -> dict[str, object]:
        if not (occupancy := scheduler.occupancy):
            outdated = scheduler.leadership.outdated
            return {"role": "standby", **({"outdated": outdated} if outdated else {})}
        troubles = executors.troubles()
        return {
            "role": "leader",
            **occupancy._asdict(),
            **({"troubles": troubles} if troubles else {}),
        }

    @contextmanager
    def lead(bell: Bell) -> Iterator[None]:
        with Hint(database, "scheduler").listen(bell), executors.leading():
            yield

    def after_commit(batch: Batch) -> None:
        if batch.has_loaded:
            herald.has_news()
        observe(batch)
        chores(batch)

    bell, chores, storage = Bell(), Chores(database), Storage(database, MainShard())
    executors = Executors(database, bell.ring)
    of_queues = QueueCanaries(executors.queue_capacities, executors.queue_has_room)
    conduct = Conduct(
        duties=[Canary(LOCAL_ROUTE), of_queues, Overseer(), Audit()],
        queue_capacities=executors.queue_capacities,
    )
    scheduler = Scheduler(storage, executors, after_commit, lead, conduct, bell)
    herald.details = details
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    signal.signal(signal.SIGTERM, lambda *_: scheduler.stop())
    with observing.observers(herald) as observers:
        observe = Observers(database, scheduler.leadership.take_census, observers)
        scheduler.run()


def run_parser(database: Database, herald: Herald) -> None:
    async def serve(stop: asyncio.Event) -> None:
        parser = Parser(database)
        herald.details = lambda: {"role": "leader" if parser.is_leading else "standby"}
        serving, stopping = asyncio.create_task(parser.serve()), asyncio.create_task(stop.wait())
        stopping.add_done_callback(lambda _: serving.cancel())
        with suppress(asyncio.CancelledError):
            await serving

    run_loop(serve)


def run_worker(database: Database, herald: Herald) -> None:
    longest_silence, workers = settings.WORKER_LEASE.get(), list[Worker]()

    async def serve(stop: asyncio.Event) -> None:
        spool = Spool(folder)
        ledger = StoreLedger(post, spool, KINDS)
        lookups = Lookups.of(database)
        find = partial(finding.in_place, Folders(lookups.ask))
        workers.append(Worker(spool, ledger, lookups, find))
        await workers[0].serve(stop)

    def fence() -> None:
        if herald.has_just_lapsed(longest_silence):
            workers[0].stop_attempts(lease.why_stopped("the database"))

    with _post_of("worker", database, herald) as (post, folder):
        run_loop(serve, each_tick=fence)


def run_triggerer(database: Database, herald: Herald) -> None:
    def publish(condition: dict[str, object]) -> None:
        herald.details = condition.copy
        herald.has_news()

    with (
        _post_of("triggerer", database, herald) as (post, folder),
        observing.heartbeat("triggerer") as beat,
    ):
        run_loop(lambda stop: Triggerer(post, folder, publish=publish).serve(stop), each_tick=beat)


SERVICES: dict[str, Callable[[Database, Herald], None]] = {
    "scheduler": run_scheduler,  # first, so that it records how the others' last attempts ended
    "dag-processor": run_parser,
    "worker": run_worker,
    "triggerer": run_triggerer,
}


def start(duty: Duty, given: str = "") -> None:
    """An API server is `given` the URL of its probes, and a Celery worker its standing."""
    forks.restart_if_unsafe(__name__, *map(str, duty), given)
    _run(duty, given)


def _run(duty: Duty, given: str) -> None:
    setproctitle(f"tradewind {duty.name}")
    _allow_more_descriptors()
    log_without_waiting(duty.name)
    try:
        if duty.name == roster.NAME:
            from tradewind.app import celery_worker  # no other service should pay for httpx

            celery_worker.run(duty, given)
        else:
            _run_with_database(duty, given)
    except TradewindError as error:
        log.error("%s", error)
        lifeline.leave_word(str(error))
        sys.exit(1)


def _run_with_database(duty: Duty, probes_url: str) -> None:
    herald = Herald(duty)
    lifeline.hold(lambda: herald.beats, lambda: herald.calls)
    if duty.name == api_server.NAME:  # which must answer probes while the database is away
        herald.start(database := Database())
        run_loop(partial(api_server.serve, database, probes_url))
    elif duty.name == log_shipper.NAME:  # which ships while the database is away
        herald.start(Database())
        log_shipper.run(herald)
    elif duty.name == cleaner.NAME:
        herald.start(database := _await_database())
        cleaner.run(database)
    else:
        herald.start(database := _await_database())
        SERVICES[duty.name](database, herald)
    herald.stop()


def _allow_more_descriptors() -> None:
    """A worker needs four for each task, and the usual soft limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, _DESCRIPTORS)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def _await_database() -> Database:
    outage = Outage(log)
    while True:
        try:
            return open_database()
        except Unavailable as error:
            time.sleep(outage.note(error))


@contextmanager
def _post_of(name: str, database: Database, herald: Herald) -> Iterator[tuple[Post, Path]]:
    """A home has one worker and one triggerer at work. Others stand by."""
    post = Post(database, MAIN_SHARD, Bell(), Hint(database, "scheduler").send)
    folder = home() / name
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        for tries in itertools.count(1):
            with suppress(TimeoutError):
                held.enter_context(file_lock(folder / "lock", timeout=0))
                break
            if tries == _SILENT_TRIES:
                log.info("Standing by: another %s is using %s.", name, folder)
                herald.details = {"role": "standby"}.copy
            time.sleep(_STANDBY_INTERVAL)
        herald.details = dict
        herald.claims_as(Spool(folder).worker_id(), folder)
        held.enter_context(Hint(database, name).listen(post.bell))
        yield post, folder


if __name__ == "__main__":
    _run(Duty(sys.argv[1], sys.argv[2], int(sys.argv[3])), sys.argv[4])
