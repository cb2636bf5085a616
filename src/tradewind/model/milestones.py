"""What has happened in a batch, for those who measure. None of it is stored or acted on.

Records change again within a batch, and are written for many reasons, so they cannot be counted.
A milestone is told once, and keeps its values.
"""

from datetime import datetime

from msgspec import Struct

from tradewind.model.records import RunRecord
from tradewind.model.states import Outcome, RunType, TaskState

STOPPED = "stopped"
ENDINGS = *Outcome, STOPPED

_FAILURES = Outcome.FAILED, Outcome.FAILED_FOR_GOOD
_AFTER_FAILURE = TaskState.FAILED, TaskState.UP_FOR_RETRY


class RunBegan(Struct, frozen=True, gc=False):
    run: RunRecord
    is_repeat: bool  # as after a clear

    @property
    def is_on_schedule(self) -> bool:
        """Whether the time since it was due says anything about the scheduler."""
        return self.run.run_type is RunType.SCHEDULED and not self.is_repeat


class RunEnded(Struct, frozen=True, gc=False):
    run: RunRecord


class Try(Struct, frozen=True, gc=False):
    """Of a task instance. It has several attempts if it is rescheduled or deferred."""

    run: RunRecord
    task_id: str
    map_index: int
    number: int
    operator: str  # the name of its class
    pool: str


class TryScheduled(Struct, frozen=True, gc=False):
    of: Try


class AttemptBegan(Struct, frozen=True, gc=False):
    of: Try
    attempt: int
    ready_at: datetime | None  # None if it goes on where another has paused
    at: datetime


class AttemptClosed(Struct, frozen=True, gc=False):
    of: Try
    attempt: int
    ready_at: datetime | None
    at: datetime
    outcome: Outcome
    is_trigger: bool
    state: TaskState | None = None  # that it has left its task in

    @property
    def has_failed(self) -> bool:
        return self.outcome in _FAILURES and self.state in _AFTER_FAILURE

    @property
    def was_stopped(self) -> bool:
        """As by a clear or a mark of success. Its worker reports that as a failure."""
        return self.outcome in _FAILURES and self.state not in _AFTER_FAILURE

    @property
    def has_run(self) -> bool:
        return not self.is_trigger and self.outcome is not Outcome.NOT_STARTED

    @property
    def ending(self) -> str:
        return STOPPED if self.was_stopped else self.outcome.value


class TaskFinished(Struct, frozen=True, gc=False):
    of: Try
    state: TaskState


Milestone = RunBegan | RunEnded | TryScheduled | AttemptBegan | AttemptClosed | TaskFinished
