"""Constants and type aliases that DAG code imports from Airflow's models."""

from collections.abc import Callable, Collection, Sequence
from datetime import timedelta
from typing import Any, TypeAlias

from dateutil.relativedelta import relativedelta

from tradewind.config import settings
from tradewind.model.states import TriggerRule
from tradewind.sdk.context import Context
from tradewind.sdk.options import WeightRule
from tradewind.sdk.timetables import Timetable
from tradewind.sdk.wiring import Linkable

DEFAULT_OWNER = "airflow"
DEFAULT_QUEUE = "default"
DEFAULT_POOL_SLOTS = DEFAULT_PRIORITY_WEIGHT = 1
DEFAULT_RETRIES = settings.DEFAULT_TASK_RETRIES.get()
DEFAULT_RETRY_DELAY = timedelta(seconds=settings.DEFAULT_TASK_RETRY_DELAY.get())
DEFAULT_TASK_EXECUTION_TIMEOUT = timedelta(seconds=settings.DEFAULT_EXECUTION_TIMEOUT.get()) or None
DEFAULT_TRIGGER_RULE = TriggerRule.ALL_SUCCESS
DEFAULT_WEIGHT_RULE = WeightRule.DOWNSTREAM
DEFAULT_SCHEDULE_INTERVAL = timedelta(days=1)
MAX_XCOM_SIZE = settings.MAX_XCOM_BYTES.get()

CONN_ENV_PREFIX = "AIRFLOW_CONN_"
VAR_ENV_PREFIX = "AIRFLOW_VAR_"
AIRFLOW_VAR_NAME_FORMAT_MAPPING = {
    f"AIRFLOW_CONTEXT_{name.upper()}": {
        "default": f"airflow.ctx.{name}",
        "env_var_format": f"AIRFLOW_CTX_{name.upper()}",
    }
    for name in (
        "dag_id",
        "task_id",
        "execution_date",
        "logical_date",
        "try_number",
        "dag_run_id",
        "dag_owner",
        "dag_email",
    )
}

# The release that providers are told to expect is 3.3.
AIRFLOW_V_3_0_PLUS = AIRFLOW_V_3_1_PLUS = AIRFLOW_V_3_2_PLUS = AIRFLOW_V_3_3_PLUS = True
AIRFLOW_V_3_1_3_PLUS = True
AIRFLOW_V_3_4_PLUS = False

ScheduleInterval: TypeAlias = str | timedelta | relativedelta | None
ScheduleArg: TypeAlias = ScheduleInterval | Timetable | Collection[Any]
StateChangeCallback: TypeAlias = Callable[[Context], None]
TaskPostExecuteHook: TypeAlias = Callable[[Context, Any], None]
SLAMissCallback: TypeAlias = Callable[..., None]
Chainable: TypeAlias = Linkable | Sequence[Linkable]
