"""The schema as it is today. `migrations` must arrive at the same, and a test holds it to that.

What only MariaDB and MySQL need (longer types, a collation, prefixes for keys) is said only in
`migrations`, so that no command pays for importing their dialect.
"""

import time
from datetime import UTC, datetime
from typing import Any

import msgspec
import sqlalchemy as sa
from sqlalchemy import Boolean, Column, Double, Index, Integer, LargeBinary, String, Table, Text

from tradewind.model.assets import MAX_ASSET_NAME_BYTES
from tradewind.model.records import SlaCursor
from tradewind.model.spec import MAX_ID_LENGTH

LONGEST_PATH = 750


class Moment(sa.TypeDecorator[datetime]):
    """An aware time. Only PostgreSQL has zones, so everything is stored in UTC."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class Names(sa.TypeDecorator[tuple[str, ...]]):
    impl = Text
    cache_ok = True

    @staticmethod
    def as_text(names: tuple[str, ...] | None) -> str | None:
        return msgspec.json.encode(names).decode() if names else None

    def process_bind_param(self, value: tuple[str, ...] | None, dialect: sa.Dialect) -> str | None:
        return self.as_text(value)

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> tuple[str, ...]:
        return msgspec.json.decode(value, type=tuple[str, ...]) if value else ()


class Cursor(sa.TypeDecorator[SlaCursor]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: SlaCursor | None, dialect: sa.Dialect) -> str | None:
        return msgspec.json.encode(value).decode() if value else None

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> SlaCursor | None:
        return msgspec.json.decode(value, type=SlaCursor) if value else None


Id = sa.BigInteger().with_variant(Integer, "sqlite")  # SQLite numbers rows only under INTEGER
Name = String(MAX_ID_LENGTH)
Word = String(32)
Digest = String(64)
FilePath = String(LONGEST_PATH)
AssetName = String(MAX_ASSET_NAME_BYTES)

metadata = sa.MetaData()


def required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def last_written(name: str) -> Column[float]:
    """In seconds since 1970, which cost far less than a `Moment` to write and to read past."""
    return Column(name, Double, nullable=False, default=time.time, onupdate=time.time)


lease = Table(
    "tw_lease",
    metadata,
    Column("epoch", Id, primary_key=True),
    required("name", Name),
    required("holder", LargeBinary),
    required("expires", Double),  # seconds since 1970, by the database's clock
    Index("tw_lease_name", "name", unique=True),
    sqlite_autoincrement=True,
)

inbox = Table(
    "tw_inbox",
    metadata,
    Column("id", Id, primary_key=True),
    required("shard", Name),
    Column("run", Id),  # the one to set aside if the message cannot be obeyed
    required("format", Integer),
    required("body", LargeBinary),
)

reply = Table(
    "tw_reply",
    metadata,
    Column("key", Digest, primary_key=True),
    Column("refusal", Text),
    required("at", Moment),
)

file = Table(
    "tw_file",
    metadata,
    Column("path", FilePath, primary_key=True),
    required("digest", Digest),
    required("parsed_at", Moment),
    required("problems", LargeBinary),
    Column("missing_since", Moment),
    Column("footprint", LargeBinary),
    Column("provenance", LargeBinary),
)

source = Table(
    "tw_source",
    metadata,
    Column("digest", Digest, primary_key=True),
    required("content", LargeBinary),
)

dag = Table(
    "tw_dag",
    metadata,
    Column("dag_id", Name, primary_key=True),
    # Written by the parser:
    required("fileloc", FilePath),
    required("presence", Word),
    Column("provenance", LargeBinary),
    required("spec", LargeBinary),
    required("source", Digest),
    required("stamp", Id),  # changes when `spec` or `source` does
    Column("restless_parses", Integer),  # in a row, each with another spec from the same file
    # Written by the leader:
    required("is_paused", Boolean),
    Column("paused_by", Text),
    Column("paused_at", Moment),
    required("drains", Boolean),
    Column("pinned_rules", Integer),
    Column("last_interval_start", Moment),
    Column("last_interval_end", Moment),
    Column("next_logical_date", Moment),
    Column("next_run_after", Moment),
    required("consecutive_failures", Integer),
    Column("error", Text),
    Column("sla_cursor", Cursor),
    Index("tw_dag_fileloc", "fileloc"),
    Index("tw_dag_stamp", "stamp"),
)

# The `spec`, `source` and `provenance` in force are in `dag`, and come here when the version ends.
dag_version = Table(
    "tw_dag_version",
    metadata,
    Column("dag_id", Name, primary_key=True),
    Column("number", Integer, primary_key=True),
    required("version", Word),
    Column("spec", LargeBinary),
    Column("source", Digest),
    Column("provenance", LargeBinary),
    required("created_at", Moment),
    Column("ended_at", Moment),
)

# A DAG as it was at a commit that a run is pinned to. Written by the leader.
revision = Table(
    "tw_revision",
    metadata,
    Column("dag_id", Name, primary_key=True),
    Column("bundle_version", Digest, primary_key=True),
    required("provenance", LargeBinary),
    required("spec", LargeBinary),
)

# The last fetch of each Git bundle.
fetch = Table(
    "tw_fetch",
    metadata,
    Column("bundle", Name, primary_key=True),
    required("tried_at", Moment),
    Column("bundle_version", Digest),
    Column("fetched_at", Moment),
    Column("trouble", Text),
)

run = Table(
    "tw_run",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    required("shard", Name),
    required("dag_id", Name),
    required("run_id", Name),
    required("run_type", Word),
    required("state", Word),
    Column("logical_date", Moment),
    Column("data_interval_start", Moment),
    Column("data_interval_end", Moment),
    required("run_after", Moment),
    required("conf", LargeBinary),
    Column("queued_at", Moment),
    Column("start_date", Moment),
    Column("end_date", Moment),
    Column("reason", Text),
    Column("error", Text),
    Column("backfill", Id),
    Column("scope", Names),
    Column("triggered_by", Word),
    Column("triggering_user_name", Text),
    Column("bundle_version", Digest),
    Column("pinned_version", Word),
    Column("log_template", Text),
    Column("import_digest", Digest),  # of what Airflow had of it
    Column("imported_at", Double),
    last_written("updated_at"),
    Index("tw_run_dag", "dag_id", "id"),
    Index("tw_run_name", "dag_id", "run_id", unique=True),
    Index("tw_run_date", "dag_id", "logical_date", "shard", unique=True),
    Index("tw_run_state", "state"),
    Index("tw_run_end", "dag_id", "state", "end_date"),
    Index("tw_run_start", "start_date"),
    Index("tw_run_logical_date", "logical_date"),
    Index("tw_run_after", "run_after"),
)

task = Table(
    "tw_task",
    metadata,
    Column("run", Id, primary_key=True),
    Column("task_id", Name, primary_key=True),
    Column("map_index", Integer, primary_key=True),
    Column("state", Word),
    required("try_number", Integer),
    required("tries_before_clear", Integer),
    Column("attempt", Id),
    Column("resumes", Id),
    Column("stopping_as", Word),
    required("reschedules", Integer),
    Column("wake_at", Moment),
    Column("ready_at", Moment),
    Column("start_date", Moment),
    Column("end_date", Moment),
    Column("map_length", Integer),
    Column("skips", Names),
    Column("label", Text),
    Column("error", Text),
    Column("marked_by", Text),
    required("cut_short", Boolean),
    required("is_forced", Boolean),
    last_written("updated_at"),
    # For listings alone. Every task that runs pays for each of these.
    Index("tw_task_state", "state", "run"),
    Index("tw_task_start", "start_date", "run"),
    Index("tw_task_end", "end_date", "run"),
    sqlite_with_rowid=False,  # so that a run's rows lie together, in their key's own tree
)

attempt = Table(
    "tw_attempt",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    required("kind", Word),
    required("state", Word),
    required("run", Id),
    required("task_id", Name),
    required("map_index", Integer),
    required("try_number", Integer),
    required("max_tries", Integer),
    required("reschedules", Integer),
    Column("follows", Id),
    Column("try_started_at", Moment),
    required("version", Word),
    required("executor", Word),
    required("queue", Text),
    Column("callback", Word),
    required("of_run", Boolean),
    Column("cause", Text),
    required("queued_at", Moment),
    Column("started_at", Moment),
    Column("ended_at", Moment),
    Column("outcome", Word),
    Column("error", Text),
    Column("worker", Name),
    Column("handoff", LargeBinary),
    Column("account", LargeBinary),
    Index("tw_attempt_task", "run", "task_id", "map_index"),
    Index("tw_attempt_state", "state"),
)

# Attempts that a worker has yet to claim, or to stop. Workers look here many times a second, so it
# is kept apart from the history in `attempt`.
errand = Table(
    "tw_errand",
    metadata,
    Column("attempt", Id, primary_key=True, autoincrement=False),
    required("shard", Name),
    required("kind", Word),
    Column("stop_at_worker", Name),
)

# In place of an errand, for an attempt that runs where there is no database. See `handovers`.
handover = Table(
    "tw_handover",
    metadata,
    Column("attempt", Id, primary_key=True, autoincrement=False),
    required("kind", Word),
    required("executor", Word),
    required("queue", Text),
    Column("ticket", Digest),
    Column("token", Digest),
    required("heard", Double),  # by the database's clock
    Column("patience", Double),
    required("logged", sa.BigInteger),
    required("stopping", Boolean),
)

xcom = Table(
    "tw_xcom",
    metadata,
    Column("run", Id, primary_key=True),
    Column("task_id", Name, primary_key=True),
    Column("key", Name, primary_key=True),
    Column("map_index", Integer, primary_key=True),
    required("value", LargeBinary),
    Column("length", Integer),  # set while `tw_item` holds the items of this very value
    last_written("at"),
)

# A result that a task is mapped over, once more, so that each instance can read its own item alone.
item = Table(
    "tw_item",
    metadata,
    Column("run", Id, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("task_id", Name, primary_key=True),
    required("value", LargeBinary),
)

variable = Table(
    "tw_variable",
    metadata,
    Column("key", Name, primary_key=True),
    required("value", LargeBinary),
    Column("description", Text),
)

connection = Table(
    "tw_connection",
    metadata,
    Column("key", Name, primary_key=True),
    required("value", LargeBinary),  # all of its fields, as JSON in a Fernet token
)

pool = Table(
    "tw_pool",
    metadata,
    Column("name", Name, primary_key=True),
    required("slots", Integer),
    required("description", Text),
    required("include_deferred", Boolean),
)

# What each DAG's file says of the assets that it names.
asset = Table(
    "tw_asset",
    metadata,
    Column("id", Id, primary_key=True),  # clusters of MariaDB and MySQL want a key on every table
    required("dag_id", Name),
    required("name", AssetName),
    required("uri", AssetName),
    required("asset_group", AssetName),
    required("extra", Text),
    Column("watchers", LargeBinary),
    Index("tw_asset_dag", "dag_id"),
)

asset_event = Table(
    "tw_asset_event",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    required("shard", Name),
    required("at", Moment),
    required("name", AssetName),
    required("uri", AssetName),
    required("asset_group", AssetName),
    required("asset_extra", Text),
    Column("alias", AssetName),
    required("extra", Text),
    Column("dag_id", Name),
    Column("run_id", Name),
    Column("task_id", Name),
    required("map_index", Integer),
    Column("data_interval_start", Moment),
    Column("data_interval_end", Moment),
    Index("tw_asset_event_name", "name", "at"),
    Index("tw_asset_event_uri", "uri", "at"),
    Index("tw_asset_event_alias", "alias", "at"),
)

delivery = Table(
    "tw_delivery",
    metadata,
    Column("event", Id, primary_key=True),
    Column("dag_id", Name, primary_key=True),
    Column("run", Id),  # which has taken the event
    Index("tw_delivery_run", "dag_id", "run"),
)

state = Table(
    "tw_state",
    metadata,
    Column("run", Id, primary_key=True),
    Column("owner", Name, primary_key=True),
    Column("map_index", Integer, primary_key=True),
    Column("key", Name, primary_key=True),
    required("value", LargeBinary),
    Column("expires", Moment),
    Index("tw_state_expiry", "expires"),
)

prompt = Table(
    "tw_prompt",
    metadata,
    Column("run", Id, primary_key=True),
    Column("task_id", Name, primary_key=True),
    Column("map_index", Integer, primary_key=True),
    required("prompt", LargeBinary),
    required("asked_at", Moment),
    Column("response", LargeBinary),
)

# Every process that a watchdog keeps. A restart takes over its predecessor's row.
service = Table(
    "tw_service",
    metadata,
    Column("id", Digest, primary_key=True),
    required("description", LargeBinary),
    required("beat", Double),  # by the database's clock
)

canary = Table(
    "tw_canary",
    metadata,
    Column("executor", Word, primary_key=True),
    Column("queue", Name, primary_key=True),
    Column("attempt", Id),  # the one that is on its way
    required("offered", Double),  # by the database's clock
    Column("passed", Double),
    Column("took", Double),
    Column("stopped_at", Word),  # where the last one did, unless it passed
    Column("error", Text),
)

incident = Table(
    "tw_incident",
    metadata,
    Column("id", Word, primary_key=True),
    required("at", Moment),
    required("service", Word),
    required("host", Name),
    required("pid", Integer),
    required("summary", Text),
    required("stacks", Text),
)

backfill = Table(
    "tw_backfill",
    metadata,
    Column("id", Id, primary_key=True),
    required("dag_id", Name),
    required("state", Word),
    required("from_date", Moment),
    required("to_date", Moment),
    required("size", Integer),
    required("taken", Integer),
    required("max_active_runs", Integer),
    required("reprocess", Word),
    Column("scope", Names),
    required("marks_success", Boolean),
    Column("conf", LargeBinary),
    required("created_by", Text),
    required("created_at", Moment),
    Column("ended_at", Moment),
    Index("tw_backfill_dag", "dag_id", "ended_at"),
    sqlite_autoincrement=True,
)

backfill_date = Table(
    "tw_backfill_date",
    metadata,
    Column("backfill", Id, primary_key=True),
    Column("position", Integer, primary_key=True),
    required("logical_date", Moment),
    required("data_interval_end", Moment),
    required("run_after", Moment),
    Column("run", Id),
    Column("passed_over", Text),
)

audit = Table(
    "tw_audit",
    metadata,
    Column("id", Id, primary_key=True),
    required("at", Moment),
    required("author", Text),
    required("via", Word),
    required("action", Word),
    Column("dag_id", Name),
    Column("run_id", Name),
    Column("task_id", Name),  # if it is about just one
    required("details", Text),
    Column("key", Digest),  # of the command, whose refusal may follow
    Column("refusal", Text),
    Index("tw_audit_dag", "dag_id", "id"),
    Index("tw_audit_key", "key"),
)

# One row for each channel that an alert goes out on.
alert = Table(
    "tw_alert",
    metadata,
    Column("id", Id, primary_key=True),
    required("at", Moment),
    required("kind", Word),
    Column("dag_id", Name),
    Column("run_id", Name),
    required("body", LargeBinary),
    required("channel", Word),
    required("stream", Digest),  # what it may share a message with
    Column("message", Word),  # the id of the one that carries it, from the first try on
    required("state", Word),
    required("tries", Integer),
    Column("started", Double),  # by the database's clock
    Column("due", Double),  # the next try, or the end of a courier's lease; None after the last
    Column("ended_at", Moment),
    Column("error", Text),
    Index("tw_alert_due", "due"),
    Index("tw_alert_run", "dag_id", "run_id"),
    Index("tw_alert_stream", "stream", "started"),
    Index("tw_alert_message", "message"),
    Index("tw_alert_end", "ended_at"),
    sqlite_autoincrement=True,
)

# Misses and warnings. By the name of their run, which may not exist.
sla = Table(
    "tw_sla",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    required("dag_id", Name),
    required("run_id", Name),
    required("subject", Name),
    required("is_warning", Boolean),
    required("deadline", Moment),
    required("at", Moment),
    required("cause", Text),
    Column("logical_date", Moment),
    Column("data_interval_end", Moment),
    required("run_after", Moment),
    Column("attempt", Id),
    Index("tw_sla_run", "dag_id", "run_id"),
    Index("tw_sla_attempt", "attempt"),
)

sla_watch = Table(
    "tw_sla_watch",
    metadata,
    Column("dag_id", Name, primary_key=True),
    Column("run_id", Name, primary_key=True),
    required("body", LargeBinary),
)

# What is filtered by, of every task that a DAG has ever had, as it last was.
dag_task = Table(
    "tw_dag_task",
    metadata,
    Column("dag_id", Name, primary_key=True),
    Column("task_id", Name, primary_key=True),
    required("display_name", Text),
    required("operator", Text),
    required("pool", Text),
    required("pool_slots", Id),
    required("queue", Text),
    Column("executor", Text),
    required("priority", Id),
    required("retries", Id),
)

# What people have written about a task instance or, with "" for the task, about a run.
note = Table(
    "tw_note",
    metadata,
    Column("run", Id, primary_key=True),
    Column("task_id", Name, primary_key=True),
    Column("map_index", Integer, primary_key=True),
    required("text", Text),
)

# The last minutes' changes of state. Only the leader adds any, so the ids commit in order.
bulletin = Table(
    "tw_bulletin",
    metadata,
    Column("id", Id, primary_key=True),
    required("at", Double),
    required("body", LargeBinary),
    sqlite_autoincrement=True,
)

user = Table(
    "tw_user",
    metadata,
    Column("name", Name, primary_key=True),
    Column("password", Text),  # its argon2 hash
    Column("subject", Digest),  # who the identity provider says this is, in place of a password
    Column("roles", Names),
    required("full_name", Text),
    required("email", Text),
    required("created_at", Moment),
)

token = Table(
    "tw_token",
    metadata,
    Column("digest", Digest, primary_key=True),
    required("id", Word),
    required("owner", Name),
    Column("label", Text),  # None for what a sign-in gives
    required("issued_at", Moment),
    required("expires_at", Moment),
    Index("tw_token_owner", "owner"),
    Index("tw_token_expiry", "expires_at"),
)

# What the last import left of each DAG, Variable, Connection and pool.
imported = Table(
    "tw_imported",
    metadata,
    Column("kind", Word, primary_key=True),
    Column("name", Name, primary_key=True),
    required("digest", Digest),
)

# Wrong passwords, by a digest of the name and of where they came from.
strike = Table(
    "tw_strike",
    metadata,
    Column("key", Digest, primary_key=True),
    required("count", Integer),
    required("at", Double),  # of the last, by the database's clock
    Index("tw_strike_age", "at"),
)

# Runs that have been cleaned away, and whose rows in other tables are yet to follow.
remnant = Table(
    "tw_remnant",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
)

# The latest date whose run has been cleaned away. Up to it, a date with no run may have had one.
horizon = Table(
    "tw_horizon",
    metadata,
    Column("dag_id", Name, primary_key=True),
    required("logical_date", Moment),
)
