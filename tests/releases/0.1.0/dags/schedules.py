"""Each kind of schedule. All have ended or are paused, so that today's date adds no run."""

from datetime import UTC, datetime, timedelta

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.sensors.python import PythonSensor
from airflow.providers.standard.triggers.file import FileDeleteTrigger
from airflow.sdk import DAG, Asset, AssetAlias, AssetWatcher
from airflow.timetables.base import DagRunInfo, Timetable
from airflow.timetables.events import EventsTimetable
from airflow.timetables.interval import CronDataIntervalTimetable, DeltaDataIntervalTimetable
from airflow.timetables.trigger import CronTriggerTimetable, DeltaTriggerTimetable
from dateutil.relativedelta import relativedelta

DAY = datetime(2024, 1, 1, tzinfo=UTC)


class OneDay(Timetable):
    def next_dagrun_info(self, *, last_automated_data_interval, restriction):
        return None if last_automated_data_interval else DagRunInfo.exact(DAY)


flag = Asset("flag", watchers=[AssetWatcher("file", FileDeleteTrigger("/data/flag"))])
ENDED = {
    "once": "@once",
    "cron_interval": CronDataIntervalTimetable("0 0 * * *", "Europe/London"),
    "cron_trigger": CronTriggerTimetable("0 0 * * *", timezone="UTC"),
    "delta_interval": DeltaDataIntervalTimetable(relativedelta(months=1)),
    "delta_trigger": DeltaTriggerTimetable(timedelta(days=1)),
    "events": EventsTimetable([DAY]),
    "custom": OneDay(),
}
PAUSED = {"continuous": "@continuous", "watching": flag & (Asset("trades") | AssetAlias("reports"))}

for name, schedule in (ENDED | PAUSED).items():
    with DAG(
        name,
        schedule=schedule,
        start_date=DAY,
        end_date=DAY,
        catchup=True,
        max_active_runs=1,
        is_paused_upon_creation=name in PAUSED,
    ):
        EmptyOperator(task_id="t")

with DAG("listening", schedule=[Asset("trades")]):
    EmptyOperator(task_id="t")

with DAG("backfilled", schedule="@daily", start_date=DAY, end_date=DAY + timedelta(days=9)):
    # The second date waits, so that the backfill is caught under way.
    PythonSensor(
        task_id="t",
        python_callable=lambda ds: ds == "2024-01-01",
        mode="reschedule",
        poke_interval=timedelta(days=36500),
        timeout=timedelta(days=73000),
    )
