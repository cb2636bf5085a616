"""What the inbox carries to the scheduler.

These are stored, so each only ever gains fields that have defaults. Any other change needs a new
`FORMAT`.
"""

from datetime import datetime

from msgspec import Struct

from tradewind.model.assets import Emission
from tradewind.model.records import Pool, RunRecord
from tradewind.model.report import Report
from tradewind.model.states import TaskState

FORMAT = 1


class DagChanged(Struct, frozen=True, tag=True):
    """The parser has stored something new about a DAG."""

    dag_id: str


class AttemptStarted(Struct, frozen=True, tag=True):
    attempt: int
    at: datetime


class AttemptEnded(Struct, frozen=True, tag=True):
    attempt: int
    at: datetime
    report: Report


class Command(Struct, frozen=True, kw_only=True, tag=True):
    """An order whose sender waits for a reply. Sent twice with one key, it is obeyed once."""

    key: str = ""


class CreateRun(Command, frozen=True):
    run: RunRecord


class ClearRun(Command, frozen=True):
    """Have a run begin again, whether or not it has ended."""

    dag_id: str
    run_id: str
    conf: bytes | None = None  # in place of the one that it has


class AddAssetEvent(Command, frozen=True):
    emission: Emission


class FailRun(Command, frozen=True):
    run: int
    reason: str


class MarkTask(Command, frozen=True):
    """Give an unfinished task its final state, stopping its attempt first if it has one."""

    run: int
    task_id: str
    map_index: int
    state: TaskState


class SetPaused(Command, frozen=True):
    dag_id: str
    paused: bool
    by: str


class SetPool(Command, frozen=True):
    pool: Pool


class DeletePool(Command, frozen=True):
    name: str


AnyCommand = (
    CreateRun | ClearRun | AddAssetEvent | FailRun | MarkTask | SetPaused | SetPool | DeletePool
)
Message = DagChanged | AttemptStarted | AttemptEnded | AnyCommand


class Verdict(Struct, frozen=True):
    """The scheduler's reply to a command."""

    refusal: str | None
