"""The runs that the scheduler will make next, and what someone should know about them."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from tradewind.model.errors import TradewindError
from tradewind.model.records import MAIN_SHARD, RunRecord
from tradewind.model.schedule import (
    Continuous,
    CronInterval,
    CronTrigger,
    Custom,
    Interval,
    Never,
    Rules,
    RunTimes,
)
from tradewind.model.spec import DagSpec
from tradewind.model.states import Presence, RunType
from tradewind.operations import calendar, dags, drafts
from tradewind.operations.drafts import Draft
from tradewind.store import runs
from tradewind.store.dags import StoredDag
from tradewind.store.database import Database
from tradewind.timetables import InvalidSchedule, scheduled_run_id, timetable_for, words
from tradewind.timetables.clock_notes import clock_notes
from tradewind.timetables.series import series
from tradewind.timetables.zones import on_clock, zone_named

MOST_RUNS = 1000  # to list, and to count as due
_AS_IT_IS = Draft()
_SAME_MOMENT = timedelta(minutes=1)


class NextRun(Struct, frozen=True):
    logical_date: datetime
    data_interval_start: datetime
    data_interval_end: datetime
    run_after: datetime
    run_id: str


class PassedOver(Struct, frozen=True):
    logical_date: datetime
    taken_by: str  # the id of the run that has this date


class Preview(Struct, kw_only=True):
    now: datetime
    schedule: str  # as it is written
    in_words: str
    coverage: str | None  # how a run's logical date relates to its start
    timezone: str
    rules: Rules
    rules_guessed: bool
    catchup: bool
    start_date: datetime | None
    end_date: datetime | None
    max_active_runs: int
    rules_pinned: bool = False  # a scheduled run has made the guess permanent
    is_paused: bool = False
    runs: list[NextRun] = []
    due: int = 0  # how many are due at `now`, listed or not
    more_are_due: bool = False  # than were counted
    passed_over: list[PassedOver] = []
    notes: list[str] = []


def of_dag(
    database: Database,
    dag_id: str,
    count: int,
    *,
    now: datetime | None = None,
    after: datetime | None = None,
    draft: Draft = _AS_IT_IS,
    place: Path | None = None,
) -> Preview:
    """`after` is a logical date that stands for the last scheduled run. Nothing is changed."""
    stored = dags.find(database, dag_id)
    if place:
        _check_place(stored.spec, place)
    dag = stored._replace(spec=drafts.edited(stored.spec, draft))
    now = now or datetime.now(UTC)
    # Whatever is drafted, the last run was made by the schedule as it stands.
    last = _interval_at(database, stored, after) if after else dag.record.last_interval

    def taker(run: NextRun) -> str | None:
        found = _run_in_the_way(database, dag_id, run)
        # If the last scheduled run were the one at `after`, later ones would not exist.
        is_supposed_away = after and found and found.run_type is RunType.SCHEDULED
        return found.run_id if found and not is_supposed_away else None

    preview = of_series(dag.spec, calendar.upcoming(database, dag, now, last), now, count, taker)
    preview.rules_pinned = dag.spec.rules_guessed and dag.record.pinned_rules is not None
    preview.is_paused = dag.record.is_paused
    preview.notes[:0] = _about_the_dag(dag, now)
    return preview


def of_draft(
    draft: Draft, count: int, *, now: datetime | None = None, after: datetime | None = None
) -> Preview:
    """For a DAG that does not exist. Unless it is given a past, it starts now."""
    now = now or datetime.now(UTC).replace(microsecond=0)
    spec = drafts.new_dag(draft if after else replace(draft, start_date=draft.start_date or now))
    last = _inferred_interval(spec, after) if after else None
    return of_series(spec, series(spec.schedule, spec.restriction, now, last), now, count)


def of_series(
    spec: DagSpec,
    upcoming: Iterator[RunTimes],
    now: datetime,
    count: int,
    taker: Callable[[NextRun], str | None] = lambda _: None,
) -> Preview:
    """`taker` names the run, if there is one, that keeps a scheduled run from being made."""
    if not 1 <= count <= MOST_RUNS:
        raise TradewindError(f"Ask for 1 to {MOST_RUNS:,} runs.")
    preview = _heading(spec, now)
    try:
        _fill(preview, (_next_run(spec, times) for times in upcoming), count, taker)
        if len(preview.runs) < count:
            preview.notes.append(_why_no_more(spec))
    except InvalidSchedule as error:
        if not preview.runs:
            raise
        preview.notes.append(f"No more runs can be listed. {error}")
    preview.notes += timetable_for(spec.schedule).warnings
    preview.notes += _about_local_time(spec, preview)
    return preview


def _heading(spec: DagSpec, now: datetime) -> Preview:
    schedule = spec.schedule
    zone = schedule.timezone if isinstance(schedule, CronInterval | CronTrigger) else spec.timezone
    return Preview(
        now=now,
        schedule=timetable_for(schedule).summary,
        in_words=words.in_words(schedule),
        coverage=words.coverage(schedule),
        timezone=zone,
        rules=spec.rules,
        rules_guessed=spec.rules_guessed,
        catchup=spec.restriction.catchup,
        start_date=spec.restriction.earliest,
        end_date=spec.restriction.latest,
        max_active_runs=spec.max_active_runs,
    )


def _fill(
    preview: Preview,
    upcoming: Iterator[NextRun],
    count: int,
    taker: Callable[[NextRun], str | None],
) -> None:
    """It goes on past the runs that are listed, to count those that are due."""
    for run in upcoming:
        is_due, is_full = run.run_after <= preview.now, len(preview.runs) == count
        if is_full and not is_due:
            return
        if name := taker(run):
            preview.passed_over.append(PassedOver(run.logical_date, name))
            continue
        if is_full and preview.due == MOST_RUNS:
            preview.more_are_due = True
            return
        preview.due += is_due
        if not is_full:
            preview.runs.append(run)
        if len(preview.runs) == count and not is_due:
            return  # without asking a timetable of the user's for one more


def _next_run(spec: DagSpec, times: RunTimes) -> NextRun:
    start, end = times.interval.start, times.interval.end
    return NextRun(start, start, end, times.run_after, scheduled_run_id(spec.rules, times))


def _run_in_the_way(database: Database, dag_id: str, run: NextRun) -> RunRecord | None:
    wanted = RunRecord(
        dag_id=dag_id,
        run_id=run.run_id,
        run_type=RunType.SCHEDULED,
        logical_date=run.logical_date,
        run_after=run.run_after,
    )
    with database.read() as connection:
        name = runs.clash(connection, MAIN_SHARD, wanted)
        return runs.named(connection, dag_id, name) if name else None


def _interval_at(database: Database, dag: StoredDag, logical_date: datetime) -> Interval:
    with database.read() as connection:
        run = runs.dated(connection, dag.spec.dag_id, logical_date)
    if run and run.run_type is RunType.SCHEDULED and run.data_interval_end:
        return Interval(logical_date, run.data_interval_end)
    if not isinstance(dag.spec.schedule, Custom):
        return _inferred_interval(dag.spec, logical_date)
    for times in calendar.between(database, dag, logical_date, logical_date, MOST_RUNS):
        if times.interval.start == logical_date:
            return times.interval
    raise TradewindError(
        f"The timetable of DAG {dag.spec.dag_id!r} has no run for {logical_date.isoformat()}, so "
        "what follows that is unknown. Give one of its logical dates."
    )


def _inferred_interval(spec: DagSpec, logical_date: datetime) -> Interval:
    try:
        return timetable_for(spec.schedule).interval_from(logical_date)
    except OverflowError:
        raise TradewindError(
            f"A run for {logical_date.isoformat()} would leave the years 1 to 9999. "
            "Give a nearer date."
        ) from None


def _check_place(spec: DagSpec, place: Path) -> None:
    if not Path(spec.fileloc).resolve().is_relative_to(place.expanduser().resolve()):
        raise TradewindError(
            f"The scheduler takes DAG {spec.dag_id!r} from {spec.fileloc}, which is not in "
            f"{place}. Leave out --subdir."
        )


def _why_no_more(spec: DagSpec) -> str:
    bounds = spec.restriction
    if isinstance(spec.schedule, Never):
        return "No run is started by the clock."
    if isinstance(spec.schedule, Continuous) and not bounds.latest:
        return "The dates of each further run depend on when the one before it ends."
    if bounds.latest:
        return f"The schedule has no more runs up to its end date, {bounds.latest.isoformat()}."
    return "The schedule has no more runs."


def _about_the_dag(dag: StoredDag, now: datetime) -> Iterator[str]:
    spec = dag.spec
    if dag.presence is not Presence.PRESENT:
        yield f"It gets no scheduled runs while its file, {spec.fileloc}, is missing."
    if dag.record.error:
        yield f"The scheduler reports: {dag.record.error}"
    if spec.awaits:
        yield f"Updates of assets start runs that are not listed here: {spec.awaits}."
    if isinstance(spec.schedule, Custom) and abs(now - datetime.now(UTC)) > _SAME_MOMENT:
        yield "If its timetable reads the clock, it gets the real time, and not the one given."


def _about_local_time(spec: DagSpec, preview: Preview) -> Iterator[str]:
    if not preview.runs:
        return
    zone, first, last = zone_named(preview.timezone), preview.runs[0], preview.runs[-1]
    for date in (run.logical_date for run in preview.runs):
        if (local := on_clock(date, zone)).date() != date.date():
            yield (
                f"Templates see the logical date in UTC: for {local:%Y-%m-%d %H:%M} local time, "
                f"{{{{ ds }}}} is {date:%Y-%m-%d}."
            )
            break
    yield from clock_notes(spec.schedule, preview.timezone, first.logical_date, last.run_after)
