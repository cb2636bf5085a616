"""The scheduler's loop: stand by, lead, and sleep until a hint comes or a timer is due."""

import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime

from tradewind.core.slots import Occupancy
from tradewind.executors import Executor
from tradewind.processes import progress
from tradewind.processes.bell import Bell
from tradewind.scheduler.leadership import Leadership
from tradewind.scheduler.shards import Shard
from tradewind.scheduler.term import LOOP, Batch, Conduct
from tradewind.store.database import Database, Unavailable
from tradewind.store.hints import POLL_INTERVAL
from tradewind.store.outage import Outage

STANDBY_INTERVAL = 0.4

log = logging.getLogger(__name__)


class Scheduler:
    def __init__(
        self,
        database: Database,
        shard: Shard,
        executor: Executor,
        after_commit: Callable[[Batch], None],
        listen: Callable[[Bell], AbstractContextManager[None]] = lambda _: nullcontext(),
        conduct: Conduct | None = None,
    ) -> None:
        self.bell = Bell()
        self.leadership = Leadership(database, shard, conduct)
        self.occupancy: Occupancy | None = None  # while it leads
        self._executor, self._after_commit, self._listen = executor, after_commit, listen
        self._outage = Outage(log)
        self._is_stopping = False

    def stop(self) -> None:
        """Safe in any thread, and in a signal handler."""
        self._is_stopping = True
        self.bell.ring()

    def run(self) -> None:
        is_standing_by = False
        try:
            while not self._is_stopping:
                progress.note(LOOP)
                self.occupancy = None
                try:
                    if self.leadership.take():
                        if is_standing_by:
                            log.info("Taking the lead.")
                        is_standing_by = False
                        self._lead()
                        continue
                    if not is_standing_by:
                        log.info("Standing by: another process leads.")
                    is_standing_by = True
                    self._outage.end()
                    self.bell.wait(STANDBY_INTERVAL)
                except Unavailable as error:
                    time.sleep(self._outage.note(error))
        finally:
            self.leadership.give_up()

    def _lead(self) -> None:
        with self._listen(self.bell):
            while not self._is_stopping and (batch := self.leadership.step()):
                self._outage.end()
                progress.note(LOOP)
                self.occupancy = batch.occupancy
                self._executor.deliver(batch.offered(), batch.stopping)
                self._after_commit(batch)
                if not batch.is_full:
                    self.bell.wait(self._time_to_sleep())

    def _time_to_sleep(self) -> float:
        if not (due := self.leadership.next_timer()):
            return POLL_INTERVAL
        return min(max((due - datetime.now(UTC)).total_seconds(), 0), POLL_INTERVAL)
