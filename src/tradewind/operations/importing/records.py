"""Airflow's rows as our records."""

from datetime import UTC, datetime, timedelta
from enum import Enum, auto

import msgspec

from tradewind.model.records import AttemptRecord, RunRecord, TaskRecord
from tradewind.model.report import Account
from tradewind.model.routing import DEFAULT_QUEUE
from tradewind.model.schedule import Interval
from tradewind.model.spec import MAX_ID_LENGTH, TaskSpec
from tradewind.model.states import (
    FINISHED_STATES,
    AttemptKind,
    AttemptState,
    Outcome,
    RunState,
    RunType,
    TaskState,
    Trigger,
)
from tradewind.model.text import storable
from tradewind.store.airflow.history import Run, Try
from tradewind.timetables import Timetable, run_id_for

TIMED_OUT = "timed_out"

_CUT_OFF = "It was under way in Airflow when that was stopped."
_NO_DATE = datetime(1970, 1, 1, tzinfo=UTC)
_FINISHED = {state.value: state for state in FINISHED_STATES}
_OUTCOMES = {"success": Outcome.SUCCESS, "skipped": Outcome.SKIPPED}
_NOT_BEGUN = "scheduled", "queued", "up_for_reschedule", "sensing"
_IN_A_PROCESS = "running", "restarting", "shutdown"


class _Fate(Enum):
    AS_IT_WAS = auto()
    BEGINS_AGAIN = auto()  # and loses no try
    CUT_OFF = auto()  # its try has failed


def interval_of(run: Run, timetable: Timetable) -> Interval | None:
    """Airflow has stored it only since 2.2."""
    if run.data_interval_start and run.data_interval_end:
        return Interval(run.data_interval_start, run.data_interval_end)
    if not run.logical_date:
        return None
    if type_of(run) is RunType.MANUAL:
        return timetable.manual_interval(run.logical_date)
    return timetable.interval_from(run.logical_date)


def run_record(run: Run, dag_id: str, timetable: Timetable) -> RunRecord:
    """As yet with no id and no conf."""
    kind, interval = type_of(run), interval_of(run, timetable)
    is_by_schedule = kind in (RunType.SCHEDULED, RunType.BACKFILL)
    due = run.run_after or (interval.end if interval and is_by_schedule else run.logical_date)
    due = due or run.start_date or _NO_DATE
    state = next((each for each in RunState if each == run.state), RunState.FAILED)
    has_ended = state in (RunState.SUCCESS, RunState.FAILED)
    return RunRecord(
        dag_id=dag_id,
        run_id=storable(run.run_id or run_id_for(kind, run.logical_date or due), MAX_ID_LENGTH),
        run_type=kind,
        state=state,
        logical_date=run.logical_date,
        data_interval_start=interval.start if interval else None,
        data_interval_end=interval.end if interval else None,
        run_after=due,
        queued_at=run.queued_at or run.start_date or due,
        start_date=None if state is RunState.QUEUED else run.start_date or due,
        end_date=(run.end_date or run.start_date or due) if has_ended else None,
        triggered_by=next((each for each in Trigger if each.name == run.triggered_by), None),
        triggering_user_name=run.triggering_user_name and storable(run.triggering_user_name),
    )


def time_out(run: RunRecord, timeout: float | None, now: datetime) -> None:
    """Left to the scheduler, each that has been stuck for years would call back and alert."""
    if timeout and run.state is RunState.RUNNING and run.start_date:
        end = run.start_date + timedelta(seconds=timeout)
        if end <= now:
            run.state, run.reason, run.end_date = RunState.FAILED, TIMED_OUT, end


def task_record(
    run: RunRecord, instance: Try, spec: TaskSpec | None, *, counts_tries_early: bool
) -> TaskRecord:
    """It has an error only if it was cut off."""
    tries, most_retries = instance.try_number or 0, max(instance.max_tries or 0, 0)
    record = TaskRecord(
        run=run.id,
        task_id=instance.task_id,
        map_index=instance.map_index,
        state=_FINISHED.get(instance.state or ""),
        try_number=tries,
        label=instance.rendered_map_index and storable(instance.rendered_map_index),
    )
    fate = _fate_of(instance, spec)
    if fate is not _Fate.AS_IT_WAS:
        is_counted = counts_tries_early or instance.state in _IN_A_PROCESS
        record.try_number = max(tries + (not is_counted) - (fate is _Fate.BEGINS_AGAIN), 0)
    if spec:  # a clear has raised the most by the tries that were used up
        record.tries_before_clear = min(max(most_retries - spec.retries, 0), record.try_number)
    if fate is _Fate.CUT_OFF or instance.state == "up_for_retry":
        record.state, record.error = TaskState.FAILED, _CUT_OFF if fate is _Fate.CUT_OFF else None
        is_cleared = instance.state == "restarting"  # which gives it another try in any case
        may_retry = fate is not _Fate.CUT_OFF or is_cleared or record.try_number <= most_retries
        if may_retry and spec and not run.end_date:
            failed_at = instance.end_date or instance.start_date or run.run_after
            record.state = TaskState.UP_FOR_RETRY
            record.wake_at = failed_at + timedelta(seconds=spec.retry_delay)
    if run.reason == TIMED_OUT and instance.state not in _FINISHED:
        record.state = TaskState.SKIPPED
    if record.state:
        record.ready_at, record.start_date = instance.queued_dttm, instance.start_date
        record.end_date = instance.end_date or instance.start_date
    return record


def attempt_of(run: RunRecord, tried: Try, number: int, its_id: int) -> tuple[AttemptRecord, bytes]:
    """With its account."""
    record = AttemptRecord(
        id=its_id,
        kind=AttemptKind.TASK,
        state=AttemptState.ENDED,
        run=run.id,
        task_id=tried.task_id,
        map_index=tried.map_index,
        try_number=number,
        max_tries=tried.max_tries or 0,
        version="",
        queue=storable(tried.queue or DEFAULT_QUEUE),
        queued_at=tried.queued_dttm or tried.start_date or run.run_after,
        started_at=tried.start_date,
        ended_at=tried.end_date or tried.start_date,
        outcome=_OUTCOMES.get(tried.state or "", Outcome.FAILED),
    )
    account = Account(tried.hostname or "", tried.unixname or "", tried.pid or 0)
    return record, msgspec.json.encode(account)


def type_of(run: Run) -> RunType:
    if run.run_type:
        return next((each for each in RunType if each == run.run_type), RunType.MANUAL)
    name = run.run_id or ""
    if name.startswith("backfill_"):
        return RunType.BACKFILL
    is_scheduled = name.startswith("scheduled__") or not run.external_trigger
    return RunType.SCHEDULED if is_scheduled else RunType.MANUAL


def _fate_of(instance: Try, spec: TaskSpec | None) -> _Fate:
    """Nobody knows how far a task has come, so only one that waits is begun again for free."""
    if not instance.state or instance.state in _FINISHED or instance.state == "up_for_retry":
        return _Fate.AS_IT_WAS
    has_begun = instance.state not in _NOT_BEGUN or instance.next_method
    only_waits = instance.state == "awaiting_input" or (spec and spec.is_sensor)
    return _Fate.CUT_OFF if has_begun and not only_waits else _Fate.BEGINS_AGAIN
