"""Looking at runs, their tasks, their callbacks and their logs."""

import logging
from collections.abc import Iterator
from datetime import UTC, datetime

from tradewind.archive import reading
from tradewind.logs import reader
from tradewind.logs.paths import Subject
from tradewind.model.errors import NotFound, TradewindError, did_you_mean
from tradewind.model.records import UNMAPPED, AttemptRecord, RunRecord, TaskRecord
from tradewind.model.states import FINISHED_STATES, AttemptKind, RunState, TaskState
from tradewind.model.text import storable
from tradewind.operations import dags, days, inputs
from tradewind.operations.dates import NotADate
from tradewind.store import attempts, runs
from tradewind.store import dags as stored_dags
from tradewind.store.database import Database

_RUNS_TO_SUGGEST_FROM = 200

log = logging.getLogger(__name__)


class NoSuchRun(NotFound):
    pass


def listed(
    database: Database,
    dag_id: str | None,
    state: RunState | None = None,
    dates: tuple[datetime | None, datetime | None] = (None, None),
    without_backfills: bool = False,
) -> list[RunRecord]:
    if dag_id is not None:
        dags.check_known(database, dag_id)
    return database.listing(
        lambda connection: runs.listed(
            connection,
            dag_id,
            state=state,
            earliest=dates[0],
            latest=dates[1],
            without_backfills=without_backfills,
        )
    )


def look_up(database: Database, dag_id: str, id_or_date: str) -> RunRecord | None:
    """Refuses what is no run's id, and is a date that cannot be read in just one way."""
    with database.read() as connection:
        if run := runs.named(connection, storable(dag_id), storable(id_or_date.strip())):
            return run
        try:
            return runs.dated(connection, storable(dag_id), inputs.moment(id_or_date))
        except NotADate:
            return None


def find(database: Database, dag_id: str, id_or_date: str) -> RunRecord:
    if run := look_up(database, dag_id, id_or_date):
        return run
    dags.check_known(database, dag_id)
    if run := _of_day(database, dag_id, id_or_date):
        return run
    with database.read() as connection:
        names = [run.run_id for run in runs.listed(connection, dag_id, limit=_RUNS_TO_SUGGEST_FROM)]
    raise NoSuchRun(
        f"DAG {dag_id!r} has no run with the id or logical date {id_or_date!r}."
        f"{did_you_mean(id_or_date, names)} See `tradewind dags list-runs {dag_id}`."
    )


def dates_meant_by(database: Database, dag_id: str, text: str) -> days.Dates | None:
    with database.read() as connection:
        stored = stored_dags.get(connection, storable(dag_id))
    try:
        return days.meant_by(text, stored.spec.timezone if stored else "UTC")
    except NotADate:
        return None


def _of_day(database: Database, dag_id: str, text: str) -> RunRecord | None:
    if not (dates := dates_meant_by(database, dag_id, text)):
        return None
    with database.read() as connection:
        found = runs.listed(
            connection, dag_id, earliest=dates.first, latest=dates.last, without_tests=True
        )
    if len(found) > 1:
        raise TradewindError(
            f"DAG {dag_id!r} has {len(found)} runs for that day, from {found[-1].run_id} to "
            f"{found[0].run_id}. Give a run id, or a time too."
        )
    return found[0] if found else None


def tasks_of(database: Database, run: RunRecord) -> list[TaskRecord]:
    with database.read() as connection:
        return runs.tasks_of(connection, run.id)


def callbacks_of(database: Database, run: RunRecord) -> list[AttemptRecord]:
    with database.read() as connection:
        return attempts.of_run(connection, run.id, AttemptKind.CALLBACK)


def find_task(database: Database, run: RunRecord, task_id: str, map_index: int) -> TaskRecord:
    with database.read() as connection:
        instances = runs.tasks_of(connection, run.id, [storable(task_id)])
    if not instances:
        known = {task.task_id for task in tasks_of(database, run)}
        raise NotFound(f"Run {run.run_id!r} has no task {task_id!r}.{did_you_mean(task_id, known)}")
    for instance in instances:
        if instance.map_index == map_index:
            return instance
    if (last := instances[-1].map_index) == UNMAPPED:
        raise NotFound(f"Task {task_id!r} has no mapped instances. Leave out --map-index.")
    raise NotFound(f"Task {task_id!r} is mapped. Give --map-index, from 0 to {last}.")


def read_log(run: RunRecord, task: TaskRecord, try_number: int | None) -> Iterator[bytes]:
    """The log of one try: by default, the latest."""
    if try_number is not None and not 1 <= try_number <= task.try_number:
        raise TradewindError(f"Task {task.task_id!r} has had {task.try_number} tries so far.")
    subject = _log_of(run, task, try_number or task.try_number)
    try:
        return reader.pieces(reading.find(subject, run))
    except FileNotFoundError:
        state = task.state or "waiting for other tasks"
        log.warning("Task %r (%s) has written nothing to %s.", task.task_id, state, subject.path)
        return iter(())


def follow_log(
    database: Database, run: RunRecord, task: TaskRecord, try_number: int | None
) -> Iterator[bytes]:
    """The log as it is written. Unless one try is named, it goes on through retries."""
    number = try_number or max(task.try_number, 1)

    def end_of_try() -> datetime | None:
        nonlocal task
        task = find_task(database, run, task.task_id, task.map_index)
        is_all = try_number is not None and task.state is TaskState.UP_FOR_RETRY
        is_over = is_all or task.try_number > number or task.state in FINISHED_STATES
        return (task.end_date or datetime.now(UTC)) if is_over else None

    while True:
        yield from reading.follow(_log_of(run, task, number), end_of_try, run)
        if try_number or task.try_number <= number:
            return
        number += 1


def _log_of(run: RunRecord, task: TaskRecord, try_number: int) -> Subject:
    return Subject(run.dag_id, run.run_id, task.task_id, task.map_index, try_number)
