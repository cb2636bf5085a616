"""Giving orders in a person's name, and the log of them."""

from datetime import UTC, datetime
from typing import assert_never

from sqlalchemy import Connection

from tradewind.model import events
from tradewind.model.backfills import BackfillState
from tradewind.model.selection import Selection
from tradewind.model.states import TaskState
from tradewind.model.text import storable
from tradewind.operations import callers
from tradewind.scheduler import orders
from tradewind.store import audit
from tradewind.store.audit import Action, Entry
from tradewind.store.database import Database

_LONGEST_DETAILS = 10_000
_OF_MARK: dict[TaskState, Action] = {
    TaskState.SUCCESS: "mark_success",
    TaskState.FAILED: "mark_failed",
    TaskState.SKIPPED: "mark_skipped",
}
_OF_BACKFILL: dict[BackfillState, Action] = {
    BackfillState.RUNNING: "start_backfill",
    BackfillState.PAUSED: "pause_backfill",
    BackfillState.CANCELLED: "cancel_backfill",
}


def order(database: Database, *commands: events.AnyCommand) -> None:
    """Returns once they are obeyed. Each is in the log from the moment it is stored."""
    orders.send(database, *commands, entry_for=_entry_for)


def note(connection: Connection, action: Action, details: str, *about: str) -> None:
    """For a change that is not the scheduler's to make, in the transaction that makes it.

    `about` is a DAG's id, then a run's, then a task's.
    """
    audit.add(connection, [_entry(action, details, *about)])


def listed(database: Database, limit: int | None, **wanted: str | None) -> list[Entry]:
    given = {name: storable(value) for name, value in wanted.items() if value is not None}
    return database.listing(lambda connection: audit.listed(connection, given, limit))


def _entry(
    action: Action,
    details: str,
    dag_id: str | None = None,
    run_id: str | None = None,
    task_id: str | None = None,
    key: str | None = None,
) -> Entry:
    return Entry(
        at=datetime.now(UTC),
        author=callers.name(),
        via=callers.via(),
        action=action,
        dag_id=dag_id,
        run_id=run_id,
        task_id=task_id,
        details=storable(details, _LONGEST_DETAILS),
        key=key,
    )


def _entry_for(command: events.AnyCommand) -> Entry:
    about = command.run if isinstance(command, events.CreateRun) else command
    names = getattr(about, "dag_id", None), getattr(about, "run_id", None)
    return _entry(*_described(command), *names, _only_task_of(command), command.key)


def _only_task_of(command: events.AnyCommand) -> str | None:
    match command:
        case events.ForceTask(task_id=task_id):
            return task_id
        case events.ClearRun(tasks=tasks) | events.MarkTasks(tasks=tasks):
            return tasks.task_ids[0] if tasks.task_ids and len(tasks.task_ids) == 1 else None
        case _:
            return None


def _described(command: events.AnyCommand) -> tuple[Action, str]:
    match command:
        case events.CreateRun(run):  # not its conf, which may hold a secret
            return "trigger_run", f"for {run.logical_date.isoformat()}" if run.logical_date else ""
        case events.ClearRun(tasks=tasks):
            return "clear_tasks", _named(tasks)
        case events.MarkTasks(tasks=tasks, state=state):
            return _OF_MARK[state], _named(tasks)
        case events.ForceTask(task_id=task_id, map_index=index):
            return "run_task", task_id if index < 0 else f"{task_id}[{index}]"
        case events.FailRun():
            return "mark_failed", "the run"
        case events.DeleteRuns(runs=runs):
            return "delete_runs", f"{len(runs)} of them"
        case events.ResetDag():
            return "delete_dag", ""
        case events.SetBackfill(backfill=number, state=its_state):
            return _OF_BACKFILL[its_state], f"backfill {number}"
        case events.AddAssetEvent(emission):
            return "emit_asset_event", emission.asset.name
        case events.WithdrawAssetEvents(uri=uri):
            return "withdraw_asset_events", uri
        case events.SetPaused(paused=True, drains=drains):
            return "pause_dag", "letting the runs under way finish" if drains else ""
        case events.SetPaused(passes_over=last):
            return "unpause_dag", f"passing over all up to {last.start.isoformat()}" if last else ""
        case events.TakeOver(passes_over=last, paused=paused):
            pause = {True: "paused", False: "unpaused", None: "its pause unchanged"}[paused]
            return "import_dag", f"{pause}, after {last.start.isoformat()}" if last else pause
        case events.SetPool(pool):
            return "set_pool", f"{pool.name}, with {pool.slots} slots"
        case events.DeletePool(name):
            return "delete_pool", name
        case _:
            assert_never(command)


def _named(tasks: Selection) -> str:
    names = (
        f"{name}{list(tasks.map_indexes.get(name, ())) or ''}" for name in tasks.task_ids or ()
    )
    which = "all tasks" if tasks.task_ids is None else ", ".join(names)
    return f"{which}, if {tasks.only}" if tasks.only else which
