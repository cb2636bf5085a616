"""The processes that lead. They run the real code, on a `Storage` that is out to get them."""

from contextlib import contextmanager
from datetime import timedelta

import msgspec
from simulation.memory import BadRow
from simulation.timeline import Broken

from tradewind.scheduler import orders
from tradewind.scheduler.audit import Audit
from tradewind.scheduler.service import Scheduler
from tradewind.scheduler.term import Conduct
from tradewind.store.database import Unavailable
from tradewind.store.leases import DURATION, Deposed

AUDIT_INTERVAL = timedelta(seconds=4)
# A leader that has not got past a bad row after so many tries never will.
MOST_FAILURES = 100


class Crash(BaseException):
    pass


class Process:
    """Stands for `scheduler.storage.Storage`. Every fault of a leader strikes in here."""

    def __init__(self, sim, name):
        self._sim, self._timeline, self.name = sim, sim.timeline, name
        self.is_dead = self.is_known_dead = False
        self.turn = None  # of the open transaction, once that has come to its duties
        self._failures = 0

    def now(self):
        return self._timeline.now

    def limits(self):
        return self._sim.limits

    def acquire(self, replacing):
        if lease := self._sim.database.acquire(self, replacing):
            self._timeline.note(self.name, "takes the lease, epoch", lease.epoch)
            self._run_risks()
        return lease

    def release(self, lease):
        if not self.is_dead:
            self._sim.database.release(lease)

    @contextmanager
    def transaction(self):
        self._run_risks()
        self.turn = None
        try:
            with self._sim.database.transaction() as (transaction, memory):
                yield transaction
                self._fail_or_crash()
        except (Deposed, Unavailable) as error:
            self._timeline.note(self.name, "rolls back:", type(error).__name__)
            raise
        except Exception as error:
            self._timeline.note(self.name, "rolls back:", repr(error))
            self._failures += 1
            if not self._is_excused(error) or self._failures > MOST_FAILURES:
                raise Broken(f"{self.name} raised {error!r}") from error
            raise
        try:
            self._sim.promises.check_commit(self.name, memory, self.turn)
        except Exception as error:
            raise Broken(str(error)) from error
        self._sim.wake_workers()
        self._run_risks()  # an error now leaves the leader not knowing that it has committed

    def _is_excused(self, error):
        if type(error) is LookupError:  # of a run whose DAG cannot be read
            return bool(self._sim.store.unreadable)
        return isinstance(error, BadRow | msgspec.DecodeError)

    def _run_risks(self):
        if self._timeline.strikes("freeze", self.name):
            self._timeline.run_for(self._timeline.dice.uniform(0.7, 1.5) * DURATION)
            self._timeline.note(self.name, "wakes")
        self._fail_or_crash()

    def _fail_or_crash(self):
        if self._timeline.strikes("database error", self.name):
            raise Unavailable
        if self._timeline.strikes("crash", self.name):
            # Only on its own machine is a holder known to be dead.
            self.is_dead, self.is_known_dead = True, self._timeline.dice.random() < 0.7
            raise Crash


class SchedulerService:
    """Plays `Scheduler.run`, whose waits are real, and the watchdog that restarts it."""

    def __init__(self, sim, name):
        self._sim, self._timeline, self.name = sim, sim.timeline, name
        self._sleep = None  # a token for the present one; None during a turn
        self._start()

    @property
    def is_leading(self):
        return bool(self._sim.database.holder() is self._process and self.scheduler.occupancy)

    def ring(self):
        if self._sleep and self.scheduler.occupancy:
            self._wait(0.002)

    def deliver(self, offered, stopping):
        """As the executor, whose hint says only that there is something."""
        if offered or stopping:
            self._sim.hint_workers()

    def restart(self):
        self.scheduler.leadership.give_up()
        self._start()

    def _start(self):
        process = self._process = Process(self._sim, self.name)
        conduct = Conduct(
            duties=[Audit(AUDIT_INTERVAL), lambda turn: setattr(process, "turn", turn)],
            letters_at_once=self._timeline.dice.choice([2, 500, 500]),
        )
        self.scheduler = Scheduler(process, self, lambda _: None, conduct=conduct, bell=self)
        self._wait(self._timeline.dice.uniform(0, 2))

    def _wait(self, seconds):
        self._sleep = object()
        self._timeline.after(seconds, self._turn, self._sleep, is_poll=True)

    def _turn(self, sleep):
        if sleep is not self._sleep:
            return
        self._sleep = None
        try:
            pause = self.scheduler.turn()
        except Unavailable:
            pause = self._timeline.dice.uniform(0.05, 1)
        except Crash:
            self._start()
            return
        if self.scheduler.occupancy and self._timeline.strikes("clean stop", self.name):
            self.restart()
        else:
            self._wait(pause)


def stand_in(sim):
    """What the command line does when nobody leads."""
    try:
        orders.stand_in(Process(sim, "stand-in"))
    except (Crash, Unavailable):
        sim.timeline.note("stand-in", "gives up")
