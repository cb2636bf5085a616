"""Where the time of one of the scheduler's batches goes."""

import time
from enum import StrEnum


class Step(StrEnum):
    READ = "read"  # the lease, the inbox, and what `core` asks for
    DECIDE = "decide"  # in `core`
    UPKEEP = "upkeep"  # canaries, lost workers and the audit of slots
    COMMIT = "commit"  # writing the changes, and committing them
    DISPATCH = "dispatch"  # waking the executors


class Stopwatch:
    """A batch goes back and forth between its steps, so each has a sum and no one beginning."""

    def __init__(self) -> None:
        self.began_at = time.time()
        self.seconds = dict.fromkeys(Step, 0.0)
        self._step, self._since = Step.READ, time.perf_counter()

    def switch(self, step: Step) -> Step:
        """Gives the step that it was in."""
        before, now = self._step, time.perf_counter()
        self.seconds[before] += now - self._since
        self._step, self._since = step, now
        return before

    def stop(self) -> None:
        self.switch(self._step)

    @property
    def total(self) -> float:
        return sum(self.seconds.values())
