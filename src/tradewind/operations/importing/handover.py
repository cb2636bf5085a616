"""Handing each DAG's schedule over: held first, and released once all history is here.

So an import that is cut off leaves nothing that a scheduler would start from the wrong day.
"""

from dataclasses import dataclass

from tradewind.model.events import TakeOver
from tradewind.model.records import BY_IMPORT
from tradewind.model.schedule import CronInterval, CronTrigger, Interval, Never
from tradewind.model.spec import DagSpec
from tradewind.operations import audit
from tradewind.operations.importing import asset_events, records
from tradewind.operations.importing.history import Copier
from tradewind.operations.importing.job import Job
from tradewind.parser import catalogue
from tradewind.store import dags, imports
from tradewind.store.airflow import installation
from tradewind.timetables import InvalidSchedule, Timetable, timetable_for

_KIND = "DAG"
_ORDERS_AT_ONCE = 100


@dataclass
class Pair:
    theirs: installation.Dag
    spec: DagSpec
    follows_airflow: bool  # in its pause, as nobody here has decided on that
    runs_here: bool
    last: Interval | None = None  # of the run from which Airflow would go on
    doubt: str | None = None  # why it had better stay paused


def pair_up(job: Job) -> list[Pair]:
    with job.database.read() as connection:
        ours = {each.spec.dag_id: each for each in dags.listed(connection)[0]}
        settled = imports.marks(connection, _KIND).keys() | imports.dags_with_own_runs(connection)
    pairs = []
    for dag in installation.dags(job.source):
        if stored := ours.get(dag.dag_id):
            by = stored.record.paused_by
            follows = by == BY_IMPORT or (by is None and dag.dag_id not in settled)
            pairs.append(Pair(dag, stored.spec, follows, not stored.record.is_paused))
        elif not dag.is_gone:
            why = "DAGs that are not here. Add or mend their files, and import again."
            job.report.leave_out(why, dag.dag_id)
        elif dag.runs:
            job.report.leave_out("DAGs that Airflow has no file for either.", dag.dag_id)
    return pairs


def hold(job: Job, pairs: list[Pair]) -> None:
    """Also gives each DAG the rule set that it had in Airflow, and its place in its schedule."""
    orders = [
        TakeOver(
            pair.spec.dag_id, job.rules, _last_of(job, pair.spec), pair.follows_airflow or None
        )
        for pair in pairs
    ]
    _order(job, orders)
    with job.write() as connection:
        imports.mark(connection, _KIND, {each.dag_id: "" for each in orders})
    if stale := {pair.spec.fileloc for pair in pairs if _is_misread(job, pair.spec)}:
        catalogue.refresh(job.database, lambda file: file.path in stale)
        with job.database.read() as connection:
            specs = {each.spec.dag_id: each.spec for each in dags.listed(connection)[0]}
        for pair in pairs:
            pair.spec = specs.get(pair.spec.dag_id, pair.spec)


def carry_over(job: Job, pair: Pair, *, is_airflow_at_work: bool) -> None:
    theirs, spec = pair.theirs, pair.spec
    is_airflows = is_airflow_at_work and (theirs.is_active or theirs.has_busy_tasks)
    timetable, pair.last = _timetable_of(spec), _last_of(job, spec)
    copier = Copier(job, spec, timetable, is_airflows=is_airflows)
    copier.copy()
    if spec.awaits and not is_airflows:
        asset_events.queue(job, spec.dag_id)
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
    report, orders = job.report, []
    # Listeners first, as a paused DAG would miss the events of those that have begun.
    for pair in sorted(pairs, key=lambda pair: not pair.spec.awaits):
        dag_id, doubt, paused = pair.spec.dag_id, pair.doubt, None
        if is_airflow_at_work and (pair.theirs.is_active or pair.theirs.has_busy_tasks):
            doubt = "Airflow may still run them. Stop it, or pause them there, and import again."
        if not pair.follows_airflow:
            if pair.runs_here and pair.theirs.is_active:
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
        audit.order(job.database, *orders[first : first + _ORDERS_AT_ONCE])


def _last_of(job: Job, spec: DagSpec) -> Interval | None:
    with job.source.read() as connection:
        run = job.history.last_automatic_run(connection, spec.dag_id)
    return records.interval_of(run, _timetable_of(spec)) if run else None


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
    """A cron string is where the rule sets differ, and Airflow has noted how it reads it."""
    is_cron = isinstance(spec.schedule, CronInterval | CronTrigger)
    if not (is_cron and theirs) or (last and theirs.start <= last.start):
        return False
    try:
        ours = timetable.next_run(last, spec.restriction, theirs.end)
    except InvalidSchedule:
        return False
    return ours is not None and ours.interval != theirs
