from datetime import UTC, datetime, timedelta

import pytest

from tradewind.model.schedule import (
    CalendarDelta,
    CronInterval,
    CronTrigger,
    DeltaInterval,
    DeltaTrigger,
)
from tradewind.timetables import timetable_for
from tradewind.timetables.clock_notes import clock_notes
from tradewind.timetables.words import in_words


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("0 2 * * 4,5,6", "At 02:00, only on Thursday, Friday, and Saturday"),
        ("@DAILY", "At 00:00, every day"),
        ("*/15 * * * *", "Every 15 minutes"),
        ("*/45 * * * *", "At 0 and 45 minutes past the hour"),
        ("*/90 * * * *", "Every hour"),
        ("0 */10 * * *", "At 00:00, 10:00 and 20:00, every day"),
        ("0 2 * * * 30", "At 02:00:30, every day"),
        ("0 2 * * * 0 2025", "At 02:00, only in 2025"),
        ("0 0 1 * 1", "At 00:00, on day 1 of the month; and at 00:00, only on Monday"),
    ],
)
def test_cron_is_put_into_words_as_it_fires_here(expression, words):
    assert in_words(CronInterval(expression)) == words


@pytest.mark.parametrize(
    ("schedule", "words"),
    [
        (DeltaInterval(86400), "Every day"),
        (DeltaTrigger(5400), "Every 1 hour 30 minutes"),
        (DeltaTrigger(CalendarDelta(months=3)), "Every 3 months"),
        (CronTrigger(("0 2 * * 1", "@hourly")), "At 02:00, only on Monday; and every hour"),
    ],
)
def test_other_schedules_are_put_into_words(schedule, words):
    assert in_words(schedule) == words


PARIS = "Europe/Paris"


@pytest.mark.parametrize(
    ("schedule", "month", "effect"),
    [
        (
            CronInterval("30 2 * * *", PARIS),
            3,
            "There is no 02:30, so the schedule fires at 03:30.",
        ),
        (CronInterval("30 * * * *", PARIS), 3, "There is no 02:30, so the schedule leaves that"),
        (CronTrigger(("30 2 * * *",), PARIS), 10, "fires only the second time."),
        (CronInterval("@hourly", PARIS), 10, "02:00 comes twice, and the schedule fires both"),
        (CronInterval("0 9 * * *", PARIS), 3, "Runs keep their local time"),
        (DeltaInterval(86400), 3, "the runs' local time moves"),
    ],
)
def test_a_change_of_the_clock_is_explained(schedule, month, effect):
    start = datetime(2024, month, 25, tzinfo=UTC)
    note, *_ = clock_notes(schedule, PARIS, start, start + timedelta(days=10))
    assert note.startswith(
        "On 2024-03-31, clocks in Europe/Paris go forward from 02:00 to 03:00."
        if month == 3
        else "On 2024-10-27, clocks in Europe/Paris go back from 03:00 to 02:00."
    )
    assert effect in note


def test_a_distant_change_is_mentioned_only_if_it_hits_a_tick():
    start, end = datetime(2024, 1, 1, tzinfo=UTC), datetime(2024, 1, 5, tzinfo=UTC)
    assert clock_notes(CronInterval("0 9 * * *", PARIS), PARIS, start, end) == []
    assert len(clock_notes(CronInterval("0 2 * * *", PARIS), PARIS, start, end)) == 2


def test_an_interval_of_months_is_found_again_from_its_start():
    timetable = timetable_for(CronTrigger(("0 0 L * *",), interval=CalendarDelta(months=1)))
    assert timetable.interval_from(datetime(2023, 2, 28, tzinfo=UTC)).end.day == 31
