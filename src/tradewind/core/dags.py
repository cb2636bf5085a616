"""A DAG as a whole: its versions, its pause, and when its next run is due."""

from msgspec.structs import replace

from tradewind.core import assets, slots
from tradewind.core.graph import Graph
from tradewind.core.questions import DagLoaded, FindClash, LoadRun
from tradewind.core.world import Dag, World
from tradewind.model.events import CreateRun
from tradewind.model.records import RunRecord
from tradewind.model.schedule import RunTimes
from tradewind.model.spec import DagSpec
from tradewind.model.states import RunState, RunType
from tradewind.model.text import storable
from tradewind.timetables import scheduled_run_id, timetable_for


def on_loaded(world: World, event: DagLoaded) -> None:
    spec = event.spec
    if dag := world.dags.get(spec.dag_id):
        old = dag.spec
        if spec.tasks != old.tasks:
            dag.graph = Graph(spec)
        if _run_shaping(spec) != _run_shaping(old):
            world.questions.extend(LoadRun(run) for run in dag.runs)
        dag.record.error = event.record.error  # the store may have set one, for `plan` to clear
    else:
        dag = world.dags[spec.dag_id] = Dag(event.record, spec, Graph(spec))
        dag.heard = event.heard or dag.heard
    dag.spec, dag.has_file, dag.set_aside = spec, event.has_file, event.set_aside
    assets.listen(world, dag, None if event.is_removed else spec.awaits)
    slots.resize_dag(world, dag)
    _look_again(world, dag)


def set_paused(world: World, dag: Dag, paused: bool, by: str) -> None:
    record = dag.record
    if record.is_paused != paused:
        record.is_paused, record.next_run_after = paused, None
        record.paused_by, record.paused_at = (by, world.now) if paused else (None, None)
        world.changes.dags[record.dag_id] = record
        slots.resize_dag(world, dag)
        _look_again(world, dag)


def plan(world: World, dag: Dag) -> None:
    """Order the next run if its time or its events have come, and set a timer for its time."""
    record = dag.record
    before = replace(record)
    times = _next_run(world, dag)
    record.next_logical_date = times.interval.start if times else None
    record.next_run_after = times.run_after if times else None
    if record != before:
        world.changes.dags[record.dag_id] = record
    if record.is_paused or not dag.has_file or dag.set_aside:
        return
    if times and times.run_after > world.now:
        world.timers.set(record.dag_id, times.run_after)
    if len(dag.runs) >= dag.spec.max_active_runs:
        return
    if not times or times.run_after > world.now:
        assets.order_run(world, dag)
    else:
        run = RunRecord(
            dag_id=record.dag_id,
            run_id=scheduled_run_id(dag.spec.rules, times),
            run_type=RunType.SCHEDULED,
            logical_date=times.interval.start,
            data_interval_start=times.interval.start,
            data_interval_end=times.interval.end,
            run_after=times.run_after,
        )
        world.questions.append(FindClash(CreateRun(run)))


def pass_tick(world: World, dag: Dag, run: RunRecord) -> None:
    record = dag.record
    record.last_interval_start = run.data_interval_start
    record.last_interval_end = run.data_interval_end
    if dag.spec.rules_guessed and record.pinned_rules is None:
        record.pinned_rules = dag.spec.rules
    world.changes.dags[record.dag_id] = record
    _look_again(world, dag)


def on_run_ended(world: World, dag: Dag, state: RunState) -> None:
    record, most = dag.record, dag.spec.max_consecutive_failed_dag_runs
    failures = record.consecutive_failures + 1 if state is RunState.FAILED else 0
    if failures != record.consecutive_failures:
        record.consecutive_failures = failures
        world.changes.dags[record.dag_id] = record
    if 0 < most <= failures:
        set_paused(world, dag, True, by="max_consecutive_failed_dag_runs")
        world.changes.notices.append(f"DAG {record.dag_id} is paused after {failures} failed runs.")
    _look_again(world, dag)


def _run_shaping(spec: DagSpec) -> tuple[object, ...]:
    """The parts of a spec from which a run's memory is derived."""
    return spec.tasks, spec.rules, spec.dagrun_timeout, spec.fail_fast, spec.restriction.catchup


def _look_again(world: World, dag: Dag) -> None:
    world.dags_to_examine[dag] = None
    # By timer, so that a long catch-up takes one transaction for each run and starves nobody.
    world.timers.set(dag.record.dag_id, world.now)


def _next_run(world: World, dag: Dag) -> RunTimes | None:
    record = dag.record
    if dag.set_aside:
        record.error = dag.set_aside
        return None
    awaited = None if record.is_paused else record.next_run_after
    try:
        timetable = timetable_for(dag.spec.schedule)
        times = timetable.next_run(record.last_interval, dag.spec.restriction, world.now, awaited)
    except Exception as error:
        problem = f"Its schedule cannot be followed, so it gets no scheduled runs: {error}"
        problem = storable(problem)
        if record.error != problem:
            world.changes.notices.append(f"DAG {record.dag_id}: {problem}")
        record.error = problem
        return None
    record.error = None
    return times
