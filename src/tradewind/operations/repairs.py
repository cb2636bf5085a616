"""Clearing, marking and running tasks. Each is planned first, so that it can be shown."""

import logging
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from itertools import product
from typing import NamedTuple

from msgspec.structs import replace

from tradewind.core import repairs
from tradewind.core.graph import Graph
from tradewind.core.questions import RunLoaded
from tradewind.model.errors import NotFound, TradewindError
from tradewind.model.events import AnyRepair, ClearRun, FailRun, ForceTask, MarkTasks
from tradewind.model.records import MAIN_SHARD, RunRecord, TaskRecord
from tradewind.model.selection import Only, Selection
from tradewind.model.spec import DagSpec
from tradewind.model.states import FINISHED_STATES, RunState, TaskState
from tradewind.operations import audit, callers, cautions, choosing, dags, days, markers
from tradewind.operations.choosing import Choice
from tradewind.scheduler.shards import lease_of
from tradewind.store import dags as stored_dags
from tradewind.store import leases, runs
from tradewind.store.database import Database

MOST_RUNS = 10_000
_ORDERS_AT_ONCE = 25  # each loads a run, and the scheduler obeys them in one transaction

log = logging.getLogger(__name__)


class Touch(NamedTuple):
    run: RunRecord
    task: TaskRecord | None  # None for the run itself
    effect: str


@dataclass
class Plan:
    orders: list[AnyRepair] = field(default_factory=list)
    touches: list[Touch] = field(default_factory=list)

    def __add__(self, other: "Plan") -> "Plan":
        return Plan(self.orders + other.orders, self.touches + other.touches)

    def tasks(self, effect: str) -> list[TaskRecord]:
        """Those that are `cleared`, or `marked`."""
        return [touch.task for touch in self.touches if touch.task and effect in touch.effect]


def runs_between(
    database: Database, dag_id: str, earliest: datetime | None, latest: datetime | None
) -> list[RunRecord]:
    """Oldest first."""
    if earliest and latest and earliest > latest:
        raise TradewindError("The first date is after the last. Swap them.")
    with database.read() as connection:
        found = runs.listed(
            connection,
            dag_id,
            earliest=earliest,
            latest=latest,
            without_tests=True,
            limit=MOST_RUNS + 1,
        )
    if len(found) > MOST_RUNS:
        raise TradewindError(
            f"That is more than {MOST_RUNS:,} runs. Give a shorter range of dates."
        )
    if latest and (end := days.end_of_day_begun_by(latest)):
        with database.read() as connection:
            rest = runs.listed(connection, dag_id, earliest=latest, latest=end, without_tests=True)
        days.warn_of_midnight(latest, [run.logical_date for run in rest[::-1] if run.logical_date])
    return found[::-1]


def plan_clear(
    database: Database,
    chosen: Sequence[RunRecord],
    *choices: Choice,
    follow_markers: bool = True,
    on_latest: bool | None = None,
) -> Plan:
    """`on_latest` moves a run to its DAG's newest commit. By default, the DAG decides that."""
    clearing = _Clearing(database, follow_markers, on_latest)
    for run, choice in product(chosen, choices):
        clearing.add(run, choice)
    return clearing.plan()


def plan_mark(database: Database, run: RunRecord, choice: Choice, state: TaskState) -> Plan:
    """As on Airflow, a success lets the tasks below it that have failed run again."""
    spec = _spec_of(database, run)
    marked, revived = choice.of(spec), Selection(())
    if state is TaskState.SUCCESS and marked.task_ids:
        indexes = choice.map_indexes
        wider = Choice(task_ids=marked.task_ids, map_indexes=indexes, downstream=True).of(spec)
        lower = choosing.below(Graph(spec), marked.task_ids) - set(marked.task_ids)
        revived = replace(wider, task_ids=tuple(sorted(lower)), only=Only.FAILED)
    records, gained = _instances(database, spec, run)
    touches = [
        Touch(run, task, _stopped(task, f"marked {state}")) for task in marked.among(records)
    ]
    if not touches and marked.task_ids:
        raise NotFound(f"Run {run.run_id!r} has no such instance of {marked.task_ids[0]!r}.")
    touches += [Touch(run, task, "cleared") for task in revived.among(records)]
    order = MarkTasks(run.dag_id, run.run_id, marked, state, callers.name(), revived)
    if state is TaskState.SUCCESS:
        for caution in cautions.of_mark(spec, marked.among(records)):
            log.warning("%s", caution)
    return Plan([order], touches + _newcomers(run, gained, touches))


