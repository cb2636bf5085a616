"""Counting the runs and task instances of any DAG, as Airflow 3's `ti` can."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime

from tradewind.model.records import UNMAPPED, RunRecord, TaskRecord
from tradewind.protocol.requests import FindRuns, FindStates, FindTasks, GetDag
from tradewind.protocol.runtime import ask
from tradewind.sdk.context import get_current_context
from tradewind.sdk.exceptions import AirflowException, AirflowRuntimeError
from tradewind.sdk.timezone import plain_utc

_NO_STATE = "null"


class Census:
    @staticmethod
    def get_ti_count(
        dag_id: str,
        map_index: int | None = None,
        task_ids: Iterable[str] | None = None,
        task_group_id: str | None = None,
        logical_dates: Iterable[datetime] | None = None,
        run_ids: Iterable[str] | None = None,
        states: Iterable[str | None] | None = None,
    ) -> int:
        wanted = {state or _NO_STATE for state in states or ()}
        found = _tasks(dag_id, map_index, task_ids, task_group_id, logical_dates, run_ids)
        return sum(not wanted or (task.state or _NO_STATE) in wanted for _, task in found)

    @staticmethod
    def get_task_states(
        dag_id: str,
        map_index: int | None = None,
        task_ids: Iterable[str] | None = None,
        task_group_id: str | None = None,
        logical_dates: Iterable[datetime] | None = None,
        run_ids: Iterable[str] | None = None,
    ) -> dict[str, dict[str, str | None]]:
        """By run id, and then by task id or, for a mapped task, `<task id>_<index>`."""
        states: dict[str, dict[str, str | None]] = {}
        for run, task in _tasks(dag_id, map_index, task_ids, task_group_id, logical_dates, run_ids):
            index = "" if task.map_index == UNMAPPED else f"_{task.map_index}"
            states.setdefault(run.run_id, {})[task.task_id + index] = task.state
        return states

    @staticmethod
    def get_dr_count(
        dag_id: str,
        logical_dates: Iterable[datetime] | None = None,
        run_ids: Iterable[str] | None = None,
        states: Iterable[str] | None = None,
    ) -> int:
        wanted = set(states or ())
        return sum(
            not wanted or run.state in wanted for run in runs(dag_id, logical_dates, run_ids)
        )

    @staticmethod
    def get_dagrun_state(dag_id: str, run_id: str) -> str:
        if found := runs(dag_id, None, [run_id]):
            return found[0].state
        raise AirflowRuntimeError(f"DAG {dag_id!r} has no run {run_id!r}.")


def runs(
    dag_id: str, logical_dates: Iterable[datetime] | None, run_ids: Iterable[str] | None
) -> list[RunRecord]:
    """A test run is found by its id, or by its date unless a real run asks."""
    dates, names = tuple(map(plain_utc, logical_dates or ())), tuple(run_ids or ())
    if dates and not names:
        rows = ask(FindStates(dag_id=dag_id, logical_dates=dates, asker=asker()))
        if not (names := tuple(row.run_id for row in rows)):
            return []
    return ask(FindRuns(dag_id=dag_id, run_ids=names or None, logical_dates=dates or None))


def own_run_id() -> str | None:
    with suppress(AirflowException):
        return str(get_current_context()["run_id"])
    return None


def asker() -> int:
    with suppress(AirflowException):
        return int(get_current_context()["dag_run"].id)
    return 0


def _tasks(
    dag_id: str,
    map_index: int | None,
    task_ids: Iterable[str] | None,
    group_id: str | None,
    logical_dates: Iterable[datetime] | None,
    run_ids: Iterable[str] | None,
) -> Iterator[tuple[RunRecord, TaskRecord]]:
    names = tuple(task_ids or ()) or None
    if group_id:
        names = tuple(name for name in _members(dag_id, group_id) if not names or name in names)
    for run in runs(dag_id, logical_dates, run_ids):
        for task in ask(FindTasks(dag_id=dag_id, run_id=run.run_id, task_ids=names)):
            if map_index in (None, task.map_index):
                yield run, task


def _members(dag_id: str, group_id: str) -> list[str]:
    members: list[str] = []
    with suppress(AirflowException):  # a DAG under test need not be stored
        own = get_current_context()["dag"]
        if own.dag_id == dag_id:
            members = [task.task_id for task in own.task_group_dict.get(group_id, ())]
    if not members and (stored := ask(GetDag(dag_id=dag_id))):
        members = [task.task_id for task in stored.spec.tasks if group_id in task.groups]
    if not members:
        raise AirflowRuntimeError(f"DAG {dag_id!r} has no task group {group_id!r}.")
    return members
