"""One seed: set the stage, let faults strike for a while, and wait until all is quiet."""

import logging
import traceback

from simulation import ending
from simulation.memory import MemoryDatabase
from simulation.people import People
from simulation.promises import Promises
from simulation.schedulers import SchedulerService
from simulation.timeline import TROUBLE_ENDS, Broken, Timeline
from simulation.workers import Worker

from tradewind.core.world import Settings
from tradewind.model.states import AttemptKind, AttemptState

PATIENCE = 600  # simulated seconds


class Failure(AssertionError):
    def __init__(self, seed, cause, story):
        self.seed, self.cause, self.story = seed, cause, story
        super().__init__(
            f"{story}\n\n{''.join(traceback.format_exception(cause))}\n"
            f"Seed {seed} breaks a promise: {cause}\nReplay it: tests/simulation/run --seeds {seed}"
        )


class Simulation:
    def __init__(self, seed, make_database=MemoryDatabase):
        self.seed, self.timeline = seed, Timeline(seed)
        dice = self.timeline.dice
        self.database = make_database(self.timeline)
        self.store = self.database.store
        self.promises = Promises(self.timeline, self.store)
        self.limits = Settings(parallelism=dice.choice([1, 3, 5, 32]), slice=1)
        work = AttemptKind.TASK, AttemptKind.CALLBACK
        self._workers = [
            Worker(self, "worker-1", work),
            Worker(self, "worker-2", work),
            Worker(self, "triggerer", [AttemptKind.TRIGGER]),
        ]
        names = [f"scheduler-{n + 1}" for n in range(dice.randint(2, 3))]
        self._schedulers = [SchedulerService(self, name) for name in names]

    def play(self):
        logging.disable(logging.ERROR)  # the history says it all
        try:
            People(self).plan()
            self.timeline.run_for(TROUBLE_ENDS)
            self._await_quiet()
            ending.check(self.store, self.promises)
            self._check_that_nothing_was_overlooked()
        except (Broken, Exception) as error:
            raise Failure(self.seed, error, self.timeline.story()) from None
        finally:
            logging.disable(logging.NOTSET)
        return self

    def hint_leader(self):
        if not self.timeline.strikes("lost hint", "to leader"):
            for scheduler in self._schedulers:
                scheduler.ring()

    def hint_workers(self):
        if not self.timeline.strikes("lost hint", "to workers"):
            for worker in self._workers:
                worker.ring()

    def wake_workers(self):
        if self.store.errands:
            for worker in self._workers:
                worker.poll_soon()

    def _await_quiet(self):
        while not self._is_quiet():
            assert self.timeline.seconds < PATIENCE, "it never comes to rest"
            self.timeline.run_for(1)

    def _leader(self):
        return next((each for each in self._schedulers if each.is_leading), None)

    def _is_quiet(self):
        store, leader = self.store, self._leader()
        return (
            leader
            and not (self.timeline.pending or store.inbox)
            and not leader.scheduler.leadership.next_timer()
            and leader.scheduler.occupancy.running == 0
            and all(attempt.state is AttemptState.ENDED for attempt in store.attempts.values())
            and not any(task.attempt for rows in store.tasks.values() for task in rows.values())
        )

    def _check_that_nothing_was_overlooked(self):
        """A leader with a fresh memory must find nothing to do that the old one has missed."""
        self.store.unreadable.clear()
        before = self.store.snapshot()
        self.timeline.note("simulator", "replaces the leader")
        self._leader().restart()
        self._await_quiet()
        for table in ("runs", "attempts", "slas"):
            assert getattr(self.store, table) == before[table], f"a new leader changes the {table}"
