"""What is stored of DAGs, runs, tasks, attempts and pools. Field names are column names."""

from datetime import datetime

from msgspec import Struct

from tradewind.model.routing import DEFAULT_QUEUE, ExecutorKind
from tradewind.model.schedule import Interval, Rules, RunTimes
from tradewind.model.states import (
    AttemptKind,
    AttemptState,
    CallbackKind,
    Outcome,
    RunState,
    RunType,
    TaskState,
    Trigger,
)

UNMAPPED = -1

# A shard is a set of runs with its own leader and inbox. Each `dags test` has one to itself.
MAIN_SHARD = "main"

MARKED_FAILED = "marked_failed"  # a run's reason
LEFT_OUT = "backfill"  # who has marked a task that is outside the scope of its run
BY_IMPORT = "tradewind import"  # who has paused a DAG whose pause still follows Airflow's

TaskKey = tuple[int, str, int]  # run, task id, map index


class SlaCursor(Struct, frozen=True):
    """How far the schedule of a DAG with SLAs has been followed, whether or not runs were made."""

    since: datetime | None = None  # from when its runs are expected; None while none is
    last: Interval | None = None
    next: RunTimes | None = None


class DagRecord(Struct, kw_only=True):
    """The scheduler's side of a DAG. The parser's side is its `DagSpec`."""

    dag_id: str
    is_paused: bool = False
    paused_by: str | None = None
    paused_at: datetime | None = None
    drains: bool = False  # the pause lets the runs that have begun go on
    pinned_rules: Rules | None = None
    last_interval_start: datetime | None = None  # of the latest scheduled run
    last_interval_end: datetime | None = None
    next_logical_date: datetime | None = None
    next_run_after: datetime | None = None
    consecutive_failures: int = 0
    error: str | None = None  # why it is set aside
    sla_cursor: SlaCursor | None = None  # set while any of its runs may be watched

    @property
    def last_interval(self) -> Interval | None:
        start, end = self.last_interval_start, self.last_interval_end
        return Interval(start, end) if start and end else None


class RunRecord(Struct, kw_only=True, gc=False):
    id: int = 0  # ours; `run_id` is the name that people see
    dag_id: str
    run_id: str
    run_type: RunType
    state: RunState = RunState.QUEUED
    logical_date: datetime | None = None
    data_interval_start: datetime | None = None
    data_interval_end: datetime | None = None
    run_after: datetime
    conf: bytes = b"{}"  # as `json.dumps` writes it by default: ASCII, with NaN allowed
    queued_at: datetime | None = None
    start_date: datetime | None = None
    end_date: datetime | None = None
    # Why it ended or is ending, in the words that Airflow gives to callbacks as `reason`.
    reason: str | None = None
    error: str | None = None
    backfill: int | None = None
    scope: tuple[str, ...] = ()  # the tasks that a backfill has confined it to
    triggered_by: Trigger | None = None  # of a manual run
    triggering_user_name: str | None = None
    bundle_version: str | None = None  # the commit that it is pinned to
    pinned_version: str | None = None  # of the DAG at that commit
    imported_at: float | None = None  # from Airflow, in seconds since 1970
    log_template: str | None = None  # by which Airflow laid out its logs, if not as we do


class TaskRecord(Struct, kw_only=True, gc=False, omit_defaults=True):
    run: int
    task_id: str
    map_index: int = UNMAPPED
    state: TaskState | None = None
    try_number: int = 0
    tries_before_clear: int = 0
    attempt: int | None = None  # the live one
    resumes: int | None = None  # the attempt whose handoff the next one takes up
    stopping_as: TaskState | None = None  # the state to take once the live attempt has ended
    reschedules: int = 0
    wake_at: datetime | None = None  # of a retry or a reschedule
    ready_at: datetime | None = None  # when this try began to wait for slots
    start_date: datetime | None = None
    end_date: datetime | None = None
    map_length: int | None = None  # of its result, if another task is mapped over it
    skips: tuple[str, ...] = ()  # its decision as a branch or a short circuit
    label: str | None = None  # its rendered `map_index_template`
    error: str | None = None
    marked_by: str | None = None  # who has given it its final state
    cut_short: bool = False  # it has ended with its work undone, for a cause in its run
    is_forced: bool = False  # it waits for no upstream, past or pause

    @property
    def key(self) -> TaskKey:
        return self.run, self.task_id, self.map_index

    @property
    def is_left_out(self) -> bool:
        return self.state is TaskState.SKIPPED and self.marked_by == LEFT_OUT


class AttemptRecord(Struct, kw_only=True, gc=False, omit_defaults=True):
    """One start of user code: a task, the trigger that it waits on, or a callback."""

    id: int
    kind: AttemptKind
    state: AttemptState = AttemptState.QUEUED
    run: int
    task_id: str
    map_index: int = UNMAPPED
    try_number: int = 0
    max_tries: int = 0
    reschedules: int = 0
    follows: int | None = None  # the attempt whose handoff it takes up
    try_started_at: datetime | None = None  # if an earlier attempt began this try
    version: str  # of the DAG
    executor: ExecutorKind = ExecutorKind.LOCAL
    queue: str = DEFAULT_QUEUE
    callback: CallbackKind | None = None
    of_run: bool = False
    cause: str | None = None
    queued_at: datetime
    started_at: datetime | None = None
    ended_at: datetime | None = None
    outcome: Outcome | None = None
    error: str | None = None


class Pool(Struct, frozen=True):
    name: str
    slots: int  # -1 for no limit
    description: str = ""
    include_deferred: bool = False
