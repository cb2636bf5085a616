"""What can keep a run or a task from starting. `operations` puts each into words."""

from dataclasses import dataclass
from datetime import datetime

from tradewind.core.limits import Kind
from tradewind.model.records import RunRecord, TaskRecord
from tradewind.model.schedule import RunTimes
from tradewind.model.states import TaskState


@dataclass(frozen=True)
class NotYet:
    """A run's `run_after`, a retry or the next poke."""

    until: datetime


@dataclass(frozen=True)
class Full:
    """A limit that has no room. A pause is one whose capacity is none."""

    kind: Kind
    capacity: float
    used: int
    wanted: int
    holders: list[tuple[RunRecord, TaskRecord | None]]


@dataclass(frozen=True)
class RunIsQueued: ...


@dataclass(frozen=True)
class Upstreams:
    """With none unfinished, they have ended in a way that neither meets nor breaks its rule."""

    unfinished: list[TaskRecord]


@dataclass(frozen=True)
class Past:
    previous: RunRecord
    states: dict[str, set[TaskState | None]]  # of the tasks at fault; empty for one that it lacks


Cause = NotYet | Full | RunIsQueued | Upstreams | Past


@dataclass(frozen=True)
class Outlook:
    """What becomes of a DAG's schedule, if it is not paused."""

    next_run: RunTimes | None
    error: str | None
    in_the_way: list[RunRecord]  # the runs that use up `max_active_runs`, if they do
