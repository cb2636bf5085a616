"""The ids of a run's trace and spans. They follow from its records, so any process can tell them.

That is how a trace survives a change of leader with nothing stored for it, and how a task's spans
name a parent that is only sent once the task has ended.
"""

import math
import os
from hashlib import blake2b
from typing import NamedTuple

from tradewind.config.sources import ConfigError
from tradewind.model.effort import Phase
from tradewind.model.records import RunRecord

_SAMPLER, _RATIO = "OTEL_TRACES_SAMPLER", "OTEL_TRACES_SAMPLER_ARG"


class SpanId(NamedTuple):
    trace: int
    span: int

    @classmethod
    def of_run(cls, run: RunRecord) -> "SpanId":
        """A run that has ended and is cleared is queued anew, and so begins another trace."""
        queued = (run.queued_at or run.run_after).timestamp()
        trace = _digest(16, run.id, run.dag_id, run.run_id, queued)
        return cls(trace, _digest(8, trace))

    def of_attempt(self, attempt: int) -> "SpanId":
        return SpanId(self.trace, _digest(8, self.span, attempt))

    def of_phase(self, phase: Phase) -> "SpanId":
        return SpanId(self.trace, _digest(8, self.span, phase.value))

    def is_among(self, ratio: float) -> bool:
        """Whether its trace is sampled."""
        return self.trace % 2**64 < ratio * 2**64


def traceparent(run: RunRecord, attempt: int) -> str:
    """For an attempt's own code, in the form of W3C Trace Context."""
    parent = SpanId.of_run(run).of_attempt(attempt).of_phase(Phase.RUNNING)
    return f"00-{parent.trace:032x}-{parent.span:016x}-{parent.is_among(sampled_ratio()):02x}"


def sampled_ratio() -> float:
    """Of all traces. A run has no parent, so a sampler that would follow one acts as its root."""
    sampler = os.environ.get(_SAMPLER) or "always_on"
    match sampler.lower().removeprefix("parentbased_"):
        case "always_on":
            return 1
        case "always_off":
            return 0
        case "traceidratio":
            return _ratio_in(os.environ.get(_RATIO) or "1")
    raise ConfigError(
        f"{_SAMPLER} must be always_on, always_off or traceidratio, with or without parentbased_ "
        f"in front; not {sampler!r}."
    )


def _ratio_in(text: str) -> float:
    try:
        ratio = float(text)
    except ValueError:
        ratio = math.nan
    if not 0 <= ratio <= 1:
        raise ConfigError(f"{_RATIO} must be a number from 0 to 1, not {text!r}.")
    return ratio


def _digest(size: int, *parts: object) -> int:
    return int.from_bytes(blake2b(repr(parts).encode(), digest_size=size).digest())
