"""Handing each DAG's schedule over: held first, and released once all history is here.

So an import that is cut off leaves nothing that a scheduler would start from the wrong day.
"""

from dataclasses import dataclass

from tradewind.model.events import TakeOver
from tradewind.model.records import BY_IMPORT
from tradewind.model.schedule import (
    CronInterval,
    CronTrigger,
    DeltaInterval,
    DeltaTrigger,
    Interval,
    Never,
)
from tradewind.model.spec import MAX_ID_LENGTH, DagSpec
from tradewind.model.states import RunType
from tradewind.model.text import storable
from tradewind.operations import audit
from tradewind.operations.importing import asset_events, records
from tradewind.operations.importing.history import Copier
from tradewind.operations.importing.job import Job
from tradewind.parser import catalogue
from tradewind.store import dags, imports
from tradewind.store.airflow import installation
from tradewind.store.airflow.history import Run
from tradewind.timetables import InvalidSchedule, Timetable, timetable_for

_KIND = "DAG"
_ORDERS_AT_ONCE = 100


@dataclass
class Pair:
    theirs: installation.Dag
    spec: DagSpec
    follows_airflow: bool  # in its pause, as nobody here has decided on that
    last: Interval | None = None  # of the run from which Airflow would go on
    doubt: str | None = None  # why it had better stay paused


def announce(job: Job) -> None:
    """Before any file is parsed, since a scheduler may be running."""
    if job.lease:
        names = {storable(dag.dag_id, MAX_ID_LENGTH) for dag in installation.dags(job.source)}
        with job.write() as connection:
            imports.expect(connection, names)


def pair_up(job: Job) -> list[Pair]:
    ours = _ours(job)
    with job.database.read() as connection:
        settled = imports.marks(connection, _KIND).keys() | imports.dags_with_own_runs(connection)
    pairs = []
    for dag in installation.dags(job.source):
        if stored := ours.get(dag.dag_id):
            by = stored.record.paused_by
            follows = by == BY_IMPORT or (by is None and dag.dag_id not in settled)
            pairs.append(Pair(dag, stored.spec, follows))
        elif not dag.is_gone:
            why = "DAGs that are not here. Add or mend their files, and import again."
            if not job.lease:
                why += " A dry run lacks Airflow's Variables and Connections, which they may read."
            job.report.leave_out(why, dag.dag_id)
        elif dag.runs:
            job.report.leave_out("DAGs that Airflow has no file for either.", dag.dag_id)
    return pairs


def hold(job: Job, pairs: list[Pair]) -> None:
    """Also gives each DAG its rule set and its place in its schedule."""
    orders = [
        TakeOver(
            pair.spec.dag_id, job.rules, _last_of(job, pair.spec)[1], pair.follows_airflow or None
        )
        for pair in pairs
    ]
    _order(job, orders)
    with job.write() as connection:
        imports.mark(connection, _KIND, {each.dag_id: "" for each in orders})
    if stale := {pair.spec.fileloc for pair in pairs if _is_misread(job, pair.spec)}:
        catalogue.refresh(job.database, lambda file: file.path in stale)
        specs = {dag_id: each.spec for dag_id, each in _ours(job).items()}
        for pair in pairs:
            pair.spec = specs.get(pair.spec.dag_id, pair.spec)


def carry_over(job: Job, pair: Pair, *, is_airflow_at_work: bool) -> None:
    theirs, spec = pair.theirs, pair.spec
    is_airflows = is_airflow_at_work and theirs.may_be_busy
    timetable, (last_run, pair.last) = _timetable_of(spec), _last_of(job, spec)
    if last_run and records.type_of(last_run) is RunType.BACKFILL:
        job.report.warn(
            "DAGs whose latest date is a backfill's. Their schedules go on after it, as in "
            "Airflow, so any earlier date that has no run needs `backfill create`.",
            spec.dag_id,
        )
    copier = Copier(job, spec, timetable, is_airflows=is_airflows)
    copier.copy()
    if spec.awaits and not is_airflows:
        asset_events.queue(job, spec)
    job.report.imported["DAGs"] += 1

    if copier.has_rival_runs:
        pair.doubt = "each has a run under way that Airflow has also worked on. Add --overwrite."
    elif _is_misread(job, spec):  # in a dry run, or if it has had a scheduled run here
        how = "have not" if job.lease else "would have"
        job.report.warn(f"DAGs that {how} moved to Airflow's rule set, {job.rules}.", spec.dag_id)
    elif _plans_differ(spec, timetable, pair.last, theirs.next):
        pair.doubt = (
            "their next run is not the one that Airflow has planned. See `dags preview DAG`, and "
            "bring over Airflow's files and settings as they are, or else unpause them."
        )


