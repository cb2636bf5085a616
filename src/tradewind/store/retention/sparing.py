"""Which of a DAG's old runs must stay, because scheduling will yet look at them."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from enum import Enum, auto
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.core import deadlines, history
from tradewind.model.records import MAIN_SHARD, RunRecord
from tradewind.model.schedule import Never, Once
from tradewind.model.states import AttemptState, RunState, RunType
from tradewind.store import backfills, inbox
from tradewind.store.dags import StoredDag
from tradewind.store.runs import IS_UNFINISHED
from tradewind.store.tables import attempt, run, sla_watch

_DAWN, _DOOM = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
_MOST_LETTERS = 100_000

Dates = tuple[datetime, datetime]  # the first and the last


class Holds(NamedTuple):
    """What is going on with a DAG at one moment."""

    busy: dict[int, datetime | None]  # runs, with their logical dates
    backfills: list[Dates]

    def allow(self, runs: list[RunRecord], earlier: "Holds", newest: datetime | None) -> bool:
        """Whether a choice made under the earlier holds, of runs up to `newest`, still stands."""
        if any(each.id in self.busy for each in runs) or {*self.backfills} - {*earlier.backfills}:
            return False
        woken = (date for id_, date in self.busy.items() if date and id_ not in earlier.busy)
        return not newest or all(date > newest or _within(date, self.backfills) for date in woken)


class _Role(Enum):
    """What a run can be to the one after it."""

    PREVIOUS = auto()
    PREVIOUS_SCHEDULED = auto()  # with catch-up, `depends_on_past` passes over manual runs
    LAST_SUCCESS = auto()


class Sieve:
    """Takes a DAG's runs one by one, newest first, and says of each whether it may go."""

    def __init__(
        self, connection: Connection, dag: StoredDag | None, holds: Holds, before: datetime
    ) -> None:
        self._holds, self._before = holds, before
        self._open_dates = [*holds.backfills, *(_ahead_of_schedule(dag) if dag else ())]
        self._firsts = sorted(first for first, _ in self._open_dates)
        self._forecasts_from = _read_by_forecasts(connection, dag) if dag else _DOOM
        self._wanted = set(_Role)  # by the next run, whenever that comes

    def lets_go(self, record: RunRecord, *, is_test: bool) -> bool:
        date, ended = record.logical_date, record.end_date
        is_old = bool(ended and ended < self._before and record.id not in self._holds.busy)
        if is_test:
            return is_old
        while date and self._firsts and date < self._firsts[-1]:  # a run is to come there
            self._firsts.pop()
            self._wanted = set(_Role)
        if not (ended and is_old) or (date and _within(date, self._open_dates)):
            self._wanted = set(_Role)  # it is under way, or may be cleared
            return False
        roles = self._wanted.intersection(_roles_of(record))
        self._wanted -= roles
        is_forecast_from = record.state is RunState.SUCCESS and ended >= self._forecasts_from
        return not roles and not is_forecast_from


def holds_on(connection: Connection, dag_id: str) -> Holds:
    """Orders first: one that is obeyed meanwhile is then seen as its unfinished run."""
    names = {*_ordered_about(connection, dag_id)}
    names.update(connection.scalars(sa.select(sla_watch.c.run_id).filter_by(dag_id=dag_id)))
    unended = attempt.c.state.in_([AttemptState.QUEUED, AttemptState.RUNNING])
    conditions = (
        run.c.run_id.in_(names),
        IS_UNFINISHED,
        run.c.id.in_(sa.select(attempt.c.run).where(unended)),  # as for a callback
    )
    query = sa.select(run.c.id, run.c.logical_date).filter_by(dag_id=dag_id)
    rows = (row for condition in conditions for row in connection.execute(query.where(condition)))
    busy = {row.id: row.logical_date for row in rows}
    under_way = backfills.unended(connection, dag_id)
    return Holds(busy, [(each.from_date, each.to_date) for each in under_way])


def waiting_messages(connection: Connection, dag_id: str) -> Iterator[object]:
    """Those about a DAG that the leader has yet to read."""
    for letter in inbox.read(connection, MAIN_SHARD, _MOST_LETTERS):
        with suppress(ValueError):  # the leader sets it aside
            if letter.run is None and getattr(message := letter.open(), "dag_id", None) == dag_id:
                yield message


def _ordered_about(connection: Connection, dag_id: str) -> Iterator[str]:
    return filter(None, (getattr(m, "run_id", "") for m in waiting_messages(connection, dag_id)))


def _roles_of(record: RunRecord) -> Iterator[_Role]:
    yield _Role.PREVIOUS
    if record.run_type is not RunType.MANUAL:
        yield _Role.PREVIOUS_SCHEDULED
    if record.state is RunState.SUCCESS:
        yield _Role.LAST_SUCCESS


def _ahead_of_schedule(dag: StoredDag) -> Iterator[Dates]:
    """Only its run keeps the schedule from running such a date again."""
    schedule, last = dag.spec.schedule, dag.record.last_interval_start
    if not (isinstance(schedule, Never) or (isinstance(schedule, Once) and last)):
        first = last + datetime.resolution if last else _DAWN
        yield first, dag.spec.restriction.latest or _DOOM


def _read_by_forecasts(connection: Connection, dag: StoredDag) -> datetime:
    """From when on the successes count, for the runs under way as for those to come."""
    spec = dag.spec
    if not spec.has_slas():
        return _DOOM
    its = sa.select(run.c.end_date).filter_by(dag_id=spec.dag_id, shard=MAIN_SHARD)
    successes = its.filter_by(state=RunState.SUCCESS).order_by(run.c.end_date.desc())
    unfinished = its.where(IS_UNFINISHED)
    if queued := connection.scalar(unfinished.with_only_columns(sa.func.min(run.c.queued_at))):
        successes = successes.where(run.c.end_date <= queued)
    count = max(history.runs_to_read(spec), deadlines.runs_to_average(spec))
    return connection.scalar(successes.offset(count - 1).limit(1)) or _DAWN


def _within(date: datetime, spans: list[Dates]) -> bool:
    return any(first <= date <= last for first, last in spans)