def plan_mark_run(database: Database, run: RunRecord, state: RunState) -> Plan:
    """The teardowns of a run under way still run, and it ends after them."""
    spec = _spec_of(database, run)
    spared = {t.task_id for t in spec.tasks if t.is_teardown and run.state is RunState.RUNNING}
    records = [t for t in _instances(database, spec, run)[0] if t.task_id not in spared]
    if state is RunState.SUCCESS:
        marked = Selection(tuple({t.task_id: 0 for t in records}) if spared else None, Only.UNDONE)
        order = MarkTasks(run.dag_id, run.run_id, marked, TaskState.SUCCESS, callers.name())
        touches = [Touch(run, t, _stopped(t, "marked success")) for t in marked.among(records)]
        plan = Plan([order], touches)
    else:
        unfinished = (t for t in records if t.state not in FINISHED_STATES and not run.end_date)
        touches = [
            Touch(run, task, _stopped(task, "failed" if task.start_date else "skipped"))
            for task in unfinished
        ]
        plan = Plan([FailRun(run.dag_id, run.run_id)], touches)
    plan.touches.append(
        Touch(run, None, f"marked {state}" + ", after its teardowns" * bool(spared))
    )
    return plan


def plan_force(database: Database, run: RunRecord, task: TaskRecord) -> Plan:
    spec = _spec_of(database, run)
    if dags.task_of(spec, task.task_id).map_length and task.map_index < 0:
        raise TradewindError(
            f"Task {task.task_id!r} is mapped, and has no instances yet. Run what it is mapped "
            "over, and then give --map-index."
        )
    touches = [Touch(run, task, "run")]
    touches += _newcomers(run, _instances(database, spec, run)[1], touches)
    return Plan([ForceTask(run.dag_id, run.run_id, task.task_id, task.map_index)], touches)


def carry_out(database: Database, plan: Plan) -> None:
    """Each run changes all at once. If one is refused, the runs before it stay changed."""
    for first in range(0, len(plan.orders), _ORDERS_AT_ONCE):
        audit.order(database, *plan.orders[first : first + _ORDERS_AT_ONCE])
    with database.read() as connection:
        for dag_id in sorted({o.dag_id for o in plan.orders if not isinstance(o, ForceTask)}):
            dag = stored_dags.get(connection, dag_id)
            if dag and dag.record.is_paused and runs.under_way(connection, MAIN_SHARD, dag_id):
                log.warning("DAG %s is paused. See: tradewind why %s", dag_id, dag_id)
        if plan.orders and not leases.holder(connection, lease_of(MAIN_SHARD)):
            log.warning("No scheduler is running. What is to run waits for: tradewind standalone")


