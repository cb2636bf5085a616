"""When a run's deadlines are, and whether its records show them to be met."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from statistics import fmean
from typing import NamedTuple

from tradewind.model.records import RunRecord, TaskRecord
from tradewind.model.slas import Watch
from tradewind.model.spec import DagSpec, DeadlineSpec, Reference
from tradewind.model.states import FAILED_STATES, FINISHED_STATES, RunState, RunType, TaskState


class Deadline(NamedTuple):
    subject: str
    task_id: str | None  # None for a deadline alert, which is on the whole run
    at: datetime
    done_at: datetime | None
    has_failed: bool  # so that only a repair can meet it

    @property
    def is_met(self) -> bool:
        return self.done_at is not None and self.done_at <= self.at


def origin_of(run: RunRecord) -> datetime:
    is_scheduled = run.run_type is RunType.SCHEDULED
    return (run.data_interval_end if is_scheduled else None) or run.run_after


def runs_to_average(spec: DagSpec) -> int:
    return max((deadline.max_runs for deadline in spec.deadlines), default=0)


def by_task(records: Iterable[TaskRecord]) -> dict[str, list[TaskRecord]]:
    instances = defaultdict(list)
    for record in records:
        if record.state is not TaskState.REMOVED:
            instances[record.task_id].append(record)
    return dict(instances)


def of_run(
    spec: DagSpec,
    watch: Watch,
    run: RunRecord,
    records: Sequence[TaskRecord],
    runtimes: Sequence[float],
) -> list[Deadline]:
    """Those that count, earliest first. `runtimes` are of the runs before it, newest first."""
    found = [*_of_tasks(spec, watch, records), *_of_alerts(spec, run, records, runtimes)]
    counting = (each for each in found if not watch.since or each.at > watch.since)
    return sorted(counting, key=lambda each: each.at)


def _of_tasks(spec: DagSpec, watch: Watch, records: Sequence[TaskRecord]) -> Iterator[Deadline]:
    instances = by_task(records)
    for task in spec.tasks:
        its = instances.get(task.task_id)
        if its and task.sla is not None and (at := _after(watch.origin, task.sla)):
            has_failed = any(map(_is_undone, its))
            done_at = None if has_failed else _end_of(its)
            yield Deadline(task.task_id, task.task_id, at, done_at, has_failed)


def _of_alerts(
    spec: DagSpec, run: RunRecord, records: Sequence[TaskRecord], runtimes: Sequence[float]
) -> Iterator[Deadline]:
    has_failed = run.state is RunState.FAILED
    # By its tasks, since a run's own end is only when a scheduler was there to see it.
    done_at = None
    if run.state is RunState.SUCCESS:
        done_at = _end_of(records) or run.end_date
    elif not has_failed and not any(map(_is_undone, records)):
        done_at = _end_of(records)
    for alert in spec.deadlines:
        reference = _reference(alert, run, runtimes)
        if reference and (at := _after(reference, alert.interval)):
            yield Deadline(alert.subject, None, at, done_at, has_failed)


def _reference(alert: DeadlineSpec, run: RunRecord, runtimes: Sequence[float]) -> datetime | None:
    queued_at = run.queued_at or run.run_after
    match alert.reference:
        case Reference.LOGICAL_DATE:
            return run.logical_date
        case Reference.QUEUED_AT:
            return queued_at
        case Reference.FIXED:
            return alert.moment
        case Reference.AVERAGE_RUNTIME:
            recent = runtimes[: alert.max_runs]
            return _after(queued_at, fmean(recent)) if len(recent) >= alert.min_runs else None


def _is_undone(record: TaskRecord) -> bool:
    is_dropped = record.state is TaskState.SKIPPED and record.cut_short
    return is_dropped or record.state in FAILED_STATES


def _end_of(records: Sequence[TaskRecord]) -> datetime | None:
    if not all(record.state in FINISHED_STATES for record in records):
        return None
    return max((record.end_date for record in records if record.end_date), default=None)


def _after(moment: datetime, seconds: float) -> datetime | None:
    with suppress(OverflowError):  # the calendar ends with the year 9999
        return moment + timedelta(seconds=seconds)
    return None
