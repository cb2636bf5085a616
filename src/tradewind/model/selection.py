"""Which of a run's task instances an order is about."""

from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct

from tradewind.model.records import TaskRecord
from tradewind.model.states import FAILED_STATES, FINISHED_STATES, TaskState


class Only(StrEnum):
    FAILED = "failed"  # also what a failure or a timeout has cut short, or its work would be lost
    RUNNING = "running"
    UNTRIED = "untried"
    UNDONE = "undone"  # failed, untried or unfinished

    def admits(self, task: TaskRecord) -> bool:
        has_failed = task.state in FAILED_STATES or task.cut_short
        match self:
            case Only.FAILED:
                return has_failed
            case Only.RUNNING:
                return task.attempt is not None
            case Only.UNTRIED:
                return task.state is None or task.is_left_out
            case Only.UNDONE:
                return has_failed or task.is_left_out or task.state not in FINISHED_STATES


class Selection(Struct, frozen=True, omit_defaults=True):
    task_ids: tuple[str, ...] | None = None  # None for all
    only: Only | None = None
    map_indexes: dict[str, tuple[int, ...]] = {}  # of the tasks that are meant only in part

    @property
    def is_everything(self) -> bool:
        return self == Selection()

    def among(self, tasks: Iterable[TaskRecord]) -> list[TaskRecord]:
        wanted = None if self.task_ids is None else set(self.task_ids)
        return [
            task
            for task in tasks
            if (wanted is None or task.task_id in wanted)
            and task.map_index in self.map_indexes.get(task.task_id, (task.map_index,))
            and (self.only is None or self.only.admits(task))
            and TaskState.REMOVED not in (task.state, task.stopping_as)
        ]
