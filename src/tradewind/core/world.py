"""The memory of `core`: DAGs, their unfinished runs, and the unfinished tasks of those."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from tradewind.core.changes import Changes
from tradewind.core.graph import Graph, Node
from tradewind.core.history import History
from tradewind.core.limits import Kind, Limit, Needs, ReadyQueue
from tradewind.core.questions import Question
from tradewind.core.timers import Timers
from tradewind.core.trigger_rules import Tally
from tradewind.model.assets import AssetKey, Heard
from tradewind.model.backfills import BackfillRecord
from tradewind.model.records import UNMAPPED, DagRecord, Pool, RunRecord, TaskKey, TaskRecord
from tradewind.model.routing import Route, Routing
from tradewind.model.slas import Watch
from tradewind.model.spec import DagSpec, TaskSpec
from tradewind.model.states import TaskState

TimerKey = str | int | TaskKey  # a DAG id, a run or a task
SlaKey = tuple[str, str | None]  # a DAG id, with a run id or else for its schedule


@dataclass(frozen=True, slots=True)
class Settings:
    parallelism: int = 32  # 0 for no limit
    max_retry_delay: float = 86400
    routing: Routing = field(default_factory=Routing)
    slice: int = 200  # how many instances of a mapped task one batch makes ready


@dataclass(slots=True, eq=False)
class Gates:
    """A pause, as two limits that are either open or shut."""

    runs: Limit = field(default_factory=lambda: Limit(Kind.PAUSE))
    tasks: Limit = field(default_factory=lambda: Limit(Kind.PAUSE))


@dataclass(slots=True, eq=False)
class Backfill:
    record: BackfillRecord
    runs: dict[int, Run] = field(default_factory=dict)
    gates: Gates = field(default_factory=Gates)
    active_runs: Limit = field(default_factory=lambda: Limit(Kind.BACKFILL))


@dataclass(slots=True, eq=False)
class Dag:
    record: DagRecord
    spec: DagSpec
    graph: Graph
    is_spec_kept: bool = False  # among the stored revisions
    has_file: bool = True
    set_aside: str | None = None
    listens_for: set[AssetKey] = field(default_factory=set)
    heard: Heard = field(default_factory=Heard)
    runs: dict[int, Run] = field(default_factory=dict)
    backfills: dict[int, Backfill] = field(default_factory=dict)
    gates: Gates = field(default_factory=Gates)
    active_runs: Limit = field(default_factory=lambda: Limit(Kind.RUNS))
    active_tasks: Limit = field(default_factory=lambda: Limit(Kind.TASKS))
    task_limits: dict[str, Limit] = field(default_factory=dict)
    # Stages held by `depends_on_past`, by the run and task id whose end may release them.
    watchers: dict[tuple[int, str], dict[Stage, None]] = field(default_factory=dict)
    has_slas: bool = False
    watches: dict[str, Watch] = field(default_factory=dict)  # by run id
    history: History | None = None  # None until it is next needed
    history_read_at: datetime | None = None


@dataclass(slots=True, eq=False)
class Run:
    record: RunRecord
    dag: Dag
    graph: Graph
    active_tasks: Limit
    pinned: DagSpec | None = None  # once the DAG has moved on from the run's commit
    backfill: Backfill | None = None
    place: int | None = None  # in the queue of runs
    holds: Needs = ()
    stages: dict[str, Stage] = field(default_factory=dict)
    unfinished: int = 0
    under_way: int = 0  # unfinished tasks that have a state, and so will end by themselves
    # Stages that wait on the previous run, with the keys in `Dag.watchers` that they wait under.
    held_by_past: dict[Stage, list[tuple[int, str]]] = field(default_factory=dict)
    failing_fast: bool = False
    has_work_undone: bool = False  # a task was cut short, and has been neither cleared nor marked

    @property
    def spec(self) -> DagSpec:
        """For all that concerns this run alone. Limits across runs are those of `dag.spec`."""
        return self.pinned or self.dag.spec

    @property
    def gates(self) -> Gates:
        return (self.backfill or self.dag).gates

    def tasks(self) -> list[Task]:
        return [task for stage in self.stages.values() for task in stage.live.values()]


@dataclass(slots=True, eq=False)
class Stage:
    """All the instances of one task in one run: one, unless it is mapped."""

    run: Run
    node: Node
    tally: Tally = field(default_factory=Tally)  # the upstreams that its instances share
    live: dict[int, Task] = field(default_factory=dict)  # by map index
    finished: dict[int, TaskState] = field(default_factory=dict)
    output_length: int = 0
    ruled_out: set[int] | tuple[()] = ()  # by a branch above; `UNMAPPED` for all
    past_allows: bool = False
    limit: Limit | None = None  # max_active_tis_per_dagrun


@dataclass(slots=True, eq=False)
class Task:
    record: TaskRecord
    stage: Stage
    tally: Tally | None = None  # its own upstreams, inside a mapped group
    place: int | None = None  # in the ready queue
    holds: Needs = ()

    @property
    def spec(self) -> TaskSpec:
        return self.stage.node.spec

    @property
    def run(self) -> Run:
        return self.stage.run

    @property
    def is_placeholder(self) -> bool:
        """Whether it stands for the instances of a mapped task that has not been expanded."""
        return self.record.map_index == UNMAPPED and self.spec.map_length is not None

    @property
    def max_tries(self) -> int:
        return self.record.tries_before_clear + self.spec.retries

    @property
    def may_retry(self) -> bool:
        return self.record.try_number <= self.max_tries


@dataclass(slots=True)
class World:
    settings: Settings
    ids: Iterator[int]
    now: datetime
    parallelism: Limit
    dags: dict[str, Dag] = field(default_factory=dict)
    runs: dict[int, Run] = field(default_factory=dict)
    attempts: dict[int, Task] = field(default_factory=dict)
    listeners: dict[AssetKey, dict[Dag, None]] = field(default_factory=dict)
    pools: dict[str, Pool] = field(default_factory=dict)
    pool_limits: dict[str, Limit] = field(default_factory=dict)
    queue_limits: dict[str, Limit] = field(default_factory=dict)  # of Celery's queues
    ready: ReadyQueue[Task] = field(default_factory=ReadyQueue)
    queued: ReadyQueue[Run] = field(default_factory=ReadyQueue)
    timers: Timers[TimerKey] = field(default_factory=Timers)
    # Apart, because these wait for the results that came before them to be read.
    sla_timers: Timers[SlaKey] = field(default_factory=Timers)

    # Work lists stand in for recursion, which a long chain of skips would overflow.
    # Those that are dicts are ordered sets: the same events must give the same changes.
    tasks_to_examine: deque[Task] = field(default_factory=deque)
    runs_to_examine: dict[Run, None] = field(default_factory=dict)
    dags_to_examine: dict[Dag, None] = field(default_factory=dict)
    slas_to_examine: deque[tuple[SlaKey, datetime]] = field(default_factory=deque)
    # Instances that are left to later batches, and those of them that have no row yet.
    sliced: dict[Stage, deque[Task]] = field(default_factory=dict)
    unwritten: set[TaskKey] = field(default_factory=set)

    changes: Changes = field(default_factory=Changes)
    questions: deque[Question] = field(default_factory=deque)
    suspect: int | str | None = None  # the run or DAG being worked on, to blame if that raises

    def find_task(self, key: TaskKey) -> Task | None:
        run = self.runs.get(key[0])
        stage = run.stages.get(key[1]) if run else None
        return stage.live.get(key[2]) if stage else None

    def pool_limit(self, name: str) -> Limit:
        """A pool that does not exist has no slots, until somebody creates it."""
        if name not in self.pool_limits:
            self.pool_limits[name] = Limit(Kind.POOL, 0)
        return self.pool_limits[name]

    def queue_limit(self, name: str) -> Limit:
        """Likewise, a queue has none until a worker takes from it."""
        if name not in self.queue_limits:
            self.queue_limits[name] = Limit(Kind.QUEUE, 0)
        return self.queue_limits[name]

    def route_of(self, task: TaskSpec) -> Route:
        return Route(self.settings.routing.of(task.executor, task.queue), task.queue)
