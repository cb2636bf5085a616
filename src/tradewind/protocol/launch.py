"""What a task process is given, and what it gives back."""

from datetime import datetime

from msgspec import Struct

from tradewind.model.code import Code, Provenance
from tradewind.model.records import UNMAPPED, RunRecord
from tradewind.model.report import Account, Report
from tradewind.model.slas import SlaRecord
from tradewind.model.states import AttemptKind, CallbackKind, RunType
from tradewind.protocol.requests import Item


class Launch(Struct, frozen=True, kw_only=True):
    attempt: int
    kind: AttemptKind = AttemptKind.TASK
    fileloc: str
    provenance: Provenance | None = None  # with the run's commit, or else the DAG's latest
    run: RunRecord
    # For a run's callback, the task whose context it gets; empty if the run has none.
    task_id: str
    map_index: int = UNMAPPED
    # Those at `map_index`, by the task that returned them. It asks for any that is not here.
    items: dict[str, Item] = {}
    try_number: int = 1
    max_tries: int = 0  # a failure is retried while try_number <= max_tries
    reschedules: int = 0
    queued_at: datetime | None = None
    start_date: datetime  # of this try, which may span reschedules and deferrals
    handoff: bytes | None = None  # from the attempt that this one continues
    is_trial: bool = False  # under `dags test`
    test_mode: bool = False  # under `tasks test`
    use_pdb: bool = False
    is_remote: bool = False  # on a Celery worker or in a pod
    code: Code | None = None  # if it is remote
    traceparent: str | None = None  # the span that it runs in, if traces are on

    # With kind CALLBACK:
    callback: CallbackKind | None = None
    of_run: bool = False  # the DAG's callback, not a task's
    cause: str | None = None  # the run's `reason`, or the task's error
    misses: tuple[SlaRecord, ...] = ()  # that it is called for. Their run may not exist.

    @classmethod
    def of_canary(cls, attempt: int, now: datetime) -> "Launch":
        kind = AttemptKind.CANARY
        run = RunRecord(dag_id="tradewind", run_id=kind, run_type=RunType.MANUAL, run_after=now)
        return cls(attempt=attempt, kind=kind, fileloc="", run=run, task_id=kind, start_date=now)


class Result(Struct, frozen=True):
    """Stored in one transaction. Only the report goes on to the scheduler."""

    report: Report
    xcoms: dict[str, bytes] = {}  # the returned value, and its parts under `multiple_outputs`
    handoff: bytes | None = None  # with DEFERRED and TRIGGERED; only `sdk` reads it
    items: tuple[bytes, ...] = ()  # of the returned value, if another task is mapped over it
    account: Account | None = None
