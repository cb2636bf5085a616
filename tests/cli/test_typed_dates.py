"""Dates as people type them."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from tradewind.model.errors import TradewindError
from tradewind.operations.dates import NotADate, read

NOW = datetime(2024, 4, 9, 23, 30, tzinfo=UTC)
PARIS = ZoneInfo("Europe/Paris")

READINGS = {
    "2024-04-09T00:00": [
        "2024-04-09", "2024-4-9", "2024/04/09", "2024.4.9", "20240409", "2024-W15-2", "2024-100",
        "9 April 2024", "  9  APRIL\t2024 ", "9th of April, 2024", "Tuesday, April 9 2024",
        "09-Apr-2024", "2024-apr-09", "today", "2024-04-09 UTC", "2024-04-09Z", "Apr 9 2024 12am",
    ],
    "2024-04-09T14:00": [
        "2024-04-09T14:00:00+00:00", "2024-04-09t14:00z", "20240409T140000Z", "2024-04-09T14",
        "Apr 9, 2024 2:00 PM", "9 April 2024 at 2 p.m.", "2024-4-9T14:00", "14:00 2024/4/9",
        "2024-04-09 16:00 +02:00", "2024-04-09T09:00-05", "2024-04-09 16:00 UTC+2",
        "2024-04-09 19:30 +0530", "2024-04-09 16:00 europe/paris", "2024-04-09 16:00 CEST",
        "2024-04-09T16:00+02:00[Europe/Paris]", "Tue Apr  9 14:00:00 UTC 2024",
        "Tue, 09 Apr 2024 10:00:00 -0400 (EDT)", "2024-04-09 12:00 Etc/GMT+2", "Today 14:00",
        "2024-04-09 23:00 Japan", "20240409 2pm", "Apr 9 2024 9am-05:00",
    ],
    "2024-04-13T00:00": ["13/04/2024", "04/13/2024", "13.04.2024", "13-4-2024"],
    "2024-04-04T00:00": ["04.04.2024"],
    "2024-04-08T00:00": ["yesterday"],
    "2024-04-09T22:00": ["today Europe/Paris"],
    "2024-04-09T23:30": ["now", " NOW "],
    "2024-04-09T02:00:00.123456": ["2024-04-09 02:00:00.123456+00:00"],
    "2024-11-03T05:30": ["2024-11-03 01:30 EDT"],
    "2024-11-03T06:30": ["2024-11-03 01:30 EST", "2024-11-03 01:30 -05:00 America/New_York"],
}  # fmt: skip


@pytest.mark.parametrize(
    ("text", "meant"), [(text, meant) for meant, texts in READINGS.items() for text in texts]
)
def test_a_date_with_one_meaning_is_read(text, meant):
    assert read(text, UTC, NOW) == datetime.fromisoformat(f"{meant}+00:00")


def test_a_date_without_a_zone_is_in_the_default_one():
    assert read("9 April 2024", PARIS, NOW) == datetime(2024, 4, 8, 22, tzinfo=UTC)
    assert read("yesterday", PARIS, NOW) == datetime(2024, 4, 8, 22, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("03/04/2024", "3 April 2024 or 4 March 2024. Write 2024-04-03 or 2024-03-04"),
        ("09.04.2024 10:00", "9 April 2024 or 4 September 2024"),
        ("April 2024", "leaves something to be guessed"),
        ("2024-04", "leaves something to be guessed"),
        ("9 April", "leaves something to be guessed"),
        ("13/04/24", "all four digits of the year"),
        ("14:00", "has no date"),
        ("Monday 9 April 2024", "2024-04-09 is a Tuesday"),
        ("2024-04-09 14:00 IST", "IST may mean UTC+05:30 or"),
        ("2024-07-09 14:00 EST", "EST may mean UTC-04:00 or UTC-05:00"),
        ("2024-04-09 Europe/Pariss", "Did you mean 'Europe/Paris'?"),
        ("2024-04-09T14:00+05:00[Europe/Paris]", "an offset that its time zone does not have"),
        ("2024-10-27 02:30", "twice. Write 2024-10-27T02:30:00+02:00 or 2024-10-27T02:30:00+01:00"),
        ("2024-03-31 02:30", "clocks in Europe/Paris skip that time"),
    ],
)
def test_a_date_that_would_be_guessed_is_refused_with_the_reason(text, reason):
    with pytest.raises(TradewindError) as refusal:
        read(text, PARIS, NOW)
    assert reason in str(refusal.value)
    assert not isinstance(refusal.value, NotADate)


@pytest.mark.parametrize(
    "text",
    [
        *("", "soon", "2024", "240409", "1712628000", "2024-02-30", "2024-13-04", "2024-04-09 5"),
        *("2024-04-09 25:00", "2024-04-09 14:00 XYZ", "2024-04-09T02:00:00 00:00", "\0", "\ud800"),
        *("manual__2024-04-09T00:00:00+00:00", "0001-01-01T00:00+05:00", "2024-04-09T00:00+99"),
        "April 2024 140000",
        pytest.param("1" * 10**7, id="huge"),
    ],
    ids=ascii,
)
def test_other_text_is_no_date(text):
    with pytest.raises(NotADate):
        read(text, UTC, NOW)


def test_a_run_is_found_by_its_id_first_and_an_unclear_date_gets_its_reason(home):
    home.configure("scheduler", allowed_run_id_pattern=".*")
    home.write('dag = DAG("d")')
    home.trigger("d", "-l", "3 april 2024", "-r", "01.02.2024")

    for name in "01.02.2024", "Apr 3, 2024":
        assert home.call("dags", "state", "d", name).stdout == "queued\n"
    assert "3 April 2024 or 4 March 2024" in home.refusal("dags", "state", "d", "03/04/2024")
    assert "has no run with the id" in home.refusal("dags", "state", "d", "nightly")
