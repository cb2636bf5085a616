"""What `core` asks of the store, and the events that answer.

A question is answered in the transaction in which it was asked, after all changes so far have been
written, so an answer is never stale.
"""

from datetime import datetime

from msgspec import Struct

from tradewind.model.assets import Heard
from tradewind.model.backfills import BackfillDate, BackfillRecord
from tradewind.model.events import (
    AnyRepair,
    AttemptEnded,
    CreateRun,
    SetBackfill,
    TakeOver,
    WithdrawAssetEvents,
)
from tradewind.model.records import DagRecord, RunRecord, TaskRecord
from tradewind.model.slas import PastRun, SlaRecord, Watch
from tradewind.model.spec import DagSpec
from tradewind.model.states import TaskState


class DagLoaded(Struct, frozen=True):
    record: DagRecord
    spec: DagSpec
    has_file: bool = True  # without one, unfinished runs go on but no run is scheduled
    set_aside: str | None = None  # why its schedule is not to be followed
    is_removed: bool = False
    # Read only when the DAG is new to `core`:
    heard: Heard | None = None
    backfills: list[BackfillRecord] = []  # those that have not ended
    watches: list[Watch] = []


class LoadRun(Struct, frozen=True):
    run: int


class RunLoaded(Struct, frozen=True):
    record: RunRecord
    tasks: list[TaskRecord]
    pinned: DagSpec | None = None  # the DAG at the run's commit, if it has one

    def spec(self, latest: DagSpec) -> DagSpec:
        """The one that the run follows."""
        is_behind = self.record.bundle_version not in (None, latest.commit)
        return self.pinned if self.pinned and is_behind else latest


class FindClash(Struct, frozen=True):
    """Does a run already have this one's id or logical date?"""

    order: CreateRun


class ClashFound(Struct, frozen=True):
    order: CreateRun
    run_id: str | None  # of the run that is in the way


class FindToRepair(Struct, frozen=True):
    order: AnyRepair


class FoundToRepair(Struct, frozen=True):
    order: AnyRepair
    run: RunLoaded | str  # or why it cannot be touched


class FindBackfill(Struct, frozen=True):
    order: SetBackfill


class BackfillFound(Struct, frozen=True):
    order: SetBackfill
    record: BackfillRecord | None


class FindDate(Struct, frozen=True):
    """Which date comes next in a backfill, and has it a run?"""

    dag_id: str
    backfill: int
    position: int


class DateFound(Struct, frozen=True):
    dag_id: str
    date: BackfillDate
    run: RunLoaded | str | None  # a text says why the one that it has cannot be touched


class FindPast(Struct, frozen=True):
    """What became of some tasks in the run before this one?"""

    run: int
    task_id: str
    task_ids: tuple[str, ...]
    dag_id: str
    before: datetime
    scheduled_only: bool


class PastFound(Struct, frozen=True):
    run: int
    task_id: str
    previous: RunRecord | None
    states: dict[str, set[TaskState | None]]  # of the instances that the previous run has
    ran_before: bool  # whether any earlier run has the task


class FindStanding(Struct, frozen=True):
    """How does a watched run stand, and what has been told of it?"""

    watch: Watch
    as_of: datetime
    runtimes: int  # how many are needed for an average
    past_runs: int  # and for a forecast; 0 if those are known


class StandingFound(Struct, frozen=True):
    asked: FindStanding
    run: RunLoaded | str | None  # a text says why it cannot be read
    is_date_taken: bool  # by a run of another name, so that this one will never be made
    told: list[SlaRecord]
    runtimes: list[float]
    past: list[PastRun] | None


class Withdraw(Struct, frozen=True):
    """Take deliveries away from a DAG. What has it heard without them?"""

    order: WithdrawAssetEvents


class Withdrawn(Struct, frozen=True):
    order: WithdrawAssetEvents
    heard: Heard


class FindImported(Struct, frozen=True):
    """Which unfinished runs has a DAG now, and what has it heard?"""

    order: TakeOver


class ImportedFound(Struct, frozen=True):
    order: TakeOver
    unfinished: list[int]
    heard: Heard


class Revoke(Struct, frozen=True):
    """End an attempt that no worker has claimed; else tell its worker to stop it.

    The answer is `AttemptEnded` if the revoke won, and nothing if the claim did.
    """

    attempt: int


Question = (
    LoadRun | FindClash | FindToRepair | FindBackfill | FindDate | FindPast | FindStanding
    | Withdraw | FindImported | Revoke
)  # fmt: skip
Answer = (
    RunLoaded | ClashFound | FoundToRepair | BackfillFound | DateFound | PastFound | StandingFound
    | Withdrawn | ImportedFound | AttemptEnded
)  # fmt: skip
