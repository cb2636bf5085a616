"""Starting each service, in a fork of the watchdog."""

import asyncio
import logging
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

from setproctitle import setproctitle

from tradewind.config.sources import home
from tradewind.executors.local import LocalExecutor
from tradewind.logs.format import log_to_stderr
from tradewind.model.errors import TradewindError
from tradewind.model.records import MAIN_SHARD
from tradewind.parser.service import Parser
from tradewind.processes.bell import Bell
from tradewind.processes.locks import file_lock
from tradewind.scheduler.chores import Chores
from tradewind.scheduler.service import Scheduler
from tradewind.scheduler.shards import MainShard
from tradewind.store.database import Database, Unavailable
from tradewind.store.hints import Hint
from tradewind.store.outage import Outage
from tradewind.store.schema import open_database
from tradewind.triggerer.service import Triggerer
from tradewind.watchdog.condition import Condition
from tradewind.watchdog.keeper import stop_with_keeper
from tradewind.worker.ledger import Post
from tradewind.worker.service import Worker

log = logging.getLogger(__name__)


def run_scheduler(database: Database) -> None:
    executor = LocalExecutor(Hint(database, "worker").send, Hint(database, "triggerer").send)
    listen = Hint(database, "scheduler").listen
    scheduler = Scheduler(database, MainShard(), executor, Chores(database), listen)
    signal.signal(signal.SIGTERM, lambda *_: scheduler.stop())
    scheduler.run()


def run_parser(database: Database) -> None:
    async def serve() -> None:
        serving = asyncio.create_task(Parser(database).serve())
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, serving.cancel)
        with suppress(asyncio.CancelledError):
            await serving

    asyncio.run(serve())


def run_worker(database: Database) -> None:
    _claim_attempts(database, "worker", Worker)


def run_triggerer(database: Database) -> None:
    _claim_attempts(database, "triggerer", partial(Triggerer, publish=Condition("triggerer").write))


def _claim_attempts(database: Database, name: str, service: Callable[[Post, Path], Any]) -> None:
    post = Post(database, MAIN_SHARD, Bell(), Hint(database, "scheduler").send)
    folder = home() / name
    folder.mkdir(parents=True, exist_ok=True)

    async def serve() -> None:
        stop = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
        await service(post, folder).serve(stop)

    with ExitStack() as held:
        try:
            held.enter_context(file_lock(folder / "lock", timeout=1))
        except TimeoutError:
            log.info("Standing by: another %s is using %s.", name, folder)
            held.enter_context(file_lock(folder / "lock", timeout=None))
        held.enter_context(Hint(database, name).listen(post.bell))
        asyncio.run(serve())


SERVICES: dict[str, Callable[[Database], None]] = {
    "scheduler": run_scheduler,
    "dag-processor": run_parser,
    "worker": run_worker,
    "triggerer": run_triggerer,
}


def _await_database() -> Database:
    outage = Outage(log)
    while True:
        try:
            return open_database()
        except Unavailable as error:
            time.sleep(outage.note(error))


def start(name: str) -> None:
    if sys.platform != "linux":  # where system libraries may not be used in a fork
        os.execv(sys.executable, [sys.executable, "-P", "-m", __name__, name])
    _run(name)


def _run(name: str) -> None:
    setproctitle(f"tradewind {name}")
    stop_with_keeper()
    log_to_stderr(name)
    try:
        SERVICES[name](_await_database())
    except TradewindError as error:
        log.error("%s", error)
        sys.exit(1)


if __name__ == "__main__":
    _run(sys.argv[1])
