"""A DAG as a whole: its versions, its pause, and when its next run is due."""

from msgspec.structs import replace

from tradewind.core import admission, assets, pins, slots, watches
from tradewind.core.graph import Graph
from tradewind.core.questions import DagLoaded, FindClash, ImportedFound, LoadRun
from tradewind.core.world import Backfill, Dag, Run, World
from tradewind.model.assets import Heard
from tradewind.model.events import CreateRun
from tradewind.model.records import BY_IMPORT, DagRecord, RunRecord
from tradewind.model.schedule import Interval, RunTimes
from tradewind.model.spec import DagSpec
from tradewind.model.states import RunState, RunType
from tradewind.model.text import storable
from tradewind.timetables import scheduled_run_id, timetable_for


def on_loaded(world: World, event: DagLoaded) -> None:
    spec = event.spec
    is_new = spec.dag_id not in world.dags
    if dag := world.dags.get(spec.dag_id):
        old = dag.spec
        if spec.tasks != old.tasks:
            dag.graph = Graph(spec)
        if _run_shaping(spec) != _run_shaping(old):
            world.questions.extend(LoadRun(run) for run in dag.runs)
        dag.spec = spec
        pins.on_new_spec(world, dag, old)
        dag.record.error = event.record.error  # the store may have set one, for `plan` to clear
    else:
        dag = world.dags[spec.dag_id] = Dag(event.record, spec, Graph(spec))
        dag.heard = event.heard or dag.heard
        dag.backfills = {record.id: Backfill(record) for record in event.backfills}
    dag.has_file, dag.set_aside = event.has_file, event.set_aside
    assets.listen(world, dag, None if event.is_removed else spec.awaits)
    slots.resize_dag(world, dag)
    admission.resize(world, dag)
    watches.on_loaded(world, dag, event, is_new=is_new)
    look_again(world, dag)


def set_paused(world: World, dag: Dag, paused: bool, by: str, *, drains: bool = False) -> None:
    record, drains = dag.record, paused and drains
    was_paused = record.is_paused
    # Pausing a paused DAG holds the backfills that have been ordered since.
    holds_more = paused and not all(
        admission.pause_holds(record, b.record) for b in dag.backfills.values()
    )
    overrules_import = record.paused_by == BY_IMPORT != by  # or the next would unpause it
    if (record.is_paused, record.drains) != (paused, drains) or holds_more or overrules_import:
        record.is_paused, record.drains, record.next_run_after = paused, drains, None
        record.paused_by, record.paused_at = (by, world.now) if paused else (None, None)
        world.changes.dags[record.dag_id] = record
        admission.resize(world, dag)
        look_again(world, dag)
    if paused != was_paused:
        watches.on_pause_changed(world, dag)


def pass_over(world: World, dag: Dag, interval: Interval) -> None:
    """Have the schedule go on as if it had run all up to this."""
    record = dag.record
    if record.last_interval_start is None or record.last_interval_start < interval.start:
        record.last_interval_start, record.last_interval_end = interval.start, interval.end
        world.changes.dags[record.dag_id] = record
        look_again(world, dag)


def take_over(world: World, found: ImportedFound) -> None:
    order, dag = found.order, world.dags[found.order.dag_id]
    record = world.changes.dags[order.dag_id] = dag.record
    record.pinned_rules, dag.heard = record.pinned_rules or order.rules, found.heard
    if order.passes_over:
        pass_over(world, dag, order.passes_over)
    if order.paused is not None:
        set_paused(world, dag, order.paused, BY_IMPORT)
        record.paused_by = BY_IMPORT if order.paused else None  # also if it was created paused
    world.questions.extend(LoadRun(run) for run in found.unfinished if run not in world.runs)
    look_again(world, dag)
    world.changes.replies[order.key] = None


def reset(world: World, dag_id: str, by: str) -> None:
    record = DagRecord(dag_id=dag_id, is_paused=True, paused_by=by, paused_at=world.now)
    world.changes.reset_dags.append(dag_id)
    if dag := world.dags.get(dag_id):  # one whose file has gone may not be loaded
        watches.drop_all(world, dag)
        dag.record, dag.heard, dag.backfills, dag.is_spec_kept = record, Heard(), {}, False
        admission.resize(world, dag)
        look_again(world, dag)
    world.changes.dags[dag_id] = record


def has_room(dag: Dag) -> bool:
    """For another run of its schedule. A backfill's runs never stand in the way of that."""
    of_backfills = sum(len(backfill.runs) for backfill in dag.backfills.values())
    return len(dag.runs) - of_backfills < dag.spec.max_active_runs


def plan(world: World, dag: Dag) -> None:
    """Order the next run if its time or its events have come, and set a timer for its time."""
    record = dag.record
    before = replace(record)
    times = next_run(world, dag)
    record.next_logical_date = times.interval.start if times else None
    record.next_run_after = times.run_after if times else None
    if record != before:
        world.changes.dags[record.dag_id] = record
    if record.is_paused or not dag.has_file or dag.set_aside:
        return
    if times and times.run_after > world.now:
        world.timers.set(record.dag_id, times.run_after)
    if not has_room(dag):
        return
    if not times or times.run_after > world.now:
        assets.order_run(world, dag)
    else:
        world.questions.append(FindClash(CreateRun(scheduled_run(dag, times))))


def scheduled_run(dag: Dag, times: RunTimes) -> RunRecord:
    return RunRecord(
        dag_id=dag.record.dag_id,
        run_id=scheduled_run_id(dag.spec.rules, times),
        run_type=RunType.SCHEDULED,
        logical_date=times.interval.start,
        data_interval_start=times.interval.start,
        data_interval_end=times.interval.end,
        run_after=times.run_after,
    )


def pass_tick(world: World, dag: Dag, run: RunRecord) -> None:
    record = dag.record
    record.last_interval_start = run.data_interval_start
    record.last_interval_end = run.data_interval_end
    if dag.spec.rules_guessed and record.pinned_rules is None:
        record.pinned_rules = dag.spec.rules
    world.changes.dags[record.dag_id] = record
    look_again(world, dag)


def count_failures(world: World, run: Run) -> None:
    dag = run.dag
    record, most = dag.record, dag.spec.max_consecutive_failed_dag_runs
    failures = record.consecutive_failures + 1 if run.record.state is RunState.FAILED else 0
    if failures != record.consecutive_failures:
        record.consecutive_failures = failures
        world.changes.dags[record.dag_id] = record
    if 0 < most <= failures and not record.is_paused:
        set_paused(world, dag, True, by="max_consecutive_failed_dag_runs")
        world.changes.notices.append(f"DAG {record.dag_id} is paused after {failures} failed runs.")


def _run_shaping(spec: DagSpec) -> tuple[object, ...]:
    """The parts of a spec from which a run's memory is derived."""
    catchup = spec.restriction.catchup
    return spec.tasks, spec.rules, spec.dagrun_timeout, spec.fail_fast, catchup, spec.has_slas()


def look_again(world: World, dag: Dag) -> None:
    world.dags_to_examine[dag] = None
    # By timer, so that a long catch-up takes one transaction for each run and starves nobody.
    world.timers.set(dag.record.dag_id, world.now)


def next_run(world: World, dag: Dag) -> RunTimes | None:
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
