"""What the inbox carries to the scheduler."""

from datetime import datetime

from msgspec import Struct

from tradewind.model.assets import Emission
from tradewind.model.backfills import BackfillState
from tradewind.model.records import MARKED_FAILED, Pool, RunRecord
from tradewind.model.report import Report
from tradewind.model.schedule import Interval, Rules
from tradewind.model.selection import Selection
from tradewind.model.states import TaskState

# Stored with each message. A leader reads all earlier formats, and gives way at a later one.
# What is stored may gain a field with a default, if an earlier release can do without it. Its
# defaults and class names never change. In a message, a new type, a new value of an enum or any
# other addition needs a new FORMAT. In any other blob it needs a new revision of the schema, even
# one with no steps, as only that keeps an earlier release from the database.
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


class Repair(Command, frozen=True):
    """A change to a run, whether or not it has ended."""

    dag_id: str
    run_id: str


class ClearRun(Repair, frozen=True):
    """Take back what some tasks have done, so that they run again."""

    tasks: Selection = Selection()
    conf: bytes | None = None  # in place of the one that it has
    on_latest: bool | None = None  # it leaves its commit for the newest; None is as its DAG says


class MarkTasks(Repair, frozen=True):
    """Give tasks a final state, stopping their attempts first."""

    tasks: Selection
    state: TaskState
    by: str
    revives: Selection = Selection(())  # cleared in the same breath


class ForceTask(Repair, frozen=True):
    """Run a task again, whatever its run, upstreams, past or pause say. Limits on tasks hold."""

    task_id: str
    map_index: int


class FailRun(Repair, frozen=True):
    reason: str = MARKED_FAILED


class DeleteRuns(Command, frozen=True):
    dag_id: str
    runs: tuple[int, ...]
    run_id: str | None = None  # for the audit log, if there is just one


class ResetDag(Command, frozen=True):
    """Leave a DAG that has no runs as if it had never had any, and paused."""

    dag_id: str
    by: str


class SetBackfill(Command, frozen=True):
    dag_id: str
    backfill: int
    state: BackfillState


class AddAssetEvent(Command, frozen=True):
    emission: Emission


class WithdrawAssetEvents(Command, frozen=True):
    """Those of one asset that wait for the DAG's next run are not to count towards it."""

    dag_id: str
    uri: str
    before: datetime | None = None


class SetPaused(Command, frozen=True):
    dag_id: str
    paused: bool
    by: str
    drains: bool = False
    passes_over: Interval | None = None  # the schedule is to go on after this one


class TakeOver(Command, frozen=True):
    """Go on with a DAG from where Airflow was, with the runs and events that have been imported."""

    dag_id: str
    rules: Rules | None = None  # unless it has had a scheduled run here
    passes_over: Interval | None = None
    paused: bool | None = None


class SetPool(Command, frozen=True):
    pool: Pool


class DeletePool(Command, frozen=True):
    name: str


AnyRepair = ClearRun | MarkTasks | ForceTask | FailRun
AnyCommand = (
    CreateRun | AnyRepair | DeleteRuns | ResetDag | SetBackfill | AddAssetEvent
    | WithdrawAssetEvents | SetPaused | TakeOver | SetPool | DeletePool
)  # fmt: skip
Message = DagChanged | AttemptStarted | AttemptEnded | AnyCommand


class Verdict(Struct, frozen=True):
    """The scheduler's reply to a command."""

    refusal: str | None
