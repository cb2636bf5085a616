"""The checks that are made once faults have stopped and nothing is left to happen."""

from core import invariants
from simulation.dags import PERIOD

from tradewind.model.assets import keys_of
from tradewind.model.events import AddAssetEvent, CreateRun
from tradewind.model.schedule import Never
from tradewind.model.states import FINISHED_STATES, RunState, RunType, TaskState


def check(store, promises):
    for key, command in promises.commands.items():
        assert key in store.replies, f"{command} has no reply"
        if store.replies[key] is None:
            _check_obeyed(store, promises, command)
    for run in store.runs.values():
        if run.end_date is None:
            assert _reason_to_wait(store, run), f"{run} waits for no reason"
        else:
            assert run.reason, f"{run} does not say why it ended"
            assert all(task.state in FINISHED_STATES for task in store.tasks[run.id].values()) or (
                run.reason == "all_tasks_deadlocked" and run.error
            ), f"{run} has ended before its tasks"
    promises.misses.check_ending(promises.ever_paused, promises.damaged)
    for backfill in store.backfills.values():
        _check_backfill(store, promises, backfill)
    for dag_id, spec in store.specs.items():
        assert not store.dags[dag_id].error, f"{store.dags[dag_id]} is still set aside"
        runs = [run for run in store.runs.values() if run.dag_id == dag_id]
        own = [run for run in runs if not run.end_date and not invariants.backfill_of(store, run)]
        has_room = len(own) < spec.max_active_runs
        may_begin = has_room and not store.dags[dag_id].is_paused
        _check_schedule(spec, runs, may_begin)
        if spec.awaits:
            has_missed_none = dag_id not in promises.ever_paused | promises.damaged
            _check_deliveries(store, spec, runs, may_begin, has_missed_none)


def _check_obeyed(store, promises, command):
    if isinstance(command, CreateRun):
        name = command.run.dag_id, command.run.run_id
        found = [run for run in store.runs.values() if (run.dag_id, run.run_id) == name]
        assert len(found) == 1, f"{command} has made {len(found)} runs"
    elif isinstance(command, AddAssetEvent):
        assert command.emission.extra in promises.emitted, f"{command} has made no event"


def _check_backfill(store, promises, backfill):
    assert all((backfill.id, n) in promises.dates for n in range(backfill.taken))
    has_runs = any(run.backfill == backfill.id for run in store.unfinished_runs())
    if backfill.state == "completed":
        assert backfill.taken == backfill.size, f"{backfill} has dates left"
    elif not backfill.ended_at and not has_runs:
        is_held = backfill.state == "paused" or store.dags[backfill.dag_id].is_paused
        assert is_held and backfill.taken < backfill.size, f"{backfill} waits for no reason"


def _reason_to_wait(store, run):
    spec = store.specs[run.dag_id]
    if run.state is RunState.QUEUED:
        backfill = invariants.backfill_of(store, run)
        if invariants.is_paused(store, run) or (backfill and backfill.state == "paused"):
            return True
        running = [r for r in store.unfinished_runs() if r.state is RunState.RUNNING]
        return any(other.dag_id == run.dag_id for other in running)  # each needs its own reason
    specs = {task.task_id: task for task in spec.tasks}
    for task in store.tasks[run.id].values():
        if task.state is TaskState.SCHEDULED:
            pool = store.pools.get(specs[task.task_id].pool)
            is_too_small = not pool or 0 <= pool.slots < specs[task.task_id].pool_slots
            if is_too_small or store.dags[run.dag_id].is_paused:
                return True
        elif task.state is None and _is_held_by_past(store, run, specs[task.task_id]):
            return True
    return False


def _is_held_by_past(store, run, task):
    if not task.depends_on_past or not run.logical_date:
        return False
    spec = store.specs[run.dag_id]
    earlier = [
        other
        for other in store.runs.values()
        if other.dag_id == run.dag_id
        and other.logical_date
        and other.logical_date < run.logical_date
        and not (spec.restriction.catchup and other.run_type is RunType.MANUAL)
    ]
    if not earlier:
        return False
    previous = max(earlier, key=lambda other: other.logical_date)
    if previous.state is RunState.QUEUED and not invariants.is_paused(store, previous):
        begun = [
            r for r in store.unfinished_runs() if r.dag_id == run.dag_id and r.state == "running"
        ]
        is_alone = begun == [run] and not run.backfill and not previous.backfill
        assert not is_alone, f"{run} and {previous} wait for each other"
    rows = store.tasks[previous.id].values()
    needed = {task.task_id}
    if task.wait_for_downstream:
        needed |= {other.task_id for other in spec.tasks if task.task_id in other.upstream}
    is_missing = not any(row.task_id == task.task_id for row in rows)
    good = TaskState.SUCCESS, TaskState.SKIPPED
    return is_missing or any(row.task_id in needed and row.state not in good for row in rows)


def _check_schedule(spec, runs, may_begin):
    dates = [run.logical_date for run in runs if run.logical_date]
    assert len(dates) == len(set(dates)), f"{spec.dag_id} has two runs for one date"
    if spec.schedule != Never() and spec.restriction.catchup and may_begin:
        tick = spec.restriction.earliest
        while tick <= spec.restriction.latest:
            assert tick in dates, f"{spec.dag_id} has no run for {tick}"
            tick += PERIOD


def _check_deliveries(store, spec, runs, may_begin, has_missed_none):
    def is_met(run):
        events = store.events_of(spec.dag_id, run)
        return spec.awaits.is_met([key for e in events for key in keys_of(e.name, e.uri, e.alias)])

    assert not (may_begin and is_met(None)), f"{spec.dag_id} has its events, but gets no run"
    for run in runs:
        is_ordered = run.run_type in (RunType.MANUAL, RunType.BACKFILL)
        assert is_ordered or is_met(run.id), f"{run} lacks its events"
    awaited = {key.value for key in spec.awaits.keys()}  # noqa: SIM118
    for event in store.events.values():
        if has_missed_none and event.uri in awaited:
            assert (event.id, spec.dag_id) in store.deliveries, f"{event} is not delivered"
