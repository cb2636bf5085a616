import os
import pty
from datetime import UTC, datetime

import pytest
from support.waiting import wait_for

WEEKLY = """
    start = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=22)
    with DAG("d", schedule=timedelta(weeks=1), start_date=start, catchup={}, airflow_rules=2, is_paused_upon_creation=True):
        EmptyOperator(task_id="t")
"""  # noqa: E501


def next_run_after(home):
    return datetime.fromisoformat(wait_for(lambda: home.rows("dags", "list")[0]["next_run_after"]))


@pytest.mark.parametrize(("catchup", "count"), [(True, 3), (False, 1)])
def test_unpausing_says_how_many_runs_it_starts(here, catchup, count):
    here.write(WEEKLY.format(catchup))
    here.start()

    assert f"starts {count} run" in here.call("dags", "unpause", "d").stderr

    wait_for(lambda: next_run_after(here) > datetime.now(UTC))
    assert len(here.runs()) == count


@pytest.mark.parametrize("catchup", [True, False])
def test_from_the_next_tick_starts_none(here, catchup):
    here.write(WEEKLY.format(catchup))
    here.start()

    assert "passing over" in here.call("dags", "unpause", "d", "--from-next-tick").stderr

    assert next_run_after(here) > datetime.now(UTC)
    assert here.runs() == []


def test_a_terminal_is_offered_the_next_tick(here):
    here.write(WEEKLY.format(True))
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"n\n")

    assert here.spawn("dags", "unpause", "d", stdin=terminal).wait() == 0

    assert "passing over" in here.rows("audit", "list")[0]["details"]


@pytest.mark.parametrize("rules", [2, 3])
def test_years_of_minutes_are_passed_over_without_being_counted(here, rules):
    here.write(f"""
        d = DAG("d", schedule="* * * * *", start_date=datetime(2015, 1, 1), catchup=True, airflow_rules={rules}, is_paused_upon_creation=True)
    """)  # noqa: E501
    assert "more than 10,000 runs" in here.call("dags", "unpause", "d", "--from-next-tick").stderr
    assert here.rows("dags", "preview", "d")[0]["run_after"] > f"{datetime.now(UTC):%Y}"
