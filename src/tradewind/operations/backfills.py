"""Ordering backfills, steering them, and seeing how far they are."""

import json
import logging
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from msgspec import Struct
from sqlalchemy import Connection

from tradewind.core import backfills as rules
from tradewind.core.backfills import instances_of, moves_on
from tradewind.model.backfills import BackfillDate, BackfillRecord, BackfillState, Reprocess
from tradewind.model.errors import Clash, NotFound, TradewindError
from tradewind.model.events import SetBackfill
from tradewind.model.records import MAIN_SHARD
from tradewind.model.schedule import Continuous, Interval, Never, Once, RunTimes
from tradewind.model.spec import DagSpec
from tradewind.model.states import RunState
from tradewind.operations import audit, calendar, callers, cautions, dags, days
from tradewind.operations.choosing import Choice
from tradewind.scheduler.orders import Refused
from tradewind.scheduler.shards import lease_of
from tradewind.sdk.params import check_conf
from tradewind.store import backfills, leases, runs
from tradewind.store.dags import StoredDag
from tradewind.store.database import Database

MOST_DATES = 20_000
USUAL_ACTIVE_RUNS = 10
_RUNS_FOR_THE_PACE = 20

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Request:
    dag_id: str
    earliest: datetime
    latest: datetime
    task_pattern: str | None = None
    with_upstream: bool = True
    reprocess: Reprocess = Reprocess.NONE
    marks_success: bool = False
    backwards: bool = False
    max_active_runs: int | None = None
    conf: dict[str, Any] | None = None


class Plan(NamedTuple):
    record: BackfillRecord
    dates: list[BackfillDate]
    spec: DagSpec


class Effect(NamedTuple):
    date: BackfillDate
    text: str
    redoes: bool  # work that was done, or has failed
    is_nothing: bool = False


class Progress(Struct):
    backfill: BackfillRecord
    succeeded: int
    failed: int
    passed_over: int
    under_way: list[str]  # run ids
    seconds_left: float | None

    @property
    def done(self) -> int:
        return self.succeeded + self.failed + self.passed_over


def plan(database: Database, request: Request) -> Plan:
    dag, now = dags.find(database, request.dag_id), datetime.now(UTC)
    spec, scope = dag.spec, _scope(dag.spec, request)
    if request.conf is not None:
        check_conf(spec.params, request.conf)
    if request.backwards:
        _check_backwards(spec, scope)
    for caution in cautions.of_scope(spec, scope):
        log.warning("%s", caution)
    ticks = _ticks(database, dag, request, now)
    reprocess = request.reprocess
    if request.marks_success and reprocess is Reprocess.NONE:
        reprocess = Reprocess.FAILED_TASKS
    record = BackfillRecord(
        dag_id=spec.dag_id,
        state=BackfillState.PAUSED,  # until the scheduler has been told of it
        from_date=ticks[0].interval.start,
        to_date=ticks[-1].interval.start,
        size=len(ticks),
        max_active_runs=request.max_active_runs or _usual_active_runs(spec),
        reprocess=reprocess,
        scope=scope,
        marks_success=request.marks_success,
        conf=None if request.conf is None else json.dumps(request.conf).encode(),
        created_by=callers.name(),
        created_at=now,
    )
    if spec.rules == 2 and record.max_active_runs > spec.max_active_runs:
        log.warning("The DAG's own max_active_runs, %d, holds as well.", spec.max_active_runs)
    dates = [
        BackfillDate(
            position=position,
            logical_date=times.interval.start,
            data_interval_end=times.interval.end,
            run_after=times.run_after,
        )
        for position, times in enumerate(ticks[::-1] if request.backwards else ticks)
    ]
    with database.read() as connection:
        horizon = runs.horizon_of(connection, spec.dag_id)
    if horizon and record.from_date <= horizon:
        log.warning(
            "The runs of %s up to %s have been cleaned away. Their dates count as never run.",
            *(spec.dag_id, horizon.isoformat()),
        )
    return Plan(record, dates, spec)


def effects(database: Database, planned: Plan) -> list[Effect]:
    """What would be done with each date, if its turn came now."""
    record, spec = planned.record, planned.spec
    verb = "mark success" if record.marks_success else "run"
    found = []
    with database.read() as connection:
        taken = runs.dates_since(connection, spec.dag_id, record.from_date)
        horizon = runs.horizon_of(connection, spec.dag_id)
        for date in planned.dates:
            which = {"logical_date": date.logical_date}
            if date.logical_date not in taken or not (
                run := runs.id_in(connection, MAIN_SHARD, spec.dag_id, **which)
            ):
                text = f"{verb}: {_tasks(len(record.scope) or None)}"
                if is_cleaned := horizon is not None and date.logical_date <= horizon:
                    text += ", perhaps again: its history is cleaned away"
                found.append(Effect(date, text, is_cleaned))
                continue
            loaded = runs.load(connection, run)
            if isinstance(work := rules.to_redo(record, spec, loaded), str):
                found.append(Effect(date, f"nothing, as {work}", False, is_nothing=True))
                continue
            chosen = work.among(instances_of(spec, loaded))
            text = f"{verb}: {_tasks(len(chosen))} of {loaded.record.run_id}"
            found.append(Effect(date, text, any(task.try_number for task in chosen)))
    return found


