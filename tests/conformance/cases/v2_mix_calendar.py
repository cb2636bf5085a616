"""Date and weekday branches in a DAG that has a time zone."""

# check: run {"date": "2024-03-05T23:30:00+00:00"}
# check: run {"date": "2024-03-09T01:00:00+00:00"}
from datetime import datetime, time

import pendulum
from airflow import DAG
from airflow.operators.datetime import BranchDateTimeOperator
from airflow.operators.empty import EmptyOperator
from airflow.operators.smooth import SmoothOperator
from airflow.operators.weekday import BranchDayOfWeekOperator
from airflow.utils.weekday import WeekDay


def fork(kind, name, **options):
    yes, no = EmptyOperator(task_id=f"{name}_yes"), EmptyOperator(task_id=f"{name}_no")
    follow = {"follow_task_ids_if_true": [yes.task_id], "follow_task_ids_if_false": no.task_id}
    kind(task_id=name, **follow, **options) >> [yes, no]
    return yes


def between(name, lower, upper):
    options = {"target_lower": lower, "target_upper": upper, "use_task_logical_date": True}
    return fork(BranchDateTimeOperator, name, **options)


with DAG("v2_mix_calendar", start_date=pendulum.datetime(2024, 1, 1, tz="Asia/Tokyo")):
    between("morning", time(8), time(11))
    between("overnight", time(22), time(11))
    between("until", None, datetime(2024, 3, 6, 8, 30))
    between("since", pendulum.datetime(2024, 3, 9, 1), None) >> SmoothOperator(task_id="smooth")
    fork(BranchDayOfWeekOperator, "tuesday", week_day="tuesday", use_task_execution_day=True)
    weekend = {WeekDay.SATURDAY, "Sunday"}
    fork(BranchDayOfWeekOperator, "weekend", week_day=weekend, use_task_logical_date=True)
    fork(BranchDayOfWeekOperator, "any_day", week_day=list(WeekDay))
