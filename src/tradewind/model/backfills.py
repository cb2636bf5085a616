"""Backfills: running a DAG for a range of past dates. Field names are column names."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct


class BackfillState(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    CANCELLED = "cancelled"
    COMPLETED = "completed"


class Reprocess(StrEnum):
    """What to do with a date whose run has ended."""

    NONE = "none"
    FAILED_TASKS = "failed-tasks"
    FAILED = "failed"  # the whole run, if it has failed
    COMPLETED = "completed"


class BackfillRecord(Struct, kw_only=True):
    id: int = 0
    dag_id: str
    state: BackfillState = BackfillState.RUNNING
    from_date: datetime  # the earliest and the latest of its logical dates
    to_date: datetime
    size: int
    taken: int = 0  # how many of its dates it has come to
    max_active_runs: int
    reprocess: Reprocess = Reprocess.NONE
    scope: tuple[str, ...] = ()  # the tasks to run, if not all
    marks_success: bool = False
    conf: bytes | None = None
    created_by: str
    created_at: datetime
    ended_at: datetime | None = None


class BackfillDate(Struct, kw_only=True):
    backfill: int = 0
    position: int
    logical_date: datetime
    data_interval_end: datetime
    run_after: datetime
    # One of these is set when its turn has come:
    run: int | None = None
    passed_over: str | None = None  # why
