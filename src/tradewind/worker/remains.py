"""What became of an attempt whose process did not say."""

from msgspec.structs import replace

from tradewind.model.report import MAX_ERROR_LENGTH, Report
from tradewind.model.states import AttemptKind, Outcome
from tradewind.model.text import storable
from tradewind.processes.sweep import kill_remains
from tradewind.protocol.launch import Result
from tradewind.worker.spool import Spool

NOT_STARTED = Result(Report(Outcome.NOT_STARTED))


def of_lost_attempt(spool: Spool, attempt: int, kind: AttemptKind, why: str) -> Result:
    """For an attempt whose keeper has died. Returns when none of its processes is left."""
    process, mark, result = spool.read(attempt)
    if process is None and spool.is_complete():
        return not_started(why)
    # A task that has succeeded may leave daemons running.
    if process and (process.is_alive_here() or result is None or result.report.has_failed):
        kill_remains(process, mark)
        result = spool.read(attempt).result
    return result or interrupted(kind, why)


def not_started(why: str) -> Result:
    """No user code has run, so the task is offered again and loses no try."""
    return Result(Report(Outcome.NOT_STARTED, storable(why, MAX_ERROR_LENGTH)))


def interrupted(kind: AttemptKind, why: str) -> Result:
    """A callback is simply begun again. A task may have done half of its work."""
    return Result(Report.failure(why)) if kind is AttemptKind.TASK else not_started(why)


def with_failed_callbacks(result: Result, why: str) -> Result:
    return replace(result, report=replace(result.report, callbacks_ran=True, callback_error=why))
