"""Why a DAG, or one of its dates, has no run."""

import shlex
from datetime import UTC, datetime, timedelta

from support.waiting import wait_for

TODAY = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)


def write(home, options, task='EmptyOperator(task_id="t")'):
    home.write(f'with DAG("d", {options}):\n    {task}\n')


def days_ago(count):
    return f"datetime.fromisoformat({(TODAY - timedelta(count)).isoformat()!r})"


def day(count):
    return f"{TODAY + timedelta(count):%F}"


def test_a_pause_is_told_with_who_and_since_when(here, why):
    here.env |= {"LOGNAME": "night-shift"}
    write(here, 'schedule="@daily"')
    here.call("dags", "pause", "d")
    answer = why("d")
    assert "It was paused by night-shift." in answer["paused"]["text"]
    assert f"paused since {datetime.now(UTC):%Y-}" in answer.text
    assert answer["paused"]["cure"] == "tradewind dags unpause d"
    assert answer.causes[0] == "no_scheduler"


def test_a_new_dag_is_said_to_start_out_paused(here, why):
    write(here, "is_paused_upon_creation=True")
    answer = why("d")
    assert "nobody has unpaused" in answer["paused"]["text"]
    assert "no_schedule" in answer.causes


def test_an_import_error_is_the_cause_of_a_dag_that_is_missing_or_stale(here, why):
    here.write('import nonesuch\nDAG("d")')
    here.write("1 / 0", name="unrelated.py")
    answer = why("d")
    assert "nonesuch" in answer.text and "unrelated" not in answer.text
    assert "no DAG 'other'" in here.refusal("why", "other")

    write(here, "")
    here.call("dags", "list")
    here.write('import nonesuch\nDAG("d")')
    assert "last good version" in why("d")["import_error"]["text"]


def test_a_file_that_has_gone(here, why):
    write(here, "")
    here.trigger()
    (here.dags / "pipeline.py").unlink()
    assert "no_file" in why("d").causes


def test_a_start_date_that_is_to_come(here, why):
    write(here, 'schedule="@daily", start_date=datetime(2999, 1, 1)')
    assert "still to come: 2999-01-01 00:00 UTC" in why("d")["start_date"]["text"]
    assert "before its start_date" in why("d", "2020-01-01")["start_date"]["text"]


def test_an_end_date_that_has_passed(here, why):
    write(here, 'schedule="@daily", start_date=datetime(2020, 1, 1), end_date=datetime(2020, 1, 2)')
    assert "end_date" in why("d").causes
    assert "end_date" in why("d", "2020-02-01").causes


def test_an_interval_that_is_still_open(here, why):
    write(here, f'schedule="@daily", start_date={days_ago(0)}, airflow_rules=2')
    here.start()
    for answer in why("d"), why("d", day(0)):
        text = answer["interval_open"]["text"]
        assert f"for {day(0)} 00:00 UTC" in text
        assert f"until {day(1)} 00:00 UTC and starts when that ends, in " in text


def test_the_dates_that_catch_up_would_have_run_come_with_the_backfill_that_runs_them(here, why):
    write(here, f'schedule="@daily", start_date={days_ago(3)}, catchup=False')
    here.start()
    wait_for(here.runs)
    assert "catch-up is off" in why("d", day(-2))["catchup_off"]["text"]
    assert "not_a_tick" in why("d", f"{day(-2)} 13:00").causes

    here.call(*shlex.split(why("d")["catchup_off"]["cure"].partition("tradewind ")[2]))

    assert len(here.runs()) == 4
    assert "catchup_off" not in why("d").causes


def test_max_active_runs_is_followed_to_what_the_run_in_the_way_waits_for(here, why):
    options = f'schedule="0 2 * * *", start_date={days_ago(5)}, catchup=True, max_active_runs=1'
    write(here, options, 'BashOperator(task_id="t", bash_command="true", pool="spark")')
    here.start()
    wait_for(here.runs)[0].await_state("t", "scheduled")
    queued = here.trigger()

    assert {"max_active_runs", "pool_missing"} <= set(why("d").causes)
    for subject in day(-3), queued.run_id:
        assert why("d", subject).causes[-4:] == [
            "max_active_runs", "run_under_way", "ready", "pool_missing"
        ]  # fmt: skip
    assert why("d", day(-5)).causes[0] == "run_under_way"  # a day stands for its run


def test_the_assets_that_have_not_been_heard_of(here, why):
    write(here, 'schedule=[Asset("orders"), Asset("rates")]')
    here.call("assets", "emit", "orders")
    assert why("d")["assets"]["text"].endswith("has yet to hear of rates.")


def test_a_run_whose_time_has_not_come(here, why):
    write(here, "")
    run = here.trigger("d", "--logical-date", "2999-01-01")
    assert "not due until 2999-01-01" in why("d", run.run_id)["not_due"]["text"]


def test_mistakes_are_named(here):
    write(here, "")
    run = here.trigger()
    assert "Did you mean 't'" in here.refusal("why", "d", run.run_id, "T")
    assert "has no run" in here.refusal("why", "d", "manual__x")
    assert "03/04/2024" in here.refusal("why", "d", "03/04/2024")
