"""The runs that a stored DAG's schedule calls for."""

import os
from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest

from tradewind.model.errors import TradewindError
from tradewind.operations import calendar
from tradewind.store import dags

EVERY_OTHER_DAY = """
    from airflow.timetables.base import DagRunInfo, Timetable

    class EveryOtherDay(Timetable):
        def next_dagrun_info(self, *, last_automated_data_interval, restriction):
            last = last_automated_data_interval
            start = last.end if last else restriction.earliest
            if start.year == 2050:
                raise LookupError("no holidays are known for 2050")
            if start.year == 2060:
                os._exit(3)
            return DagRunInfo.interval(start, start + timedelta(days=2))

    dag = DAG("d", schedule=EveryOtherDay(), start_date=datetime(2040, 1, 1), catchup=True)
"""


def day(number, month=1, year=2024):
    return datetime(year, month, number, tzinfo=UTC)


def dates(runs):
    return [times.interval.start for times in runs]


@pytest.fixture
def stored(home, monkeypatch):
    def store(source):
        home.write(source)
        home.call("dags", "reserialize")
        for name in home.env.keys() - os.environ.keys():
            monkeypatch.setenv(name, home.env[name])
        with home.database.read() as connection:
            return dags.get(connection, "d")

    return store


def test_without_catchup_only_the_latest_run_is_due_and_later_ones_follow(home, stored):
    dag = stored(
        'dag = DAG("d", schedule="@daily", start_date=datetime(2024, 1, 1), catchup=False,'
        " airflow_rules=2)"
    )
    runs = calendar.upcoming(home.database, dag, day(10) + timedelta(hours=5), None)
    assert dates(islice(runs, 3)) == [day(9), day(10), day(11)]


def test_a_range_includes_its_ends_and_overrules_the_dags_own_dates(home, stored):
    dag = stored('dag = DAG("d", schedule="@daily", start_date=datetime(2025, 1, 1))')
    found = calendar.between(home.database, dag, day(1), day(3), most=3)
    assert dates(found) == [day(1), day(2), day(3)]
    with pytest.raises(TradewindError, match="more than 2 runs"):
        calendar.between(home.database, dag, day(1), day(1, year=9000), most=2)


def test_a_users_timetable_is_asked_for_as_many_runs_as_are_wanted(home, stored):
    dag = stored(EVERY_OTHER_DAY)
    runs = islice(calendar.upcoming(home.database, dag, day(1), None), 60)
    assert dates(runs) == [day(1, year=2040) + timedelta(days=2 * n) for n in range(60)]
    found = calendar.between(home.database, dag, day(1), day(5), most=3)
    assert dates(found) == [day(1), day(3), day(5)]


def test_a_users_timetable_that_fails_harms_only_its_own_process(home, stored):
    dag = stored(EVERY_OTHER_DAY)
    with pytest.raises(TradewindError, match="no holidays are known for 2050"):
        calendar.between(home.database, dag, day(20, 12, 2049), day(9, 1, 2050), most=99)
    with pytest.raises(TradewindError, match=r"cannot be asked.* 3"):
        calendar.between(home.database, dag, day(1, 1, 2060), day(9, 1, 2060), most=99)
