"""`airflow.api.common.experimental`: looking up runs, task instances and pools."""

from datetime import datetime
from typing import Any

from tradewind.compat.borrowed.exceptions import PoolNotFound, TaskInstanceNotFound
from tradewind.sdk.exceptions import DagRunNotFound
from tradewind.sdk.execution.dag_run import DagRun
from tradewind.sdk.execution.task_instance import TaskInstance
from tradewind.sdk.pool_model import Pool


def get_dag_runs(dag_id: str, state: str | None = None) -> list[dict[str, Any]]:
    return [
        {
            "id": run.id,
            "dag_id": run.dag_id,
            "run_id": run.run_id,
            "state": run.state,
            "execution_date": run.logical_date.isoformat() if run.logical_date else None,
            "start_date": run.start_date.isoformat() if run.start_date else "",
        }
        for run in DagRun.find(dag_id, state=state and state.lower())
    ]


def get_dag_run_state(dag_id: str, execution_date: datetime) -> dict[str, str]:
    return {"state": _run_at(dag_id, execution_date).state}


def get_task_instance(dag_id: str, task_id: str, execution_date: datetime) -> TaskInstance:
    run = _run_at(dag_id, execution_date)
    if found := run.get_task_instance(task_id):
        return found
    raise TaskInstanceNotFound(f"Run {run.run_id!r} of DAG {dag_id!r} has no task {task_id!r}.")


def get_pools(session: object = None) -> list[Pool]:
    return Pool.get_pools()


def get_pool(name: str, session: object = None) -> Pool:
    if found := Pool.get_pool(name):
        return found
    raise PoolNotFound(f"There is no pool {name!r}. See `tradewind pools list`.")


def _run_at(dag_id: str, date: datetime) -> DagRun:
    if runs := DagRun.find(dag_id, logical_date=date):
        return runs[0]
    raise DagRunNotFound(f"DAG {dag_id!r} has no run whose logical date is {date}.")
