from datetime import UTC, datetime, timedelta

import pytest

from tradewind.model.schedule import Custom, Interval, Restriction, RunTimes
from tradewind.timetables import timetable_for


def at(minute):
    return datetime(2024, 3, 5, tzinfo=UTC) + timedelta(minutes=minute)


RUNS = tuple(RunTimes(Interval(at(n), at(n + 1)), at(n + 1)) for n in range(3))


@pytest.mark.parametrize(
    ("catchup", "due_when_asked", "last", "minute", "expected"),
    [
        (False, 0, None, 1.5, RUNS[0]),
        (False, 0, None, 2.5, None),
        (False, 2, None, 2.5, RUNS[0]),
        (True, 0, None, 2.5, RUNS[0]),
        (False, 0, RUNS[1].interval, 4, RUNS[2]),
        (False, 0, RUNS[1].interval, 600, None),
    ],
)
def test_without_catchup_an_answer_that_time_has_overtaken_is_not_used(
    catchup, due_when_asked, last, minute, expected
):
    timetable = timetable_for(Custom("own", upcoming=RUNS, due=due_when_asked))
    assert (
        timetable.next_run(last, Restriction(at(0), None, catchup), at(minute), at(1)) == expected
    )
