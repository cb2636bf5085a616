"""Where a scheduler's time, and that of its attempts, has gone since it started."""

from enum import StrEnum

from msgspec import Struct


class Phase(StrEnum):
    """Of an attempt."""

    WAITING = "waiting"  # for slots
    QUEUED = "queued"  # for a worker
    RUNNING = "running"


class Effort(Struct):
    at: float = 0  # by that process's monotonic clock
    cpu_seconds: float = 0
    batches: int = 0
    messages: int = 0
    steps: dict[str, float] = {}  # the seconds in each step of a batch
    phases: dict[Phase, tuple[int, float]] = {}  # how many attempts have left each, and its seconds

    def add(self, phase: Phase, seconds: float) -> None:
        count, total = self.phases.get(phase, (0, 0))
        self.phases[phase] = count + 1, total + seconds
