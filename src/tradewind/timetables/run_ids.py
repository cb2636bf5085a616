"""The names of runs."""

from datetime import UTC, datetime

from tradewind.model.schedule import Rules, RunTimes
from tradewind.model.states import RunType


def run_id_for(run_type: RunType | str, moment: datetime) -> str:
    return f"{run_type}__{moment.astimezone(UTC).isoformat()}"


def scheduled_run_id(rules: Rules, times: RunTimes) -> str:
    """Airflow 2 names a run by its logical date, Airflow 3 by the moment at which it is due."""
    moment = times.interval.start if rules == 2 else times.run_after
    return times.run_id or run_id_for(RunType.SCHEDULED, moment)
