"""`airflow.utils.state.State`, and the enumerations that only Airflow has a use for."""

from enum import Enum, StrEnum
from typing import ClassVar

from tradewind.model.states import FAILED_STATES, FINISHED_STATES, RunState, TaskState


class _States(frozenset[TaskState | None]):
    def __call__(self) -> list[TaskState | None]:
        """In Airflow 1.10 these sets were methods."""
        return list(self)


class State:
    """The states of tasks and runs together."""

    NONE = None
    SCHEDULED = TaskState.SCHEDULED
    QUEUED = TaskState.QUEUED
    RUNNING = TaskState.RUNNING
    UP_FOR_RETRY = TaskState.UP_FOR_RETRY
    UP_FOR_RESCHEDULE = TaskState.UP_FOR_RESCHEDULE
    DEFERRED = TaskState.DEFERRED
    RESTARTING = TaskState.RESTARTING
    SUCCESS = TaskState.SUCCESS
    FAILED = TaskState.FAILED
    UPSTREAM_FAILED = TaskState.UPSTREAM_FAILED
    SKIPPED = TaskState.SKIPPED
    REMOVED = TaskState.REMOVED
    SHUTDOWN = "shutdown"  # which no task ever has

    task_states = (None, *TaskState)
    dag_states = tuple(RunState)
    finished = _States(FINISHED_STATES)
    unfinished = _States(frozenset(task_states) - FINISHED_STATES)
    failed_states = FAILED_STATES
    success_states = frozenset({SUCCESS, SKIPPED})
    finished_dr_states = frozenset({RunState.SUCCESS, RunState.FAILED})
    unfinished_dr_states = frozenset({RunState.QUEUED, RunState.RUNNING})

    state_color: ClassVar[dict[str | None, str]] = {
        NONE: "lightblue",
        SCHEDULED: "tan",
        QUEUED: "gray",
        RUNNING: "lime",
        UP_FOR_RETRY: "gold",
        UP_FOR_RESCHEDULE: "turquoise",
        DEFERRED: "mediumpurple",
        RESTARTING: "violet",
        SUCCESS: "green",
        FAILED: "red",
        UPSTREAM_FAILED: "orange",
        SKIPPED: "hotpink",
        REMOVED: "lightgrey",
    }

    @classmethod
    def color(cls, state: str | None) -> str:
        return cls.state_color.get(state, "white")

    @classmethod
    def color_fg(cls, state: str | None) -> str:
        return "white" if state in (cls.SUCCESS, cls.FAILED) else "black"


JobState = StrEnum("JobState", ["RUNNING", "SUCCESS", "RESTARTING", "FAILED"])
TerminalTIState = StrEnum(
    "TerminalTIState", ["SUCCESS", "FAILED", "SKIPPED", "UPSTREAM_FAILED", "REMOVED"]
)


class DagRunTriggeredByType(Enum):
    CLI = "cli"
    OPERATOR = "operator"
    REST_API = "rest_api"
    UI = "ui"
    TEST = "test"
    TIMETABLE = "timetable"
    ASSET = "asset"
    BACKFILL = "backfill"
