"""Short ways to write DAGs and times."""

from datetime import UTC, datetime, timedelta
from typing import Any

from tradewind.model.backfills import BackfillDate, BackfillRecord, BackfillState
from tradewind.model.events import MarkTasks
from tradewind.model.selection import Selection
from tradewind.model.spec import DagSpec, FixedLength, MapLength, OutputLength, TaskSpec
from tradewind.model.states import TaskState


def task(task_id: str, after: str = "", **options: Any) -> TaskSpec:
    """`after` names its upstreams, with spaces between them."""
    return TaskSpec(task_id=task_id, upstream=tuple(after.split()), **options)


def mapped(task_id: str, over: int | str | MapLength, after: str = "", **options: Any) -> TaskSpec:
    """Mapped over a list of so many items, or over the result of a task, which is then upstream."""
    if isinstance(over, str):
        after, over = f"{over} {after}", OutputLength(over)
    length = FixedLength(over) if isinstance(over, int) else over
    return task(task_id, after, map_length=length, **options)


def grouped(task_id: str, over: int | str, after: str = "", **options: Any) -> TaskSpec:
    """A member of the DAG's one mapped group."""
    length = FixedLength(over) if isinstance(over, int) else OutputLength(over)
    return task(task_id, after, map_length=length, mapped_group="group", **options)


def chain(*task_ids: str, **options: Any) -> list[TaskSpec]:
    pairs = zip(task_ids, ("", *task_ids), strict=False)
    return [task(task_id, after, **options) for task_id, after in pairs]


def dag(*tasks: TaskSpec, dag_id: str = "etl", **options: Any) -> DagSpec:
    return DagSpec(dag_id=dag_id, tasks=tasks, **options)


def instance(task_id, map_index):
    return Selection((task_id,), map_indexes={task_id: (map_index,)})


def marking(run, task_id, map_index, state):
    return MarkTasks(run.dag_id, run.run_id, instance(task_id, map_index), TaskState(state), "ada")


def backfill(dag_id, dates, now, max_active_runs=1, **options):
    """As it is stored, before the order that starts it."""
    record = BackfillRecord(
        dag_id=dag_id,
        state=BackfillState.PAUSED,
        from_date=min(dates),
        to_date=max(dates),
        size=len(dates),
        max_active_runs=max_active_runs,
        created_by="ada",
        created_at=now,
        **options,
    )
    return record, [
        BackfillDate(position=n, logical_date=date, data_interval_end=date, run_after=date)
        for n, date in enumerate(dates)
    ]


def april(day: int, hour: int = 0, minute: int = 0) -> datetime:
    return datetime(2020, 4, day, hour, minute, tzinfo=UTC)


def minutes(count: float) -> timedelta:
    return timedelta(minutes=count)
