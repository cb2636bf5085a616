"""Taking back all that a run has done, so that it runs again."""

from tradewind.core import runs
from tradewind.core.questions import FoundToClear, Revoke
from tradewind.core.world import World
from tradewind.model.records import UNMAPPED, TaskRecord
from tradewind.model.states import RunState, TaskState


def clear_run(world: World, found: FoundToClear) -> None:
    order = found.order
    if not found.loaded:
        world.changes.replies[order.key] = f"DAG {order.dag_id!r} has no run {order.run_id!r}."
        return
    if found.strays:  # no task waits for their end, so each would get a second live attempt
        world.changes.replies[order.key] = (
            f"Run {order.run_id!r} was set aside, and its tasks are still being stopped. "
            "Clear it when they have."
        )
        return
    world.changes.replies[order.key] = None
    run, records = found.loaded.record, found.loaded.tasks
    run.state, run.queued_at = RunState.QUEUED, world.now
    run.start_date = run.end_date = run.reason = run.error = None
    run.conf = run.conf if order.conf is None else order.conf
    world.changes.update_run(run)

    # A mapped task may have another length this time, so it is expanded afresh.
    busy = {record.task_id for record in records if record.attempt is not None}
    kept = []
    for record in records:
        world.changes.cleared_xcoms.append(record.key)
        if record.map_index == UNMAPPED or record.task_id in busy:
            kept.append(_cleared(world, record))
        else:
            world.changes.delete_task(record.key)
    runs.take_up(world, run, kept)


def _cleared(world: World, record: TaskRecord) -> TaskRecord:
    if TaskState.REMOVED in (record.state, record.stopping_as):
        return record
    if record.attempt is None:
        record = TaskRecord(
            run=record.run,
            task_id=record.task_id,
            map_index=record.map_index,
            try_number=record.try_number,
        )
    else:
        if record.stopping_as is None:
            world.questions.append(Revoke(record.attempt))
        record.stopping_as = TaskState.RESTARTING
    record.tries_before_clear = record.try_number
    world.changes.update_task(record)
    return record
