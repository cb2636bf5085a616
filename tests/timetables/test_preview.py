"""A preview lists the very runs that the scheduler goes on to make."""

from datetime import timedelta

import pytest
from core.sim import Sim
from core.specs import april, dag, task
from timetables.test_golden import SCHEDULES, created_for, interval_of, moment, restriction_of

from tradewind.model.records import DagRecord
from tradewind.model.schedule import Continuous, CronInterval, DeltaTrigger, Restriction
from tradewind.model.states import Presence
from tradewind.operations import calendar
from tradewind.operations.preview import NextRun, of_series
from tradewind.store.dags import StoredDag
from tradewind.timetables import timetable_for


def previewed(sim, spec, count):
    stored = StoredDag(record := sim.store.dags["etl"], spec, Presence.PRESENT)
    upcoming = calendar.upcoming(None, stored, sim.now, record.last_interval)
    return of_series(spec, upcoming, sim.now, count)


def made(sim):
    return [
        NextRun(r.logical_date, r.data_interval_start, r.data_interval_end, r.run_after, r.run_id)
        for r in (run.record for run in sim.runs())
    ]


@pytest.mark.parametrize("row", SCHEDULES)
def test_on_the_golden_rows(row):
    schedule = created_for(row).to_schedule()
    # No task ever ends, so this limit stops a long catch-up.
    limits = {"restriction": restriction_of(row), "max_active_runs": 8}
    spec = dag(task("t"), schedule=schedule, rules=row["airflow"], **limits)
    sim = Sim()
    sim.now = moment(row["now"])
    record = sim.store.dags["etl"] = DagRecord(dag_id="etl")
    if last := interval_of(row["last_run"]):
        record.last_interval_start, record.last_interval_end = last.start, last.end

    preview = previewed(sim, spec, count=8)
    sim.load(spec)
    assert made(sim) == preview.runs[: preview.due]
    if len(preview.runs) < 8:
        sim.advance(timedelta(days=4000))
    else:
        sim.advance_to(max(sim.now, preview.runs[-1].run_after))
    assert made(sim) == preview.runs


@pytest.mark.parametrize("row", [row for row in SCHEDULES if row.values[0]["runs"]])
def test_a_logical_date_is_enough_to_stand_for_a_golden_run(row):
    timetable = timetable_for(created_for(row).to_schedule())
    intervals = [interval_of(run) for run in row["runs"]]
    if row["suspect"]:
        intervals = [
            interval_of({"data_interval_start": start, "data_interval_end": end})
            for start, end in row["expected_intervals"]
        ]
    assert [timetable.interval_from(each.start) for each in intervals] == intervals


@pytest.mark.parametrize("schedule", [CronInterval("@daily"), DeltaTrigger(86400)])
@pytest.mark.parametrize("hours_down", [1, 13, 100])
def test_after_downtime_without_catchup(schedule, hours_down):
    spec = dag(task("t"), schedule=schedule, restriction=Restriction(april(11)))
    sim = Sim()
    sim.load(spec)
    sim.stop()
    sim.now += timedelta(hours=hours_down)

    preview = previewed(sim, spec, count=3)
    sim.advance_to(preview.runs[-1].run_after)
    assert made(sim) == preview.runs


def test_only_the_first_continuous_run_can_be_known():
    spec = dag(task("t"), schedule=Continuous(), max_active_runs=1)
    sim = Sim()
    sim.load(spec, paused=True)

    preview = previewed(sim, spec, count=3)
    sim.unpause()
    assert made(sim) == preview.runs
    assert "when the one before it ends" in preview.notes[0]
