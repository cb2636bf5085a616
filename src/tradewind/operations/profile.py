"""Where the leading scheduler's time goes, from the sums that its heartbeats carry."""

import time
from typing import NamedTuple

from msgspec import Struct

from tradewind.model.effort import Effort, Phase
from tradewind.model.errors import TradewindError
from tradewind.processes.identity import Identity
from tradewind.store import services
from tradewind.store.database import Database

_POLL = 0.2


class StepTime(Struct):
    step: str
    seconds: float
    share: float  # of the time that was sampled
    seconds_per_batch: float


class PhaseTime(Struct):
    phase: Phase
    attempts: int  # that have left it
    mean_seconds: float


class Profile(Struct):
    host: str
    pid: int
    seconds: float
    cpu_seconds: float
    batches: int
    messages: int
    steps: list[StepTime]
    phases: list[PhaseTime]


class _Sample(NamedTuple):
    host: str
    process: Identity
    effort: Effort


def sample(database: Database, seconds: float) -> Profile:
    """From one heartbeat to another, so it covers a little more than `seconds`."""
    first = last = _next_sample(database, None)
    until = time.monotonic() + seconds
    while last is first or time.monotonic() < until:
        last = _next_sample(database, last)
        if last.process != first.process:
            raise TradewindError(
                "Another scheduler took the lead meanwhile. Try again, and see why with: "
                "tradewind incidents list"
            )
    return _between(first, last)


def _next_sample(database: Database, previous: _Sample | None) -> _Sample:
    deadline = time.monotonic() + services.SILENT_AFTER
    while time.monotonic() < deadline:
        with database.read() as connection:
            entries = services.listed(connection)
        found = [
            e.description for e in entries if e.description.name == "scheduler" and e.is_at_work
        ]
        if not found:
            raise TradewindError(
                "No scheduler is at work. Start `tradewind standalone`, or `tradewind scheduler`."
            )
        for each in found:
            is_news = not previous or each.effort != previous.effort
            if each.details.get("role") == "leader" and each.effort and is_news:
                return _Sample(each.host, each.process, each.effort)
        time.sleep(_POLL)
    raise TradewindError(
        f"No scheduler has finished a batch in {services.SILENT_AFTER:g} s. Run: tradewind health"
    )


def _between(first: _Sample, last: _Sample) -> Profile:
    before, after = first.effort, last.effort
    elapsed, batches = after.at - before.at, after.batches - before.batches

    def of_step(step: str) -> StepTime:
        took = after.steps[step] - before.steps[step]
        return StepTime(step, took, took / elapsed, took / batches)

    def of_phase(phase: Phase) -> PhaseTime:
        earlier, later = (effort.phases.get(phase, (0, 0)) for effort in (before, after))
        attempts = later[0] - earlier[0]
        return PhaseTime(phase, attempts, (later[1] - earlier[1]) / max(attempts, 1))

    return Profile(
        host=last.host,
        pid=last.process.pid,
        seconds=elapsed,
        cpu_seconds=after.cpu_seconds - before.cpu_seconds,
        batches=batches,
        messages=after.messages - before.messages,
        steps=[*map(of_step, after.steps)],
        phases=[*map(of_phase, Phase)],
    )
