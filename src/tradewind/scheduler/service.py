"""The scheduler's loop: stand by, lead, and sleep until a hint comes or a timer is due."""

import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext

from tradewind.core.slots import Occupancy
from tradewind.executors import Executor
from tradewind.processes import progress
from tradewind.processes.bell import Bell
from tradewind.scheduler.leadership import Leadership
from tradewind.scheduler.storage import Storage
from tradewind.scheduler.term import LOOP, Batch, Conduct
from tradewind.store.database import Unavailable
from tradewind.store.hints import POLL_INTERVAL
from tradewind.store.outage import Outage

STANDBY_INTERVAL = 0.4
# Enough for most of what a batch makes to be gone by then. A full collection walks every task.
OBJECTS_BETWEEN_COLLECTIONS = 30_000

log = logging.getLogger(__name__)


class Scheduler:
    def __init__(
        self,
        storage: Storage,
        executor: Executor,
        after_commit: Callable[[Batch], None],
        listen: Callable[[Bell], AbstractContextManager[None]] = lambda _: nullcontext(),
        conduct: Conduct | None = None,
        bell: Bell | None = None,
    ) -> None:
        self.bell = bell or Bell()
        self.leadership = Leadership(storage, conduct)
        self.occupancy: Occupancy | None = None  # while it leads
        self._executor, self._after_commit, self._listen = executor, after_commit, listen
        self._storage, self._listening = storage, ExitStack()
        self._is_standing_by = self._is_stopping = False

    def stop(self) -> None:
        """Safe in any thread, and in a signal handler."""
        self._is_stopping = True
        self.bell.ring()

    def run(self) -> None:
        outage = Outage(log)
        try:
            while not self._is_stopping:
                try:
                    pause = self.turn()
                except Unavailable as error:
                    time.sleep(outage.note(error))
                else:
                    outage.end()
                    self.bell.wait(pause)
        finally:
            self._end_term()
            self.leadership.give_up()

    def turn(self) -> float:
        """Run one batch, if this process leads. Returns the seconds to wait for a hint."""
        progress.note(LOOP)
        try:
            return self._lead() if self.leadership.take() else self._stand_by()
        except Unavailable:
            self._end_term()
            raise

    def _stand_by(self) -> float:
        if not (self._is_standing_by or self.leadership.outdated):
            log.info("Standing by: another process leads.")
        self._is_standing_by = True
        return STANDBY_INTERVAL

    def _lead(self) -> float:
        if self._is_standing_by:
            log.info("Taking the lead.")
        self._is_standing_by = False
        if self.occupancy is None:  # the first turn of a term
            self._listening.enter_context(self._listen(self.bell))
        if not (batch := self.leadership.step()):
            self._end_term()
            return 0
        self.occupancy = batch.occupancy
        self._executor.deliver(batch.offered(), batch.stopping)
        batch.stopwatch.stop()
        self._after_commit(batch)
        return 0 if batch.is_full else self._time_to_sleep()

    def _end_term(self) -> None:
        self.occupancy = None
        self._listening.close()

    def _time_to_sleep(self) -> float:
        if not (due := self.leadership.next_timer()):
            return POLL_INTERVAL
        return min(max((due - self._storage.now()).total_seconds(), 0), POLL_INTERVAL)