def start(database: Database, planned: Plan) -> BackfillRecord:
    record = planned.record

    def store(connection: Connection) -> int:
        for other in backfills.unended(connection, record.dag_id):
            overlaps = other.from_date <= record.to_date and record.from_date <= other.to_date
            if overlaps and other.state is not BackfillState.CANCELLED:
                raise Clash(
                    f"Backfill {other.id} has some of these dates, and is {other.state}. Follow it "
                    f"with `tradewind backfill watch {other.id}`, or `cancel` it."
                )
        number = backfills.add(connection, record, planned.dates)
        audit.note(connection, "create_backfill", _described(number, record), record.dag_id)
        return number

    number = database.transact(store)
    try:
        audit.order(database, SetBackfill(record.dag_id, number, BackfillState.RUNNING))
    except Refused:
        database.transact(lambda connection: backfills.delete(connection, number))
        raise
    with database.read() as connection:
        if not leases.holder(connection, lease_of(MAIN_SHARD)):
            log.warning("No scheduler is running. The backfill waits for: tradewind standalone")
    return find(database, number)


def find(database: Database, number: int) -> BackfillRecord:
    with database.read() as connection:
        if 0 < number < 2**31 and (record := backfills.get(connection, number)):
            return record
    raise NotFound(f"There is no backfill {number}. See `tradewind backfill list`.")


def listed(database: Database, dag_id: str | None) -> list[Progress]:
    """Newest first."""
    if dag_id is not None:
        dags.check_known(database, dag_id)
    with database.read() as connection:
        return [_progress(connection, each) for each in backfills.listed(connection, dag_id)][::-1]


def set_state(database: Database, number: int, state: BackfillState) -> Progress:
    audit.order(database, SetBackfill(find(database, number).dag_id, number, state))
    return progress(database, number)


def progress(database: Database, number: int) -> Progress:
    record = find(database, number)
    with database.read() as connection:
        return _progress(connection, record)


def _progress(connection: Connection, record: BackfillRecord) -> Progress:
    taken = backfills.taken(connection, record)
    states = Counter(date.state for date in taken)
    under_way = [date.run_id for date in taken if date.run_id and not date.end_date]
    if record.ended_at:  # so these have been cleared since
        under_way = []
    found = Progress(
        record, states[RunState.SUCCESS], states[RunState.FAILED], states[None], under_way, None
    )
    ends = sorted(date.end_date for date in taken if date.end_date)
    if ends and record.state is BackfillState.RUNNING:
        found.seconds_left = (record.size - found.done) * _pace(record, ends)
    return found


def _pace(record: BackfillRecord, ends: list[datetime]) -> float:
    """Seconds from one run's end to the next. Runs end in waves, so whole waves are looked at."""
    count = max(_RUNS_FOR_THE_PACE // record.max_active_runs, 1) * record.max_active_runs
    moments = [record.created_at, *(max(end, record.created_at) for end in ends)][-count - 1 :]
    return (moments[-1] - moments[0]).total_seconds() / (len(moments) - 1)


def _ticks(database: Database, dag: StoredDag, request: Request, now: datetime) -> list[RunTimes]:
    earliest, latest, name = request.earliest, request.latest, f"DAG {dag.spec.dag_id!r}"
    if earliest > latest:
        raise TradewindError(
            "The first date is after the last. For newest first, add --run-backwards."
        )
    if isinstance(dag.spec.schedule, Never | Once | Continuous):
        if earliest != latest:
            raise TradewindError(
                f"{name} has no schedule to take dates from. Give one date at a time, or use "
                "`tradewind dags trigger --logical-date`."
            )
        found = [RunTimes(Interval(earliest, earliest), earliest)]
    else:
        found = calendar.between(database, dag, earliest, min(latest, now), MOST_DATES)
        if latest < now and (end := days.end_of_day_begun_by(latest)):
            rest = calendar.between(database, dag, latest, end, days.MOST_TICKS)
            days.warn_of_midnight(latest, (t.interval.start for t in rest if t.run_after <= now))
    if not (due := [times for times in found if times.run_after <= now]):
        raise TradewindError(
            f"{name} has no logical date from {earliest.isoformat()} to {latest.isoformat()} whose "
            f"time has come. See its dates: tradewind dags preview {dag.spec.dag_id}"
        )
    if latest > now or len(due) < len(found):
        log.warning("It stops at %s: no later run is due yet.", due[-1].interval.start.isoformat())
    return due


def _scope(spec: DagSpec, request: Request) -> tuple[str, ...]:
    if request.task_pattern is None:
        return ()
    wider = request.with_upstream
    return (
        Choice(pattern=request.task_pattern, upstream=wider, with_teardowns=wider).of(spec).task_ids
        or ()
    )


def _check_backwards(spec: DagSpec, scope: tuple[str, ...]) -> None:
    for task in spec.tasks:
        if task.depends_on_past and task.task_id in (scope or [task.task_id]):
            raise TradewindError(
                f"Task {task.task_id!r} depends on the past, so its dates must run oldest first. "
                "Leave out --run-backwards."
            )


def _usual_active_runs(spec: DagSpec) -> int:
    return max(min(USUAL_ACTIVE_RUNS, spec.max_active_runs), 1)


def _tasks(count: int | None) -> str:
    return "all tasks" if count is None else f"{count} task{'s' * (count != 1)}"


def _described(number: int, record: BackfillRecord) -> str:
    dates = f"{record.from_date.isoformat()} to {record.to_date.isoformat()}"
    parts = [f"backfill {number}: {dates}", f"reprocess {record.reprocess}"]
    parts += ["marking success"] * record.marks_success
    return "; ".join(parts + [f"only {', '.join(record.scope)}"] * bool(record.scope))


def warn_of_version(spec: DagSpec, run_on_latest_version: bool | None) -> None:
    if run_on_latest_version not in (None, moves_on(spec) or not spec.commit):
        callers.warn(
            "run_on_latest_version has no effect on a backfill. It uses the latest version, unless "
            "the DAG is in a Git bundle and its rerun_with_latest_version is false."
        )
