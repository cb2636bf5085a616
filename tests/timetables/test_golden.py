"""Schedules give the runs that Airflow was seen to give, or the right ones where it errs."""

import json
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path

import msgspec
import pytest
from dateutil.relativedelta import relativedelta

from tradewind.model.schedule import Interval, Restriction, Schedule
from tradewind.model.states import RunType
from tradewind.sdk import built_in_timetables as classes
from tradewind.sdk.timetables import schedule_warnings
from tradewind.timetables import InvalidSchedule, run_id_for, scheduled_run_id, timetable_for

GOLDEN = Path(__file__).parents[1] / "golden"
DELTAS = {"timedelta": timedelta, "relativedelta": relativedelta}


def rows(name):
    return [json.loads(line) for line in (GOLDEN / name).read_bytes().splitlines()]


# The rows left out have no start date where one is required, which is for `DAG` to refuse.
SCHEDULES = [
    pytest.param(row, id=row["id"])
    for row in rows("schedules.jsonl")
    if row["start_date"] or not row["error"]
]


def moment(text):
    return text and datetime.fromisoformat(text).astimezone(UTC)


def interval_of(run):
    return run and Interval(moment(run["data_interval_start"]), moment(run["data_interval_end"]))


def argument(value):
    return DELTAS[value["type"]](**value["value"]) if isinstance(value, dict) else value


def as_written(schedule):
    options = {name: argument(value) for name, value in schedule.items()}
    kind, value = options.pop("type"), options.pop("value", None)
    if kind in ("none", "preset", "cron"):
        return value
    if kind == "EventsTimetable":
        return classes.EventsTimetable(map(moment, value), **options)
    return getattr(classes, kind)(*(value if isinstance(value, list) else [value]), **options)


def created(schedule, zone, major):
    return classes.create_timetable(
        schedule, zone, cron_intervals=major == 2, delta_intervals=major == 2
    )


def created_for(row):
    schedule = row["schedule"]
    written = argument(schedule) if schedule["type"] in DELTAS else as_written(schedule)
    return created(written, row["timezone"], row["airflow"])


def after_storing(timetable):
    stored = msgspec.json.encode(timetable.to_schedule())
    return timetable_for(msgspec.json.decode(stored, type=Schedule))


def series(timetable, last, restriction, now, most):
    runs = []
    while len(runs) < most and (times := timetable.next_run(last, restriction, now)):
        runs.append(times)
        last = times.interval
    return runs


def restriction_of(row):
    catchup = row["airflow"] == 2 if row["catchup"] is None else row["catchup"]
    return Restriction(moment(row["start_date"]), moment(row["end_date"]), catchup)


@pytest.mark.parametrize("row", SCHEDULES)
def test_scheduled_runs(row):
    written = created_for(row)
    last, now = interval_of(row["last_run"]), moment(row["now"])
    runs = series(after_storing(written), last, restriction_of(row), now, most=8)

    assert type(written).__name__ == row["timetable"]
    if row["suspect"]:
        expected = [Interval(*map(moment, pair)) for pair in row["expected_intervals"]]
        assert [run.interval for run in runs] == expected
    else:
        assert [
            (run.interval, run.interval.start, run.run_after, scheduled_run_id(row["airflow"], run))
            for run in runs
        ] == [
            (interval_of(run), moment(run["logical_date"]), moment(run["run_after"]), run["run_id"])
            for run in row["runs"]
        ]


@pytest.mark.parametrize("row", SCHEDULES)
def test_manual_runs(row):
    timetable, now = after_storing(created_for(row)), moment(row["now"])
    interval = timetable.manual_interval(now)

    if "the manual interval" in (row["suspect"] or ""):
        assert interval == Interval(*map(moment, row["expected_intervals"][0]))
    elif row["manual"]:
        assert interval == interval_of(row["manual"])
        assert run_id_for(RunType.MANUAL, now) == row["manual"]["run_id"]
    else:
        assert interval.start < interval.end <= now < timetable.following_tick(interval.end)


@pytest.mark.parametrize("row", SCHEDULES)
def test_a_timer_that_fires_late_gets_the_run_that_it_was_set_for(row):
    timetable, restriction = after_storing(created_for(row)), restriction_of(row)
    last, now = interval_of(row["last_run"]), moment(row["now"])
    runs = series(timetable, last, restriction, now, most=5)

    for run, following in pairwise(runs):
        if run.run_after > now:
            late = min(timedelta(minutes=10), (following.run_after - run.run_after) / 2)
            assert timetable.next_run(last, restriction, run.run_after + late) == run
        last = run.interval


@pytest.mark.parametrize("major", [2, 3])
@pytest.mark.parametrize(
    "row", rows("cron_spellings.jsonl"), ids=lambda row: ascii(row["schedule"])
)
def test_cron_spellings(row, major):
    expected, written = row[f"airflow{major}"], created(row["schedule"], "UTC", major)
    start = datetime(2024, 1, 1, tzinfo=UTC)

    if row["schedule"] == "@continuous":  # refused by the DAG, for its default `max_active_runs`
        assert written.active_runs_limit == 1
    elif not expected["accepted"]:
        with pytest.raises(InvalidSchedule):
            written.to_schedule()
    elif expected["error"] and not schedule_warnings(written):
        with pytest.raises(InvalidSchedule, match="year field"):
            after_storing(written).next_run(None, Restriction(start, catchup=True), start)
    else:
        runs = series(after_storing(written), None, Restriction(start, catchup=True), start, most=3)
        assert [run.interval.start for run in runs] == list(map(moment, expected["fire_times"]))
