"""Why a DAG, a run or a task is not running, or ended as it did: the root cause, and its cure.

What holds something back is asked of `core.explain`. This package follows that to its root, and
puts it into words.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from tradewind.model.records import RunRecord
from tradewind.operations.why import dates, definition, runs, schedule, services, tasks
from tradewind.operations.why.case import Case
from tradewind.operations.why.reason import Reason, in_lines
from tradewind.store.database import Database

__all__ = ["Reason", "holding", "in_lines", "of_backfill", "why"]


def why(
    database: Database,
    dag_id: str,
    run: str | None = None,
    task_id: str | None = None,
    map_index: int | None = None,
) -> list[Reason]:
    """`run` is a run's id or a logical date, which need not have a run."""
    if reason := definition.of_unknown_dag(database, dag_id):
        return [reason]
    found = dates.run_meant_by(database, dag_id, run) if run is not None else None
    if isinstance(found, RunRecord) and task_id is not None:
        tasks.check(database, found, task_id, map_index)
    with _case(database, dag_id) as case:
        if found is None:
            reasons = [*definition.of_file(case), *schedule.of_dag(case)]
        elif not isinstance(found, RunRecord):
            reasons = dates.of_date(case, *found)
        elif task_id is None:
            reasons = runs.of_run(case, found)
        else:
            reasons = tasks.of_instances(case, found, task_id, map_index)
        has_ended = isinstance(found, RunRecord) and found.end_date
        return reasons if has_ended else [*services.of_scheduler(case), *reasons]


def of_backfill(database: Database, dag_id: str, number: int) -> list[Reason]:
    with _case(database, dag_id) as case:
        return [*services.of_scheduler(case), *schedule.of_backfill(case, number)]


def holding(database: Database, run: RunRecord, task_id: str, map_index: int) -> tasks.Holding:
    """What a task would wait for, if it were to run now."""
    with _case(database, run.dag_id) as case:
        return tasks.holding(case, run, task_id, map_index)


@contextmanager
def _case(database: Database, dag_id: str) -> Iterator[Case]:
    with database.read() as connection:
        yield Case(database, connection, dag_id)
