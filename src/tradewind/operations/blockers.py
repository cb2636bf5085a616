"""What holds up the work that an SLA alert is about, as `why` finds it now."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from tradewind.alerts.wording import Blocker, Try
from tradewind.model.alerts import Alert
from tradewind.model.records import RunRecord
from tradewind.model.states import TaskState
from tradewind.operations.why import Reason, in_lines, why
from tradewind.store import runs
from tradewind.store.database import Database

_MOST_EXPLAINED_APART = 3  # more tasks than these mostly wait for one thing, which the run shows
_PASSED_OVER = "catchup_off"
_TELLING = (
    *(TaskState.RUNNING, TaskState.DEFERRED, TaskState.UP_FOR_RESCHEDULE),
    *(TaskState.UP_FOR_RETRY, TaskState.FAILED),
)


def of_alert(database: Database, alert: Alert) -> Blocker:
    reasons = _reasons(database, alert)
    # Not their few lines of log: the message quotes one log, as far as the settings allow.
    text = "\n".join(in_lines(reasons, quotes_logs=False))
    roots = [root for reason in reasons for root in reason.roots()]
    root = next((each for each in roots if each.needs_person), roots[0])
    return Blocker(text, root.text.splitlines()[0], _telling_try(database, alert, reasons))


def _reasons(database: Database, alert: Alert) -> list[Reason]:
    assert alert.dag_id
    with database.read() as connection:
        run = runs.named(connection, alert.dag_id, alert.run_id or "")
    if run:
        return _of_run(database, run, alert.task_ids)
    date = alert.logical_date.isoformat() if alert.logical_date else None
    reasons = why(database, alert.dag_id, date)
    if any(reason.cause == _PASSED_OVER for reason in reasons):
        # What kept this date out until the next one came is probably still in the way.
        reasons = [*_of_the_present(why(database, alert.dag_id)), *reasons]
    return [replace(reason, because=_of_the_present(reason.because)) for reason in reasons]


def _of_the_present(reasons: Sequence[Reason]) -> list[Reason]:
    """Advice to backfill other dates has no bearing on this one's deadline."""
    return [reason for reason in reasons if reason.cause != _PASSED_OVER]


def _of_run(database: Database, run: RunRecord, task_ids: Sequence[str]) -> list[Reason]:
    if not 0 < len(task_ids) <= _MOST_EXPLAINED_APART:
        return why(database, run.dag_id, run.run_id)
    reasons: list[Reason] = []
    for task_id in task_ids:
        told = set(map(_gist, _deepest_first(reasons)))
        for reason in why(database, run.dag_id, run.run_id, task_id):
            if _gist(reason) not in told:
                news = [r for r in reason.because if not (r.task_id and _gist(r) in told)]
                reasons.append(replace(reason, because=news))
    return reasons


def _gist(reason: Reason) -> tuple[object, ...]:
    """A task's text may hold its age, which grows between two questions."""
    if reason.task_id:
        return reason.dag_id, reason.run_id, reason.task_id, reason.map_index
    return (reason.text,)


def _telling_try(database: Database, alert: Alert, reasons: Sequence[Reason]) -> Try | None:
    """Never of another DAG, whose logs are not for this one's addresses."""
    with database.read() as connection:
        for each in _deepest_first(reasons):
            if not (each.dag_id and each.dag_id == alert.dag_id and each.run_id and each.task_id):
                continue
            run = runs.named(connection, each.dag_id, each.run_id)
            for task in runs.tasks_of(connection, run.id, [each.task_id]) if run else ():
                is_telling = task.start_date and (task.state in _TELLING or task.cut_short)
                if is_telling and task.map_index == each.map_index:
                    return Try(
                        each.dag_id, each.run_id, task.task_id, task.map_index, task.try_number
                    )
    return None


def _deepest_first(reasons: Sequence[Reason]) -> Iterator[Reason]:
    for reason in reasons:
        yield from _deepest_first(reason.because)
        yield reason
