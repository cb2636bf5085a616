"""What is read to answer one question about a DAG: each thing once, and only when it is needed."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, cached_property

from sqlalchemy import Connection

from tradewind.archive import reading
from tradewind.archive.stores import StoreError
from tradewind.core.explain import Inquiry
from tradewind.core.graph import Graph
from tradewind.core.questions import DagLoaded, FindPast, PastFound, RunLoaded
from tradewind.core.trigger_rules import Role
from tradewind.executors.celery import roster
from tradewind.logs import paths
from tradewind.model.records import MAIN_SHARD, UNMAPPED, RunRecord, TaskRecord
from tradewind.model.spec import DagSpec, TaskSpec
from tradewind.operations.services import Service, of_entries
from tradewind.operations.why.words import span
from tradewind.scheduler.shards import MainShard
from tradewind.scheduler.storage import Storage
from tradewind.store import pools, runs, services
from tradewind.store.database import Database
from tradewind.timetables.zones import zone_named

_TAIL_BYTES = 4000


class Case:
    def __init__(self, database: Database, connection: Connection, dag_id: str) -> None:
        self.database, self.connection, self.now = database, connection, datetime.now(UTC)
        self.pools = {pool.name: pool for pool in pools.every(connection)}
        self.stored = _Stored(connection)
        self.dag_id, self.dag = dag_id, self.stored.dag(dag_id)
        self.spec = self.dag.spec
        limits = Storage(database, MainShard()).limits()
        self.inquiry = Inquiry(dag_id, self.stored, limits, self.pools.values(), self.now)
        self.followed: set[int] = set()  # the runs on the way to the root, lest it go in circles
        self.told: set[int] = set()  # the runs that the answer has explained
        self.tasks_told = 0
        self._graph_of, self.instances = cache(self._graph), cache(self._instances)

    @cached_property
    def services(self) -> list[services.Entry]:
        return services.listed(self.connection)

    @cached_property
    def listed(self) -> list[Service]:
        return of_entries(self.services)

    def time(self, moment: datetime) -> str:
        """On the DAG's own clock."""
        local = moment.astimezone(zone_named(self.spec.timezone))
        return f"{local:%F %T}".removesuffix(":00") + f" {local:%Z}"

    def when(self, moment: datetime) -> str:
        away = span(abs(moment - self.now))
        return f"{self.time(moment)}, {f'in {away}' if moment > self.now else f'{away} ago'}"

    def log_tail(self, run: RunRecord, task: TaskRecord, lines: int) -> list[str]:
        its = paths.Subject(run.dag_id, run.run_id, task.task_id, task.map_index, task.try_number)
        with suppress(OSError, StoreError):  # it may be on another machine
            return reading.tail(its, lines, _TAIL_BYTES, run).splitlines()
        return []

    def graph(self, run: RunRecord) -> Graph:
        return self._graph_of(run.id, run.scope)

    def spec_of(self, run: RunRecord) -> DagSpec:
        return self.stored.run(run.id).spec(self.spec)

    def task_spec(self, run: RunRecord, task: TaskRecord) -> TaskSpec:
        node = self.graph(run).nodes.get(task.task_id)
        return node.spec if node else TaskSpec(task_id=task.task_id)

    def upstreams(
        self, run: RunRecord, task: TaskRecord, role: Role | None = None
    ) -> list[TaskRecord]:
        instances, found = self.instances(run.id), {}
        for edge in self.graph(run).in_edges(self.task_spec(run, task)):
            for each in instances.get(edge.task_id, ()) if role in (None, edge.role) else ():
                indexes = task.map_index, each.map_index
                if not edge.aligned or UNMAPPED in indexes or indexes[0] == indexes[1]:
                    found[each.key] = each
        return list(found.values())

    def _graph(self, run: int, scope: tuple[str, ...]) -> Graph:
        spec = self.stored.run(run).spec(self.spec)
        return self.inquiry.graph if spec is self.spec and not scope else Graph(spec, scope)

    def _instances(self, run: int) -> dict[str, list[TaskRecord]]:
        found: dict[str, list[TaskRecord]] = {}
        for task in self.stored.run(run).tasks:
            found.setdefault(task.task_id, []).append(task)
        return found


class _Stored:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._dags: dict[str, DagLoaded] = {}
        self._runs: dict[int, RunLoaded] = {}
        self._pasts: dict[FindPast, PastFound] = {}

    def dag(self, dag_id: str) -> DagLoaded:
        if dag_id not in self._dags:
            self._dags[dag_id] = MainShard().dag(self._connection, dag_id)
        return self._dags[dag_id]

    def run(self, run: int) -> RunLoaded:
        if run not in self._runs:
            self._runs[run] = runs.load(self._connection, run)
        return self._runs[run]

    def past(self, question: FindPast) -> PastFound:
        if question not in self._pasts:
            self._pasts[question] = runs.past(self._connection, MAIN_SHARD, question)
        return self._pasts[question]

    def unfinished_runs(self, dag_id: str) -> list[RunRecord]:
        return runs.under_way(self._connection, MAIN_SHARD, dag_id)

    def busy_tasks(self) -> list[tuple[RunRecord, TaskRecord]]:
        return runs.busy_tasks(self._connection)

    def queue_capacities(self) -> dict[str, int]:
        return roster.capacities(roster.alive(services.listed(self._connection)))
