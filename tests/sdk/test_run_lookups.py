"""What a task can ask of `ti` and `DagRun`."""

from datetime import timedelta

import pytest
from sdk.bench import DATE, a_run

from tradewind import DAG, get_current_context, task
from tradewind.model.records import TaskRecord
from tradewind.model.states import RunState, RunType
from tradewind.sdk.execution.dag_run import DagRun

DAY = timedelta(days=1)


def calling(function, **options):
    with DAG("d", airflow_rules=2) as dag:
        task(function, task_id="t", **options)()
    return dag


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({"session": object()}, ["backfill", "scheduled", "manual"]),
        ({"external_trigger": True}, ["manual"]),
        ({"external_trigger": False, "no_backfills": True}, ["scheduled"]),
        ({"execution_start_date": DATE}, ["scheduled", "manual"]),
    ],
)
def test_find_keeps_the_runs_that_match(bench, conditions, expected):
    bench.earlier_runs = [
        a_run(run_id="manual", run_type=RunType.MANUAL, logical_date=DATE + DAY),
        a_run(run_id="scheduled"),
        a_run(run_id="backfill", run_type=RunType.BACKFILL, logical_date=DATE - DAY),
    ]
    assert [run.run_id for run in DagRun.find("d", **conditions)] == expected


def test_find_includes_the_end_of_a_range(bench):
    DagRun.find("d", execution_end_date=DATE)
    assert bench.asked[-1].before == DATE + timedelta(microseconds=1)


def test_a_generated_run_id_is_airflows():
    assert DagRun.generate_run_id(RunType.MANUAL, DATE) == "manual__2024-03-05T00:00:00+00:00"


def test_ti_knows_the_dates_of_its_last_success(bench):
    dag = calling(
        lambda ti: [ti.get_previous_execution_date("success"), ti.previous_start_date_success]
    )
    assert bench.value(dag, "t") == [None, None]
    bench.earlier_runs = [a_run(state=RunState.SUCCESS, logical_date=DATE - DAY)]
    bench.tasks = [TaskRecord(run=1, task_id="t", start_date=DATE)]
    assert bench.value(dag, "t") == [DATE - DAY, DATE]


def test_ti_has_the_options_of_its_task(bench):
    dag = calling(lambda ti: [ti.operator_name, ti.pool, ti.pool_slots], pool="db", pool_slots=2)
    assert bench.value(dag, "t") == ["@task", "db", 2]


def test_an_xcom_can_be_pushed_only_for_the_date_of_its_run(bench):
    def push(ti, date):
        ti.xcom_push("k", 1, execution_date=date)
        return ti.xcom_pull(key="k", session=object())

    assert bench.value(calling(lambda ti: push(ti, DATE)), "t") == 1
    assert "Remove execution_date" in bench.run(calling(lambda ti: push(ti, DATE + DAY)), "t").error


def test_the_context_merges_into_a_dict(bench):
    dag = calling(lambda: "{a} {ds}".format(**{"a": 1, "ds": ""} | get_current_context()))
    assert bench.value(dag, "t") == "1 2024-03-05"
