"""The running sums that `tradewind profile` reads from a scheduler's heartbeat."""

import time

from msgspec.structs import replace

from tradewind.model.effort import Effort, Phase
from tradewind.scheduler.observers.observation import Observation, seconds


class Timesheet:
    def __init__(self) -> None:
        self._effort = Effort()
        self.latest: Effort | None = None  # for another thread to read: it is never changed

    def __call__(self, seen: Observation) -> None:
        effort = self._effort
        effort.batches += 1
        effort.messages += seen.batch.messages
        for step, took in seen.batch.stopwatch.seconds.items():
            effort.steps[step] = effort.steps.get(step, 0) + took
        for began, passage in seen.begun:
            effort.add(Phase.QUEUED, seconds(passage.queued_at, began.at))
            if began.ready_at:
                effort.add(Phase.WAITING, seconds(began.ready_at, passage.queued_at))
        for closed, passage in seen.closed:
            if closed.has_run and passage.started_at:
                effort.add(Phase.RUNNING, seconds(passage.started_at, closed.at))
        if seen.census:
            effort.at, effort.cpu_seconds = time.monotonic(), time.process_time()
            self.latest = replace(effort, steps=effort.steps.copy(), phases=effort.phases.copy())
