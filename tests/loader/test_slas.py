import pytest

FILE = """
from datetime import datetime, timedelta
from airflow.sdk import DAG, AsyncCallback, DeadlineAlert, DeadlineReference as At, SyncCallback
from tradewind.operators import EmptyOperator
HOUR, PAGE = timedelta(hours=1), SyncCallback("paging.page")
good = DAG("good")
with DAG("d", deadline={deadline}):
    EmptyOperator(task_id="load", sla={sla})
"""


@pytest.mark.parametrize(
    ("sla", "deadline", "message"),
    [
        ("5", None, "The sla of task 'load' is 5, but must be a timedelta"),
        ("-HOUR", None, "not negative"),
        (None, "HOUR", "Give a DeadlineAlert"),
        (None, "DeadlineAlert(At.DAGRUN_QUEUED_AT, 5, PAGE)", "Give a timedelta"),
        (None, "DeadlineAlert(object(), HOUR, PAGE)", "custom references are not supported"),
        (None, "DeadlineAlert(At.FIXED_DATETIME('noon'), HOUR, PAGE)", "Give a datetime"),
        (None, "DeadlineAlert(At.AVERAGE_RUNTIME(2, 3), HOUR, PAGE)", "min_runs <= max_runs"),
        (None, "DeadlineAlert(At.DAGRUN_QUEUED_AT, HOUR, print)", "Wrap it in SyncCallback"),
        (None, "DeadlineAlert(At.DAGRUN_QUEUED_AT, HOUR, AsyncCallback(print))", "not `async`"),
        (None, "DeadlineAlert(At.DAGRUN_QUEUED_AT, HOUR, SyncCallback('page'))", "dotted path"),
    ],
)
def test_a_bad_value_fails_only_its_dag(bench, sla, deadline, message):
    loaded = bench.load(FILE.format(sla=sla, deadline=deadline))
    (problem,) = loaded.problems
    assert (message in problem.message, problem.dag_id) == (True, "d")
    assert [spec.dag_id for spec in loaded.specs] == ["good"]


def test_deadlines_are_told_apart_and_an_executor_is_warned_of(bench):
    elsewhere = "DeadlineAlert(At.DAGRUN_QUEUED_AT, HOUR, SyncCallback(print, executor='k8s'))"
    loaded = bench.load(FILE.format(sla="HOUR", deadline=f"[{elsewhere}] * 2"))
    (spec,) = (spec for spec in loaded.specs if spec.dag_id == "d")
    (warning,) = spec.warnings
    assert ("executor of a SyncCallback" in warning, spec.tasks[0].sla) == (True, 3600)
    subjects = [each.subject for each in spec.deadlines]
    assert subjects == ["deadline DAGRUN_QUEUED_AT", "deadline DAGRUN_QUEUED_AT #2"]
