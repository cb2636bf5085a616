"""Date and weekday branches in a row, choosing groups and tasks."""

# check: run {"date": "2024-03-05T23:30:00+00:00"}
# check: run {"date": "2024-03-06T01:00:00+00:00"}
# check: run {"date": "2024-03-09T12:00:00+00:00"}
from datetime import datetime, time

from airflow.providers.standard.operators.datetime import BranchDateTimeOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.smooth import SmoothOperator
from airflow.providers.standard.operators.weekday import BranchDayOfWeekOperator
from airflow.providers.standard.utils.weekday import WeekDay
from airflow.sdk import DAG, TaskGroup, task


@task
def step(value):
    return value


with DAG("v3_mix_calendar", start_date=datetime(2024, 1, 1)):
    day = BranchDayOfWeekOperator(
        task_id="day",
        week_day=[WeekDay.SATURDAY, WeekDay.SUNDAY],
        use_task_logical_date=True,
        follow_task_ids_if_true="weekly",
        follow_task_ids_if_false="hour",
    )
    hour = BranchDateTimeOperator(
        task_id="hour",
        target_lower=time(22),
        target_upper=time(2),
        use_task_logical_date=True,
        follow_task_ids_if_true=["heavy"],
        follow_task_ids_if_false=["light"],
    )
    with TaskGroup("weekly") as weekly:
        step(step(1))
    heavy, light = step.override(task_id="heavy")(2), SmoothOperator(task_id="light")
    day >> [weekly, hour]
    hour >> [heavy, light]
    [weekly, heavy, light] >> EmptyOperator(
        task_id="end", trigger_rule="none_failed_min_one_success"
    )
