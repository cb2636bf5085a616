"""Why a date has no run."""

from datetime import datetime

from tradewind.model.records import RunRecord
from tradewind.model.schedule import Continuous, Never, Once
from tradewind.model.states import Presence
from tradewind.operations import runs as run_operations
from tradewind.operations.days import MOST_TICKS, Dates
from tradewind.operations.why import limits, schedule
from tradewind.operations.why.case import Case
from tradewind.operations.why.reason import Reason
from tradewind.operations.why.words import command
from tradewind.store.dags import StoredDag
from tradewind.store.database import Database
from tradewind.timetables.words import in_words


def run_meant_by(database: Database, dag_id: str, id_or_date: str) -> RunRecord | Dates:
    try:
        return run_operations.find(database, dag_id, id_or_date)
    except run_operations.NoSuchRun:
        if dates := run_operations.dates_meant_by(database, dag_id, id_or_date):
            return dates
        raise


def of_date(case: Case, first: datetime, last: datetime) -> list[Reason]:
    from tradewind.operations import calendar  # which brings the parser

    dag = case.dag
    spec, record, date = dag.spec, dag.record, case.time(first)
    stored, ticks = StoredDag(record, spec, Presence.PRESENT), []
    if not isinstance(spec.schedule, Never | Once | Continuous):
        ticks = calendar.between(case.database, stored, first, last, MOST_TICKS)
    if not ticks:
        text = f"There is no run for {date}, which is no date of its schedule."
        text += f"\n{in_words(spec.schedule)}."
        cure = f"See its dates: {command('dags', 'preview', case.dag_id)}"
        return [Reason("not_a_tick", text, cure)]
    times, bounds = ticks[0], spec.restriction
    start = times.interval.start
    name = f"There is no run for {case.time(start)}"
    backfill = f"To run it: {schedule.backfill_command(case, start, ticks[-1].interval.start)}"
    if bounds.earliest and start < bounds.earliest:
        text = f"{name}, which is before its start_date, {case.time(bounds.earliest)}."
        return [Reason("start_date", text, backfill)]
    if bounds.latest and start > bounds.latest:
        text = f"{name}, which is after its end_date, {case.time(bounds.latest)}."
        return [Reason("end_date", text, backfill)]
    paused = [limits.of_pause(case)] if record.is_paused else []
    if times.run_after > case.now:
        return [schedule.of_future(case, times, is_next=False), *paused]
    coming = case.inquiry.of_schedule().next_run
    has_passed = record.last_interval_start and record.last_interval_start >= start
    if not has_passed and (bounds.catchup or not coming or coming.interval.start <= start):
        because = paused or list(schedule.of_next_run(case, follows=True))
        return [Reason("run_due", f"{name} yet, though it is due.", because=because)]
    if bounds.catchup:
        text = (
            f"{name}, though its schedule has passed that date. It was unpaused from the next "
            "tick, or its schedule or start_date has been changed."
        )
        return [Reason("passed_over", text, backfill, needs_person=True)]
    text = (
        f"{name}, as catch-up is off. While that was the latest date, the DAG was paused, was not "
        "there yet, had no scheduler or was at its max_active_runs."
    )
    return [Reason("catchup_off", text, backfill, needs_person=True)]
