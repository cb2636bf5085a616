"""Which queued run begins next: pauses, and the limits on a DAG's and a backfill's runs."""

from collections.abc import Iterator
from datetime import datetime

from tradewind.core.limits import UNLIMITED, Needs
from tradewind.core.world import Dag, Gates, Run, World
from tradewind.model.backfills import BackfillRecord, BackfillState
from tradewind.model.records import DagRecord
from tradewind.model.states import RunState


def needs(run: Run) -> Needs:
    limits = [run.gates.runs]
    if run.backfill:
        limits.append(run.backfill.active_runs)
    if not run.backfill or run.dag.spec.rules == 2:  # Airflow 3 counts a backfill's runs apart
        limits.append(run.dag.active_runs)
    return tuple((limit, 1) for limit in limits)


def enqueue(world: World, run: Run) -> None:
    rank = run.backfill is not None, _date(run).timestamp(), run.record.id
    run.place = world.queued.add(run, rank, needs(run))


def admit(world: World, run: Run) -> None:
    """Count a run as running, whether or not it fits."""
    leave(world, run)
    run.holds = needs(run)
    world.queued.take(run.holds)


def leave(world: World, run: Run) -> None:
    if run.place is not None:
        world.queued.withdraw(run.place)
    world.queued.release(run.holds)
    run.place, run.holds = None, ()


def resize(world: World, dag: Dag) -> None:
    world.queued.resize(dag.active_runs, dag.spec.max_active_runs)
    _set_gates(world, dag, dag.gates, dag.record.is_paused)
    for backfill in dag.backfills.values():
        is_paused = backfill.record.state is BackfillState.PAUSED
        most = 0 if is_paused else backfill.record.max_active_runs
        world.queued.resize(backfill.active_runs, most)
        _set_gates(world, dag, backfill.gates, pause_holds(dag.record, backfill.record))


def pause_holds(dag: DagRecord, backfill: BackfillRecord) -> bool:
    """The later order wins, so that a DAG can be paused and then backfilled."""
    return dag.is_paused and dag.paused_at is not None and dag.paused_at > backfill.created_at


def find_cycle(dag: Dag) -> tuple[Run, Run] | None:
    """A run that can do nothing until the past is mended, and an earlier one that needs its slot.

    Each such swap puts an earlier date in the place of a later one, so swaps come to an end.
    """
    awaited = (dag.runs[run] for run in {run for run, _ in dag.watchers} if run in dag.runs)
    for earlier in sorted((run for run in awaited if run.place is not None), key=_date):
        full = {limit for limit, _ in needs(earlier) if not limit.fits(1)}
        if not all(limit.capacity for limit in full):
            continue  # a pause
        for later in sorted(_idle(dag), key=_date, reverse=True):
            if full and full <= dict(later.holds).keys() and _date(later) > _date(earlier):
                return later, earlier
    return None


def _idle(dag: Dag) -> Iterator[Run]:
    waiting = {stage.run for stages in dag.watchers.values() for stage in stages}
    begun = (run for run in waiting if run.record.state is RunState.RUNNING)
    return (run for run in begun if not run.under_way and not run.record.reason)


def _date(run: Run) -> datetime:
    return run.record.logical_date or run.record.run_after


def _set_gates(world: World, dag: Dag, gates: Gates, is_paused: bool) -> None:
    world.queued.resize(gates.runs, 0 if is_paused else UNLIMITED)
    world.ready.resize(gates.tasks, 0 if is_paused and not dag.record.drains else UNLIMITED)
