"""What the clock decides. The conformance cases cover the logical date."""

from datetime import UTC, datetime, time

import pendulum
import pytest
import time_machine

from tradewind import DAG
from tradewind.operators import EmptyOperator
from tradewind.operators.calendar_branches import BranchDateTimeOperator, BranchDayOfWeekOperator

FRIDAY_MORNING_IN_TOKYO = datetime(2024, 3, 7, 23, 30, tzinfo=UTC)


def fork(kind, **options):
    with DAG("d", start_date=pendulum.datetime(2024, 1, 1, tz="Asia/Tokyo")) as dag:
        follow = {"follow_task_ids_if_true": "yes", "follow_task_ids_if_false": "no"}
        branch = kind(task_id="t", **follow, **options)
        branch >> [EmptyOperator(task_id="yes"), EmptyOperator(task_id="no")]
    return dag


@pytest.mark.parametrize(
    ("kind", "options", "chosen"),
    [
        (BranchDayOfWeekOperator, {"week_day": "Friday"}, "yes"),
        (BranchDayOfWeekOperator, {"week_day": "Thursday"}, "no"),
        (BranchDateTimeOperator, {"target_lower": time(8), "target_upper": time(9)}, "yes"),
        (BranchDateTimeOperator, {"target_lower": time(23), "target_upper": None}, "no"),
    ],
)
def test_now_is_read_in_the_dags_zone(bench, kind, options, chosen):
    with time_machine.travel(FRIDAY_MORNING_IN_TOKYO):
        assert bench.value(fork(kind, **options), "t") == chosen


def test_a_window_needs_a_bound():
    with pytest.raises(ValueError, match="target_lower, target_upper or both"):
        fork(BranchDateTimeOperator, target_lower=None, target_upper=None)
