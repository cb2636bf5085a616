"""When runs will finish, and with what margin to their deadlines."""

from datetime import UTC, datetime
from typing import Literal

from msgspec import DecodeError, Struct
from sqlalchemy import Connection

from tradewind.config import settings
from tradewind.core import deadlines
from tradewind.core.forecast import Forecast, forecast
from tradewind.core.history import RUNS_TO_WARN, History, runs_to_read, summarize
from tradewind.model.errors import TradewindError
from tradewind.model.records import MAIN_SHARD, RunRecord, TaskRecord
from tradewind.model.slas import Watch
from tradewind.model.spec import DagSpec
from tradewind.model.states import FINISHED_STATES
from tradewind.operations import callers
from tradewind.operations import dags as dag_operations
from tradewind.operations import runs as run_operations
from tradewind.store import dags, runs, slas
from tradewind.store.database import Database

Status = Literal["met", "missed", "at_risk", "tight", "on_track", "unknown"]

_TASKS_IN_BRIEF = 10_000  # of past runs, together


class TaskForecast(Struct, frozen=True):
    task_id: str
    start: datetime
    finish: datetime
    is_finished: bool  # and so these are its real times
    past_runs: int  # that it rests on. With none, the task is taken to need no time.


class DeadlineForecast(Struct, frozen=True):
    subject: str
    task_id: str | None  # None for a deadline alert
    deadline: datetime
    finish: datetime | None  # None after a failure, and with no history
    margin: float | None  # in seconds; negative if it is late
    status: Status  # "tight" is late at the usual pace, but not yet at a brisk one


class RunForecast(Struct, frozen=True):
    dag_id: str
    run_id: str
    as_of: datetime
    finish: datetime | None  # None with no history
    past_runs: int  # that it rests on
    critical_path: list[str]
    tasks: list[TaskForecast]  # upstreams first
    deadlines: list[DeadlineForecast]


def of_run(database: Database, dag_id: str, id_or_date: str) -> RunForecast:
    run = run_operations.find(database, dag_id, id_or_date)
    with database.read() as connection:
        return _of_runs(connection, dag_id, [run.id])[0]


def in_brief(database: Database, run: RunRecord, spec: DagSpec) -> RunForecast:
    """For a page, which must not wait: a very large DAG's forecast rests on fewer runs."""
    most = 0 if run.end_date else max(_TASKS_IN_BRIEF // max(len(spec.tasks), 1), 1)
    with database.read() as connection:
        return _by_history(connection, spec, [run.id], min(most, runs_to_read(spec)))[0]


def under_way(database: Database, dag_id: str | None = None) -> list[RunForecast]:
    if dag_id is not None:
        dag_operations.check_known(database, dag_id)
    by_dag: dict[str, list[int]] = {}
    with database.read() as connection:
        for run in runs.unfinished(connection):
            if (
                run.shard == MAIN_SHARD
                and dag_id in (None, run.dag_id)
                and callers.may_read(run.dag_id)
            ):
                by_dag.setdefault(run.dag_id, []).append(run.id)
    found = []
    for name, ids in sorted(by_dag.items()):
        with database.read() as connection:
            found += _of_runs(connection, name, ids)
    return found


def _of_runs(connection: Connection, dag_id: str, ids: list[int]) -> list[RunForecast]:
    try:
        stored = dags.get(connection, dag_id)
    except DecodeError:
        raise TradewindError(dag_operations.UNREADABLE % dag_id) from None
    if not stored:
        raise TradewindError(
            f"DAG {dag_id!r} has only test runs, and so no history. Put its file in the DAG folder."
        )
    return _by_history(connection, stored.spec, ids, runs_to_read(stored.spec))


def _by_history(
    connection: Connection, spec: DagSpec, ids: list[int], most: int
) -> list[RunForecast]:
    spec = spec if settings.CHECK_SLAS.get() else spec.without_task_slas()
    history = summarize(spec, slas.past(connection, spec.dag_id, most))
    watches = {watch.run.id: watch for watch in slas.watches(connection, spec.dag_id)}
    return [_of_run(connection, spec, history, run, watches.get(run)) for run in ids]


def _of_run(
    connection: Connection, spec: DagSpec, history: History, its_id: int, watch: Watch | None
) -> RunForecast:
    loaded, now = runs.load(connection, its_id), datetime.now(UTC)
    spec = loaded.spec(spec)
    run, instances = loaded.record, deadlines.by_task(loaded.tasks)
    usual = forecast(spec, run, loaded.tasks, history.usual, now)
    tasks = [
        TaskForecast(
            task_id,
            _moment(finish.start),
            _moment(finish.end),
            all(record.state in FINISHED_STATES for record in instances[task_id]),
            history.usual[task_id].runs if task_id in history.usual else 0,
        )
        for task_id, finish in usual.tasks.items()
    ]
    return RunForecast(
        run.dag_id,
        run.run_id,
        now,
        run.end_date or (_moment(usual.whole.end) if history.runs else None),
        history.runs,
        usual.critical_path() if history.runs or run.end_date else [],
        tasks,
        _deadlines(connection, spec, history, usual, watch, run, loaded.tasks, now),
    )


def _deadlines(
    connection: Connection,
    spec: DagSpec,
    history: History,
    usual: Forecast,
    watch: Watch | None,
    run: RunRecord,
    records: list[TaskRecord],
    now: datetime,
) -> list[DeadlineForecast]:
    if not spec.has_slas():
        return []
    if not watch and (run.backfill is not None or runs.is_test(connection, run.id)):
        return []
    runtimes = slas.runtimes(connection, run, deadlines.runs_to_average(spec))
    watch = watch or Watch(run, deadlines.origin_of(run))
    brisk = forecast(spec, run, records, history.brisk, now)
    found = []
    for each in deadlines.of_run(spec, watch, run, records, runtimes):
        finish = each.done_at
        if not finish and history.runs and not each.has_failed:
            finish = _moment(usual.of(each.task_id).end)
        is_late = brisk.slips_at(each.task_id, each.at) <= now.timestamp()
        status = _status(each, finish, is_late and history.runs >= RUNS_TO_WARN, now)
        margin = (each.at - finish).total_seconds() if finish else None
        found.append(DeadlineForecast(each.subject, each.task_id, each.at, finish, margin, status))
    return found


def _status(
    deadline: deadlines.Deadline, finish: datetime | None, is_at_risk: bool, now: datetime
) -> Status:
    if deadline.is_met:
        return "met"
    if deadline.at <= now:
        return "missed"
    if is_at_risk or deadline.has_failed:
        return "at_risk"
    if not finish:
        return "unknown"
    return "on_track" if finish <= deadline.at else "tight"


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
