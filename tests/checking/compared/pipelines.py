"""DAGs that Airflow 1.10, 2 and 3 all load."""

from datetime import datetime, timedelta

import pendulum
from airflow import DAG, __version__
from airflow.models import BaseOperator, Variable

SCHEDULE = "schedule_interval" if __version__.startswith("1.") else "schedule"
ZURICH = pendulum.timezone("Europe/Zurich")


class Step(BaseOperator):
    def execute(self, context):
        raise AssertionError("A check runs no task.")


def pipeline(dag_id, schedule, start=datetime(2024, 1, 1)):
    with DAG(dag_id, start_date=start, catchup=False, **{SCHEDULE: schedule}) as dag:
        regions = Variable.get("regions", "emea,apac").split(",")
        Step(task_id="extract") >> [Step(task_id=name) for name in regions] >> Step(task_id="load")
    return dag


nightly = pipeline("nightly", "0 2 * * 1-5", datetime(2024, 1, 1, tzinfo=ZURICH))
periodic = pipeline("periodic", timedelta(hours=6))
once = pipeline("once", "@once")
manual = pipeline("manual", None)