class _Clearing:
    """Gathers what is to be cleared, through any markers, into one order for each run."""

    def __init__(self, database: Database, follows_markers: bool, on_latest: bool | None) -> None:
        self._database = database
        self._follows_markers = follows_markers
        self._on_latest = on_latest
        self._latest = cache(lambda dag_id: dags.find(database, dag_id).spec)
        self._specs: dict[tuple[str, str | None], DagSpec] = {}  # by DAG id and commit
        self._selections: dict[tuple[str, str | None, Choice], Selection] = {}
        self._found: dict[int, tuple[RunRecord, list[Selection]]] = {}

    def add(self, first: RunRecord, choice: Choice) -> None:
        pending: deque[tuple[RunRecord, Choice, int | None]] = deque([(first, choice, None)])
        while pending:
            run, choice, depth = pending.popleft()
            selection, known = self._selection(run, choice), self._found.get(run.id)
            if known and selection in known[1]:
                continue
            self._found.setdefault(run.id, (run, []))[1].append(selection)
            if self._follows_markers:
                pending += self._beyond_markers(run, choice, selection, depth)

    def plan(self) -> Plan:
        plan, told = Plan(), dict[str, None]()
        for run, selections in self._found.values():
            records, gained = _instances(self._database, self._spec(run), run)
            selection = selections[0] if len(selections) == 1 else _merged(selections)
            touches = [Touch(run, t, _stopped(t, "cleared")) for t in selection.among(records)]
            if touches:
                order = ClearRun(run.dag_id, run.run_id, selection, on_latest=self._moves(run))
                plan.orders.append(order)
                plan.touches += touches + _newcomers(run, gained, touches)
                told |= dict.fromkeys(self._of_commit(run))
                told |= dict.fromkeys(cautions.of_clear(self._spec(run), records, selection))
        for caution in told:
            log.warning("%s", caution)
        return plan

    def _beyond_markers(
        self, run: RunRecord, choice: Choice, selection: Selection, depth: int | None
    ) -> list[tuple[RunRecord, Choice, int | None]]:
        found: list[tuple[RunRecord, Choice, int | None]] = []
        for task in self._spec(run).tasks:
            if not task.marker or task.task_id not in (selection.task_ids or [task.task_id]):
                continue
            if (left := task.marker.depth if depth is None else depth) == 0:
                raise TradewindError(
                    f"The markers go on past {run.dag_id}.{task.task_id}, beyond the "
                    "recursion_depth of the first. Raise that, or add --no-markers."
                )
            target = markers.target_of(task.marker, task.task_id, run)
            if other := self._run_of(target):
                onward = Choice(
                    task_ids=(target.task_id,),
                    downstream=True,
                    with_teardowns=True,
                    only=choice.only,
                )
                found.append((other, onward, left - 1))
            else:
                log.warning("The marker %s points to no run of %s.", task.task_id, target.dag_id)
        return found

    def _run_of(self, target: markers.Target) -> RunRecord | None:
        with self._database.read() as connection:
            date = target.logical_date
            run = runs.dated(connection, target.dag_id, date) if date else None
            return run if run and not runs.is_test(connection, run.id) else None

    def _selection(self, run: RunRecord, choice: Choice) -> Selection:
        spec = self._spec(run)
        if (key := (run.dag_id, spec.commit, choice)) not in self._selections:
            try:
                self._selections[key] = choice.of(spec)
            except TradewindError:  # no fault, if the tasks came with a later commit
                choice.of(self._latest(run.dag_id))
                log.warning(
                    "Run %s keeps commit %.12s, which lacks the tasks that you chose. To have "
                    "them run, move it to the latest version (--run-on-latest-version).",
                    run.run_id,
                    spec.commit,
                )
                self._selections[key] = Selection(())
        return self._selections[key]

    def _spec(self, run: RunRecord) -> DagSpec:
        latest = self._latest(run.dag_id)
        if self._moves(run):
            return latest
        if (key := (run.dag_id, run.bundle_version)) not in self._specs:
            self._specs[key] = dags.spec_of_run(self._database, run, latest)
        return self._specs[key]

    def _moves(self, run: RunRecord) -> bool:
        given = self._on_latest
        return bool(self._latest(run.dag_id).reruns_on_latest) if given is None else given

    def _of_commit(self, run: RunRecord) -> Iterator[str]:
        """Whoever has pushed a fix would otherwise take it that the fix is what runs."""
        if self._on_latest is None and self._spec(run) is not self._latest(run.dag_id):
            yield (
                f"DAG {run.dag_id} has newer code, and a cleared run keeps its own commit. To "
                "change that, run it on the latest version (--run-on-latest-version)."
            )


def _spec_of(database: Database, run: RunRecord) -> DagSpec:
    return dags.spec_of_run(database, run, dags.of_run(database, run).spec)


def _merged(selections: list[Selection]) -> Selection:
    if any(each.task_ids is None for each in selections):
        return Selection(only=selections[0].only)
    names = {name for each in selections for name in each.task_ids or ()}
    whole = {n for each in selections for n in each.task_ids or () if n not in each.map_indexes}
    indexes = {
        name: tuple(sorted({i for each in selections for i in each.map_indexes.get(name, ())}))
        for name in names - whole
    }
    return Selection(tuple(sorted(names)), selections[0].only, indexes)


def _instances(
    database: Database, spec: DagSpec, run: RunRecord
) -> tuple[list[TaskRecord], list[TaskRecord]]:
    """All of them, and those of them that the DAG has gained since the run."""
    with database.read() as connection:
        if runs.is_test(connection, run.id):
            raise TradewindError(f"Run {run.run_id!r} is one of `dags test`. Run that again.")
        stored = runs.tasks_of(connection, run.id)
    gained = repairs.lacking(spec, RunLoaded(run, stored))
    order = {task.task_id: n for n, task in enumerate(spec.tasks)}
    return sorted(stored + gained, key=lambda task: order.get(task.task_id, len(order))), gained


def _newcomers(run: RunRecord, gained: list[TaskRecord], touches: list[Touch]) -> list[Touch]:
    touched = {touch.task.key for touch in touches if touch.task}
    again = {t.task.task_id for t in touches if t.task and "marked" not in t.effect}
    is_confined = run.scope and again.issubset(run.scope)
    effect = "new in the DAG, " + (
        "and left out, as in its backfill" if is_confined else "so it runs too"
    )
    return [Touch(run, task, effect) for task in gained if task.key not in touched]


def _stopped(task: TaskRecord, effect: str) -> str:
    return effect if task.attempt is None else f"stopped, and {effect}"
