"""`ti.get_task_states`, by which a provider's trigger learns whether its task still waits."""

from collections.abc import Collection
from datetime import datetime

from tradewind.model.records import UNMAPPED
from tradewind.model.states import TaskState
from tradewind.protocol.requests import FindRuns, FindTasks, GetDag
from tradewind.protocol.runtime import ask
from tradewind.sdk.timezone import plain_utc


def get_task_states(
    dag_id: str,
    map_index: int | None = None,
    task_ids: Collection[str] | None = None,
    task_group_id: str | None = None,
    logical_dates: Collection[datetime] | None = None,
    run_ids: Collection[str] | None = None,
) -> dict[str, dict[str, TaskState | None]]:
    """By run id and then by task id, which for a mapped instance ends in `_INDEX`."""
    wanted = tuple(task_ids) if task_ids else None
    if task_group_id:
        dag = ask(GetDag(dag_id=dag_id))
        members = (t.task_id for t in (dag.spec.tasks if dag else ()) if task_group_id in t.groups)
        wanted = (*(wanted or ()), *members)
    dates = tuple(map(plain_utc, logical_dates)) if logical_dates else None
    ids = tuple(run_ids) if run_ids else None
    states: dict[str, dict[str, TaskState | None]] = {}
    for run in ask(FindRuns(dag_id=dag_id, run_ids=ids, logical_dates=dates)):
        for task in ask(FindTasks(dag_id=dag_id, run_id=run.run_id, task_ids=wanted)):
            if map_index not in (None, task.map_index):
                continue
            of_run = states.setdefault(run.run_id, {})
            if task.map_index != UNMAPPED:
                of_run[f"{task.task_id}_{task.map_index}"] = task.state
            # Providers that ask for one index look under the plain id.
            if task.map_index in (UNMAPPED, map_index):
                of_run[task.task_id] = task.state
    return states