def release(job: Job, pairs: list[Pair], *, is_airflow_at_work: bool) -> None:
    report, ours, orders = job.report, _ours(job), []
    # Listeners first, as a paused DAG would miss the events of those that have begun.
    for pair in sorted(pairs, key=lambda pair: not pair.spec.awaits):
        dag_id, doubt, paused = pair.spec.dag_id, pair.doubt, None
        if not (stored := ours.get(dag_id)):
            report.warn("DAGs that have gone during the import. Import again.", dag_id)
            continue
        if is_airflow_at_work and pair.theirs.may_be_busy:
            doubt = "Airflow may still run them. Stop it, or pause them there, and import again."
        elif pair.theirs.is_gone and not pair.theirs.is_paused:
            doubt = "Airflow had no working file for them. Unpause those that are to run."
        is_decided_meanwhile = job.lease and stored.record.paused_by != BY_IMPORT
        if is_decided_meanwhile or not pair.follows_airflow:
            if pair.theirs.is_active and stored.record.is_paused:
                report.warn("DAGs that stay paused, as they were paused or deleted here.", dag_id)
            elif pair.theirs.is_active:
                report.warn("DAGs that are unpaused both here and in Airflow.", dag_id)
        elif doubt:
            report.warn(f"DAGs that stay paused, as {doubt}", dag_id)
        elif pair.theirs.is_active:
            report.unpaused.append(dag_id)
            paused = False
        orders.append(TakeOver(dag_id, passes_over=pair.last, paused=paused))
    _order(job, orders)


def _order(job: Job, orders: list[TakeOver]) -> None:
    """Many at once, since with no scheduler running, each call loads all DAGs."""
    for first in range(0, len(orders) if job.lease else 0, _ORDERS_AT_ONCE):
        job.hold_on()
        audit.order(job.database, *orders[first : first + _ORDERS_AT_ONCE])


def _ours(job: Job) -> dict[str, dags.StoredDag]:
    with job.database.read() as connection:
        return {each.spec.dag_id: each for each in dags.listed(connection)[0]}


def _last_of(job: Job, spec: DagSpec) -> tuple[Run | None, Interval | None]:
    with job.source.read() as connection:
        run = job.history.last_automatic_run(connection, spec.dag_id)
    return run, records.interval_of(run, _timetable_of(spec)) if run else None


def _is_misread(job: Job, spec: DagSpec) -> bool:
    return spec.rules_guessed and spec.rules != job.rules


def _timetable_of(spec: DagSpec) -> Timetable:
    try:
        return timetable_for(spec.schedule)
    except InvalidSchedule:  # which `dags list` tells of
        return timetable_for(Never())


def _plans_differ(
    spec: DagSpec, timetable: Timetable, last: Interval | None, theirs: Interval | None
) -> bool:
    """A cron string or a timedelta can be read in two ways, and Airflow has noted its own."""
    is_cron = isinstance(spec.schedule, CronInterval | CronTrigger)
    is_delta = isinstance(spec.schedule, DeltaInterval | DeltaTrigger)
    if not (theirs and (is_cron or is_delta)) or (last and theirs.start <= last.start):
        return False
    try:
        ours = timetable.next_run(last, spec.restriction, theirs.end)
    except InvalidSchedule:
        return False
    if ours and is_delta:  # whose dates may hang on the moment at which Airflow was asked
        return (ours.interval.start == ours.interval.end) != (theirs.start == theirs.end)
    return ours is not None and ours.interval != theirs
