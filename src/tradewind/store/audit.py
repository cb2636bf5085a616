"""Who ordered what. An entry is written with its order, and never deleted with what it names."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal

import sqlalchemy as sa
from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Connection

from tradewind.store.rows import as_records
from tradewind.store.tables import audit

# These are stored for years, and people filter by them: add to them, and rename none.
Action = Literal[
    "trigger_run", "delete_runs", "set_note", "clear_tasks", "run_task", "answer_prompt",
    "set_xcom", "delete_xcom", "mark_success", "mark_failed", "mark_skipped",
    "pause_dag", "unpause_dag", "import_dag", "delete_dag",
    "create_backfill", "start_backfill", "pause_backfill", "cancel_backfill", "emit_asset_event",
    "withdraw_asset_events", "retry_alerts", "set_pool", "delete_pool", "set_variable",
    "delete_variable", "set_connection", "delete_connection", "rotate_fernet_key", "create_user",
    "delete_user", "set_roles", "reset_password", "create_token", "revoke_token", "clean_database",
    "move_database", "restore_database",
]  # fmt: skip


class Entry(Struct, frozen=True, kw_only=True):
    id: int = 0
    at: datetime
    author: str
    via: str  # `cli`, `ui`, `rest_api`, or the API token that was used
    action: str  # an `Action`, perhaps of a later release
    dag_id: str | None = None
    run_id: str | None = None
    task_id: str | None = None
    details: str = ""
    key: str | None = None
    refusal: str | None = None


def add(connection: Connection, entries: Sequence[Entry]) -> None:
    if entries:
        connection.execute(audit.insert(), [_row(entry) for entry in entries])


def note_refusals(connection: Connection, refusals: Mapping[str, str]) -> None:
    for key, refusal in refusals.items():
        connection.execute(audit.update().filter_by(key=key).values(refusal=refusal))


def listed(connection: Connection, wanted: Mapping[str, str], limit: int | None) -> list[Entry]:
    """Newest first, with these values in their fields."""
    query = sa.select(audit).filter_by(**wanted).order_by(audit.c.id.desc()).limit(limit)
    return as_records(connection.execute(query), Entry)


def _row(entry: Entry) -> dict[str, object]:
    return {name: value for name, value in asdict(entry).items() if name != "id"}
