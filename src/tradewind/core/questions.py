"""What `core` asks of the store, and the events that answer.

A question is answered in the transaction in which it was asked, after all changes so far have been
written, so an answer is never stale.
"""

from datetime import datetime

from msgspec import Struct

from tradewind.model.assets import Heard
from tradewind.model.events import AttemptEnded, ClearRun, CreateRun
from tradewind.model.records import DagRecord, RunRecord, TaskRecord
from tradewind.model.spec import DagSpec
from tradewind.model.states import TaskState


class DagLoaded(Struct, frozen=True):
    record: DagRecord
    spec: DagSpec
    has_file: bool = True  # without one, unfinished runs go on but no run is scheduled
    set_aside: str | None = None  # why its schedule is not to be followed
    is_removed: bool = False
    heard: Heard | None = None  # read only when the DAG is new to `core`


class LoadRun(Struct, frozen=True):
    run: int


class RunLoaded(Struct, frozen=True):
    record: RunRecord
    tasks: list[TaskRecord]


class FindClash(Struct, frozen=True):
    """Does a run already have this one's id or logical date?"""

    order: CreateRun


class ClashFound(Struct, frozen=True):
    order: CreateRun
    run_id: str | None  # of the run that is in the way


class FindToClear(Struct, frozen=True):
    order: ClearRun


class FoundToClear(Struct, frozen=True):
    order: ClearRun
    loaded: RunLoaded | None
    strays: int = 0  # attempts that were running when it was set aside, and still are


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


class Revoke(Struct, frozen=True):
    """End an attempt that no worker has claimed; else tell its worker to stop it.

    The answer is `AttemptEnded` if the revoke won, and nothing if the claim did.
    """

    attempt: int


Question = LoadRun | FindClash | FindToClear | FindPast | Revoke
Answer = RunLoaded | ClashFound | FoundToClear | PastFound | AttemptEnded
