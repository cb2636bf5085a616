"""What has happened in a batch, for those who measure. None of it is stored or acted on.

Records change again within a batch, and are written for many reasons, so they cannot be counted.
A milestone is told once, and keeps its values.
"""

from datetime import datetime

from msgspec import Struct

from tradewind.model.records import RunRecord
from tradewind.model.states import Outcome, TaskState


class RunBegan(Struct, frozen=True):
    run: RunRecord


class RunEnded(Struct, frozen=True):
    run: RunRecord


class Try(Struct, frozen=True):
    """Of a task instance. It has several attempts if it is rescheduled or deferred."""

    run: RunRecord
    task_id: str
    map_index: int
    number: int
    operator: str  # the name of its class
    pool: str


class TryScheduled(Struct, frozen=True):
    of: Try


class AttemptBegan(Struct, frozen=True):
    of: Try
    attempt: int
    ready_at: datetime | None  # None if it goes on where another has paused
    at: datetime


class AttemptClosed(Struct, frozen=True):
    of: Try
    attempt: int
    ready_at: datetime | None
    at: datetime
    outcome: Outcome
    is_trigger: bool
    state: TaskState | None = None  # that it has left its task in


class TaskFinished(Struct, frozen=True):
    of: Try
    state: TaskState


Milestone = RunBegan | RunEnded | TryScheduled | AttemptBegan | AttemptClosed | TaskFinished
