"""Why a DAG has no new run."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from msgspec.structs import replace

from tradewind.core import admission
from tradewind.model.backfills import BackfillState
from tradewind.model.schedule import Continuous, Custom, Never, Once, RunTimes
from tradewind.operations.why import limits, runs, tasks
from tradewind.operations.why.case import Case
from tradewind.operations.why.reason import Reason
from tradewind.operations.why.words import command, some, span
from tradewind.store import runs as stored_runs
from tradewind.timetables import timetable_for
from tradewind.timetables.words import in_words

_RUNS_SHOWN = 3


def of_dag(case: Case) -> list[Reason]:
    dag, under_way = case.dag, case.stored.unfinished_runs(case.dag_id)
    reasons = [limits.of_pause(case)] if dag.record.is_paused else []
    if dag.has_file:
        reasons += of_next_run(case, follows=False)
    own = [run for run in under_way if run.backfill not in {each.id for each in dag.backfills}]
    reasons += [tasks.of_run_under_way(case, run) for run in own[:_RUNS_SHOWN]]
    if untold := [run.run_id for run in own[_RUNS_SHOWN:]]:
        reasons.append(Reason("more", f"For {some(untold, 2)}, ask by name."))
    for backfill in dag.backfills:
        reasons += of_backfill(case, backfill.id)
    if not under_way:
        for latest in stored_runs.listed(case.connection, case.dag_id, without_tests=True, limit=1):
            reasons += runs.of_run(case, latest)
    return reasons


def of_backfill(case: Case, number: int) -> list[Reason]:
    dag = case.dag
    if not (backfill := next((each for each in dag.backfills if each.id == number), None)):
        return []
    text = (
        f"Backfill {number} is {backfill.state}, at date {backfill.taken:,} of {backfill.size:,}."
    )
    its = [run for run in case.stored.unfinished_runs(case.dag_id) if run.backfill == number]
    reason = Reason(
        "backfill", text, because=[tasks.of_run_under_way(case, run) for run in its[:1]]
    )
    if backfill.state is BackfillState.PAUSED:
        reason.cause, reason.cure = "backfill_paused", command("backfill", "unpause", number)
        reason.needs_person = True
    elif not its and admission.pause_holds(dag.record, backfill):
        reason.because = [limits.of_pause(case)]
    elif not its and not dag.has_file:
        reason.because = [Reason("no_file", f"{dag.spec.fileloc} has gone.", needs_person=True)]
    return [reason]


def of_next_run(case: Case, *, follows: bool) -> Iterator[Reason]:
    """`follows` goes on to what the runs that are in its way wait for."""
    dag, outlook = case.dag, case.inquiry.of_schedule()
    spec, times = dag.spec, outlook.next_run
    if outlook.error:
        yield Reason("bad_schedule", outlook.error, "Mend the DAG's schedule.", needs_person=True)
        return
    heard = dag.heard.keys if dag.heard else set()
    is_due = (times and times.run_after <= case.now) or (spec.awaits and spec.awaits.is_met(heard))
    if spec.awaits and not spec.awaits.is_met(heard):
        missing = sorted({str(key) for key in spec.awaits.keys() if key not in heard})  # noqa: SIM118
        text = f"It runs on updates of {spec.awaits}, and has yet to hear of {some(missing)}."
        cure = f"Run what updates it, or record an update: {command('assets', 'emit', missing[0])}"
        yield Reason("assets", text, cure)
    if times and not is_due:
        yield of_future(case, times, is_next=True)
    elif not times and not spec.awaits:
        yield _of_no_next_run(case)
    elif is_due and (outlook.in_the_way or not spec.max_active_runs):
        full = limits.of_active_runs(spec.max_active_runs, outlook.in_the_way)
        full.because = tasks.of_holders(case, outlook.in_the_way) if follows else []
        yield Reason("run_due", f"{_due(case, times)}, but cannot be created.", because=[full])
    elif is_due:
        then = "is created once it is unpaused" if dag.record.is_paused else "is created next"
        yield Reason("run_due", f"{_due(case, times)}, and {then}.")
    if times and not spec.restriction.catchup:
        yield from _of_dates_passed_over(case, times)


def of_future(case: Case, times: RunTimes, *, is_next: bool) -> Reason:
    dag, (start, end) = case.dag, (times.interval.start, times.interval.end)
    name = f"The {'next run, ' if is_next else 'run '}for {case.time(start)}{',' * is_next}"
    wait, earliest = span(times.run_after - case.now), dag.spec.restriction.earliest
    if start < end == times.run_after:
        until = case.time(end)
        text = f"{name} covers the time until {until} and starts when that ends, in {wait}."
        reason = Reason("interval_open", text)
    else:
        reason = Reason("not_due", f"{name} starts at {case.when(times.run_after)}.")
    reason.text += f"\n{in_words(dag.spec.schedule)}, by the rules of Airflow {dag.spec.rules}."
    if earliest and earliest > case.now:
        text = f"Its start_date is still to come: {case.when(earliest)}."
        cure = "For runs before then, give it an earlier one, and never now() or today()."
        return Reason("start_date", f"{text} {reason.text}", cure)
    return reason


def backfill_command(case: Case, first: datetime, last: datetime) -> str:
    return command("dags", "backfill", case.dag_id, "-s", first.isoformat(), "-e", last.isoformat())


def _due(case: Case, times: RunTimes | None) -> str:
    if not times or times.run_after > case.now:
        return "The updates that it waits for have come, so a run is due"
    since = case.when(times.run_after)
    return f"The run for {case.time(times.interval.start)} has been due since {since}"


def _of_no_next_run(case: Case) -> Reason:
    spec, trigger = case.spec, f"To run it: {command('dags', 'trigger', case.dag_id)}"
    earliest, latest = spec.restriction.earliest, spec.restriction.latest
    if isinstance(spec.schedule, Never):
        return Reason("no_schedule", "It has no schedule, and runs only when triggered.", trigger)
    if latest and not isinstance(spec.schedule, Once):
        text = f"Its schedule has no further date up to its end_date, {case.time(latest)}."
        return Reason("end_date", text, "Move the end_date, or take it out.")
    if not earliest and not isinstance(spec.schedule, Custom | Continuous):
        return Reason("start_date", "It has no start_date to count from.", "Give it one.")
    return Reason(
        "schedule_ended", f"Its schedule has no further run. {in_words(spec.schedule)}.", trigger
    )


def _of_dates_passed_over(case: Case, times: RunTimes) -> Iterator[Reason]:
    dag = case.dag
    if isinstance(dag.spec.schedule, Custom) or not dag.spec.restriction.earliest:
        return
    timetable = timetable_for(dag.spec.schedule)
    all_dates = replace(dag.spec.restriction, catchup=True)
    # After a cleaning, its first runs are unknown.
    is_cleaned = stored_runs.horizon_of(case.connection, case.dag_id)
    oldest = None if is_cleaned else stored_runs.earliest_date(case.connection, case.dag_id)
    for last, upto in (dag.record.last_interval, times.interval.start), (None, oldest):
        first = timetable.next_run(last, all_dates, case.now)
        if first and upto and first.interval.end <= upto and first.interval.start < upto:
            start = first.interval.start
            text = (
                f"Catch-up is off, so the dates from {case.time(start)} to before "
                f"{case.time(upto)} get no scheduled run."
            )
            until = upto - timedelta(seconds=1)
            cure = f"If they are wanted: {backfill_command(case, start, until)}"
            yield Reason("catchup_off", text, cure)
            return
