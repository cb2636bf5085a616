import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pendulum
import pytest
import time_machine
from dateutil.relativedelta import FR, relativedelta

from tradewind.model.schedule import CronInterval, CronTrigger, Custom, DeltaInterval, DeltaTrigger
from tradewind.sdk.built_in_timetables import (
    CronDataIntervalTimetable,
    CronTriggerTimetable,
    DeltaTriggerTimetable,
    EventsTimetable,
    MultipleCronTriggerTimetable,
    create_timetable,
)
from tradewind.sdk.timetables import (
    DagRunInfo,
    DataInterval,
    TimeRestriction,
    Timetable,
    schedule_warnings,
)
from tradewind.timetables import InvalidSchedule

HOUR = timedelta(hours=1)


def may(day, hour=0):
    return pendulum.datetime(2024, 5, day, hour)


def created(schedule, *, cron_intervals=False, delta_intervals=False):
    zone = pendulum.timezone("Asia/Tokyo")
    return create_timetable(
        schedule, zone, cron_intervals=cron_intervals, delta_intervals=delta_intervals
    )


def test_crons_and_deltas_become_intervals_independently():
    assert created("@daily", cron_intervals=True).to_schedule() == (
        CronInterval("0 0 * * *", "Asia/Tokyo")
    )
    assert created("@daily", delta_intervals=True).to_schedule() == (
        CronTrigger(("0 0 * * *",), "Asia/Tokyo")
    )
    assert created(HOUR, delta_intervals=True).to_schedule() == DeltaInterval(3600.0)
    assert created(HOUR, cron_intervals=True).to_schedule() == DeltaTrigger(3600.0)


def test_the_next_run_is_told_in_pendulum_times_by_the_real_clock():
    with time_machine.travel(datetime(2024, 5, 15, 10, tzinfo=UTC), tick=False):
        info = CronDataIntervalTimetable("@daily", "UTC").next_dagrun_info(
            last_automated_data_interval=DataInterval(may(1), may(2)),
            restriction=TimeRestriction(earliest=may(1), latest=None, catchup=False),
        )

    assert info == DagRunInfo.interval(may(14), may(15))
    assert info.logical_date.add(days=1) == info.run_after


def test_a_manual_run_has_an_interval_and_a_name():
    timetable = CronTriggerTimetable("@daily", timezone="UTC", interval=HOUR)

    assert timetable.infer_manual_data_interval(run_after=may(3, 9)) == (may(3, 8), may(3, 9))
    assert timetable.generate_run_id(run_type="manual", run_after=may(3, 9)) == (
        "manual__2024-05-03T09:00:00+00:00"
    )


def test_a_relativedelta_keeps_all_its_fields():
    last_friday = relativedelta(months=1, day=31, weekday=FR(-1), hour=18, minutes=5)
    info = DeltaTriggerTimetable(last_friday).next_dagrun_info(
        last_automated_data_interval=DataInterval.exact(may(31)),
        restriction=TimeRestriction(None, None, catchup=True),
    )

    assert info == DagRunInfo.exact(pendulum.datetime(2024, 6, 28, 18, 5))


def test_both_spellings_of_the_cron_arguments_are_accepted():
    by_sdk_names = CronTriggerTimetable(expression="0 0 * * *", timezone=pendulum.UTC)

    assert CronTriggerTimetable(cron="@daily", timezone="UTC") == by_sdk_names
    assert CronTriggerTimetable("@daily", "UTC") == by_sdk_names
    with pytest.raises(TypeError, match="needs a time zone"):
        CronTriggerTimetable("@daily")


@pytest.mark.parametrize(
    ("schedule", "summary"),
    [
        (None, "None"),
        ("@once", "@once"),
        ("@continuous", "@continuous"),
        ("@hourly", "0 * * * *"),
        (8 * HOUR, "8:00:00"),
        (relativedelta(months=1), "relativedelta(months=+1)"),
        (MultipleCronTriggerTimetable("@daily", "5 * * * *", timezone=UTC), "0 0 * * *, 5 * * * *"),
        (EventsTimetable([may(1), may(2)]), "2 events"),
        (EventsTimetable([may(1)], description="Holidays"), "Holidays"),
    ],
)
def test_summaries(schedule, summary):
    assert created(schedule).summary == summary


@pytest.mark.parametrize(
    ("schedule", "words"),
    [
        ("0 0 30 2 *", "matches no date"),
        ("0 0 2 * * *", "every second"),
        ("*/90 * * * *", "timedelta(minutes=90)"),
        ("0 */48 * * *", "timedelta(hours=48)"),
        (EventsTimetable([]), "no events"),
    ],
)
def test_a_schedule_that_is_probably_a_slip_is_warned_of(schedule, words):
    (warning,) = schedule_warnings(created(schedule))
    assert words in warning


@pytest.mark.parametrize("schedule", [None, "0 0 29 2 *", "*/60 */24 * * * 30", HOUR])
def test_a_sound_schedule_has_no_warnings(schedule):
    assert schedule_warnings(created(schedule)) == []


@pytest.mark.parametrize(
    ("schedule", "words"), [(5, "cannot be a schedule"), (EventsTimetable, "Give an instance")]
)
def test_what_is_no_schedule_is_refused(schedule, words):
    with pytest.raises(InvalidSchedule, match=words):
        created(schedule)


@pytest.mark.parametrize(
    ("base", "arguments"), [(Timetable, ()), (CronDataIntervalTimetable, ("@daily", "UTC"))]
)
def test_a_timetable_with_rules_of_its_own_is_left_to_be_asked(base, arguments):
    class Workdays(base):
        def next_dagrun_info(self, **arguments):
            return None

    assert isinstance(created(Workdays(*arguments)).to_schedule(), Custom)


def test_overriding_a_step_that_is_never_called_is_refused():
    class Skewed(CronDataIntervalTimetable):
        def _get_next(self, current):
            return super()._get_next(current).add(hours=1)

    with pytest.raises(InvalidSchedule, match="Override next_dagrun_info instead"):
        Skewed("@daily", "UTC").to_schedule()


def test_a_subclass_that_only_fills_in_arguments_is_followed():
    class Nightly(CronTriggerTimetable):
        def __init__(self):
            super().__init__("0 2 * * *", timezone="UTC")

    assert Nightly().to_schedule() == CronTrigger(("0 2 * * *",))


def test_describing_a_schedule_loads_nothing_heavy():
    script = """
import sys
from tradewind.sdk import dates, macros, timezone, weekday
from tradewind.sdk.built_in_timetables import create_timetable
create_timetable("@daily", "UTC", cron_intervals=True, delta_intervals=True).summary
print(sorted({"babel", "croniter", "yaml"}.intersection(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
