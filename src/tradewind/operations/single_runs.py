"""Running one task of a run on demand: whether it may, and following it."""

import logging
import time
from collections.abc import Iterator
from typing import NamedTuple

from tradewind.model.errors import TradewindError
from tradewind.model.records import RunRecord, TaskRecord
from tradewind.model.states import FINISHED_STATES, TaskState
from tradewind.operations import runs, why
from tradewind.store.database import Database

_POLL_INTERVAL = 0.1
_PATIENCE = 3.0  # before it says what the task waits for

log = logging.getLogger(__name__)


class Waived(NamedTuple):
    success: bool
    upstreams: bool
    past: bool


def run_of(database: Database, dag_id: str, id_or_date: str) -> RunRecord:
    try:
        return runs.find(database, dag_id, id_or_date)
    except runs.NoSuchRun as error:
        cure = f"For a date with no run: tradewind dags backfill {dag_id} -s DATE -t TASK -i"
        raise TradewindError(f"{error} {cure}") from None


def check(database: Database, run: RunRecord, task: TaskRecord, waived: Waived) -> None:
    name = f"Task {task.task_id!r}"
    if task.state is TaskState.SUCCESS and not waived.success:
        raise TradewindError(f"{name} has succeeded. To run it again, add --force.")
    holding = why.holding(database, run, task.task_id, task.map_index)
    if holding.upstreams and not waived.upstreams:
        raise TradewindError(
            f"{name} is held back by its upstreams. {holding.upstreams} To run it regardless, "
            "add --ignore-dependencies."
        )
    if holding.past and not waived.past:
        raise TradewindError(
            f"{name} depends on the past, and {holding.past} To run it regardless, add "
            "--ignore-depends-on-past."
        )


def follow(database: Database, run: RunRecord, before: TaskRecord) -> Iterator[bytes]:
    """The log of the try that comes after `before`, until that has ended."""
    tell_at: float | None = time.monotonic() + _PATIENCE
    while True:
        task = runs.find_task(database, run, before.task_id, before.map_index)
        has_begun = task.try_number > before.try_number and task.start_date
        if has_begun or task.state in FINISHED_STATES:
            break
        if tell_at and time.monotonic() > tell_at:
            reasons = why.why(database, run.dag_id, run.run_id, task.task_id, task.map_index)
            log.warning("Still waiting.\n%s", "\n".join(why.in_lines(reasons)))
            tell_at = None
        time.sleep(_POLL_INTERVAL)
    if task.try_number > before.try_number:
        yield from runs.follow_log(database, run, task, before.try_number + 1)
