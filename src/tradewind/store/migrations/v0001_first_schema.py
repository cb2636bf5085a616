"""The first schema."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Boolean, Column, Double, Index, Integer, String
from sqlalchemy.dialects import mysql

from tradewind.store.migrations.steps import CreateTable, Step

# Spelt out again, as a migration must not change when `tables` does.
Id = sa.BigInteger().with_variant(Integer, "sqlite")
Moment = sa.DateTime(timezone=True).with_variant(mysql.DATETIME(fsp=6), "mysql")
LargeBinary = sa.LargeBinary().with_variant(mysql.LONGBLOB(), "mysql")
Text = sa.Text().with_variant(mysql.LONGTEXT(), "mysql")
Name, Word, Digest, FilePath = String(250), String(32), String(64), String(750)
AssetName = String(1500)
KEYED = 700  # characters of an asset's name: InnoDB's keys end at 3,072 bytes


def required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def steps() -> Iterator[Step]:
    yield CreateTable(
        "tw_lease",
        Column("epoch", Id, primary_key=True),
        required("name", Name),
        required("holder", LargeBinary),
        required("expires", Double),
        Index("tw_lease_name", "name", unique=True),
        sqlite_autoincrement=True,
    )
    yield CreateTable(
        "tw_inbox",
        Column("id", Id, primary_key=True),
        required("shard", Name),
        Column("run", Id),
        required("format", Integer),
        required("body", LargeBinary),
    )
    yield CreateTable(
        "tw_reply",
        Column("key", Digest, primary_key=True),
        Column("refusal", Text),
        required("at", Moment),
    )
    yield CreateTable(
        "tw_file",
        Column("path", FilePath, primary_key=True),
        required("digest", Digest),
        required("parsed_at", Moment),
        required("problems", LargeBinary),
        Column("missing_since", Moment),
        Column("footprint", LargeBinary),
        Column("provenance", LargeBinary),
    )
    yield CreateTable(
        "tw_source",
        Column("digest", Digest, primary_key=True),
        required("content", LargeBinary),
    )
    yield CreateTable(
        "tw_dag",
        Column("dag_id", Name, primary_key=True),
        required("fileloc", FilePath),
        required("presence", Word),
        Column("provenance", LargeBinary),
        required("spec", LargeBinary),
        required("source", Digest),
        required("stamp", Id),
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
        Column("sla_cursor", Text),
        Column("restless_parses", Integer),
        Index("tw_dag_fileloc", "fileloc"),
        Index("tw_dag_stamp", "stamp"),
    )
    yield CreateTable(
        "tw_dag_version",
        Column("dag_id", Name, primary_key=True),
        Column("number", Integer, primary_key=True),
        required("version", Word),
        Column("spec", LargeBinary),
        Column("source", Digest),
        Column("provenance", LargeBinary),
        required("created_at", Moment),
        Column("ended_at", Moment),
    )
    yield CreateTable(
        "tw_revision",
        Column("dag_id", Name, primary_key=True),
        Column("bundle_version", Digest, primary_key=True),
        required("provenance", LargeBinary),
        required("spec", LargeBinary),
    )
    yield CreateTable(
        "tw_fetch",
        Column("bundle", Name, primary_key=True),
        required("tried_at", Moment),
        Column("bundle_version", Digest),
        Column("fetched_at", Moment),
        Column("trouble", Text),
    )
    yield CreateTable(
        "tw_run",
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
        Column("scope", Text),
        Column("triggered_by", Word),
        Column("triggering_user_name", Text),
        Column("bundle_version", Digest),
        Column("pinned_version", Word),
        Column("log_template", Text),
        Column("import_digest", Digest),
        Column("imported_at", Double),
        required("updated_at", Double),
        Index("tw_run_dag", "dag_id", "id"),
        Index("tw_run_name", "dag_id", "run_id", unique=True),
        Index("tw_run_date", "dag_id", "logical_date", "shard", unique=True),
        Index("tw_run_state", "state"),
        Index("tw_run_end", "dag_id", "state", "end_date"),
        Index("tw_run_start", "start_date"),
        Index("tw_run_logical_date", "logical_date"),
        Index("tw_run_after", "run_after"),
    )
    yield CreateTable(
        "tw_task",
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
        Column("skips", Text),
        Column("label", Text),
        Column("error", Text),
        Column("marked_by", Text),
        required("cut_short", Boolean),
        required("is_forced", Boolean),
        required("updated_at", Double),
        Index("tw_task_state", "state", "run"),
        Index("tw_task_start", "start_date", "run"),
        Index("tw_task_end", "end_date", "run"),
        sqlite_with_rowid=False,
    )
    yield CreateTable(
        "tw_attempt",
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
    yield CreateTable(
        "tw_errand",
        Column("attempt", Id, primary_key=True, autoincrement=False),
        required("shard", Name),
        required("kind", Word),
        Column("stop_at_worker", Name),
    )
    yield CreateTable(
        "tw_handover",
        Column("attempt", Id, primary_key=True, autoincrement=False),
        required("kind", Word),
        required("executor", Word),
        required("queue", Text),
        Column("ticket", Digest),
        Column("token", Digest),
        required("heard", Double),
        Column("patience", Double),
        required("logged", sa.BigInteger),
        required("stopping", Boolean),
    )
    yield CreateTable(
        "tw_xcom",
        Column("run", Id, primary_key=True),
        Column("task_id", Name, primary_key=True),
        Column("key", Name, primary_key=True),
        Column("map_index", Integer, primary_key=True),
        required("value", LargeBinary),
        Column("length", Integer),
        required("at", Double),
    )
    yield CreateTable(
        "tw_item",
        Column("run", Id, primary_key=True),
        Column("position", Integer, primary_key=True),
        Column("task_id", Name, primary_key=True),
        required("value", LargeBinary),
    )
    yield CreateTable(
        "tw_service",
        Column("id", Digest, primary_key=True),
        required("description", LargeBinary),
        required("beat", Double),
    )
    yield CreateTable(
        "tw_canary",
        Column("executor", Word, primary_key=True),
        Column("queue", Name, primary_key=True),
        Column("attempt", Id),
        required("offered", Double),
        Column("passed", Double),
        Column("took", Double),
        Column("stopped_at", Word),
        Column("error", Text),
    )
    yield CreateTable(
        "tw_incident",
        Column("id", Word, primary_key=True),
        required("at", Moment),
        required("service", Word),
        required("host", Name),
        required("pid", Integer),
        required("summary", Text),
        required("stacks", Text),
    )
    yield CreateTable(
        "tw_variable",
        Column("key", Name, primary_key=True),
        required("value", LargeBinary),
        Column("description", Text),
    )
    yield CreateTable(
        "tw_connection",
        Column("key", Name, primary_key=True),
        required("value", LargeBinary),
    )
    yield CreateTable(
        "tw_pool",
        Column("name", Name, primary_key=True),
        required("slots", Integer),
        required("description", Text),
        required("include_deferred", Boolean),
    )
    yield CreateTable(
        "tw_asset",
        Column("id", Id, primary_key=True),
        required("dag_id", Name),
        required("name", AssetName),
        required("uri", AssetName),
        required("asset_group", AssetName),
        required("extra", Text),
        Column("watchers", LargeBinary),
        Index("tw_asset_dag", "dag_id"),
    )
    yield CreateTable(
        "tw_asset_event",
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
        Index("tw_asset_event_name", "name", "at", mysql_length={"name": KEYED}),
        Index("tw_asset_event_uri", "uri", "at", mysql_length={"uri": KEYED}),
        Index("tw_asset_event_alias", "alias", "at", mysql_length={"alias": KEYED}),
    )
    yield CreateTable(
        "tw_delivery",
        Column("event", Id, primary_key=True),
        Column("dag_id", Name, primary_key=True),
        Column("run", Id),
        Index("tw_delivery_run", "dag_id", "run"),
    )
    yield CreateTable(
        "tw_state",
        Column("run", Id, primary_key=True),
        Column("owner", Name, primary_key=True),
        Column("map_index", Integer, primary_key=True),
        Column("key", Name, primary_key=True),
        required("value", LargeBinary),
        Column("expires", Moment),
        Index("tw_state_expiry", "expires"),
    )
    yield CreateTable(
        "tw_prompt",
        Column("run", Id, primary_key=True),
        Column("task_id", Name, primary_key=True),
        Column("map_index", Integer, primary_key=True),
        required("prompt", LargeBinary),
        required("asked_at", Moment),
        Column("response", LargeBinary),
    )
    yield CreateTable(
        "tw_backfill",
        Column("id", Id, primary_key=True),
        required("dag_id", Name),
        required("state", Word),
        required("from_date", Moment),
        required("to_date", Moment),
        required("size", Integer),
        required("taken", Integer),
        required("max_active_runs", Integer),
        required("reprocess", Word),
        Column("scope", Text),
        required("marks_success", Boolean),
        Column("conf", LargeBinary),
        required("created_by", Text),
        required("created_at", Moment),
        Column("ended_at", Moment),
        Index("tw_backfill_dag", "dag_id", "ended_at"),
        sqlite_autoincrement=True,
    )
    yield CreateTable(
        "tw_backfill_date",
        Column("backfill", Id, primary_key=True),
        Column("position", Integer, primary_key=True),
        required("logical_date", Moment),
        required("data_interval_end", Moment),
        required("run_after", Moment),
        Column("run", Id),
        Column("passed_over", Text),
    )
    yield CreateTable(
        "tw_audit",
        Column("id", Id, primary_key=True),
        required("at", Moment),
        required("author", Text),
        required("via", Word),
        required("action", Word),
        Column("dag_id", Name),
        Column("run_id", Name),
        Column("task_id", Name),
        required("details", Text),
        Column("key", Digest),
        Column("refusal", Text),
        Index("tw_audit_dag", "dag_id", "id"),
        Index("tw_audit_key", "key"),
    )
    yield CreateTable(
        "tw_alert",
        Column("id", Id, primary_key=True),
        required("at", Moment),
        required("kind", Word),
        Column("dag_id", Name),
        Column("run_id", Name),
        required("body", LargeBinary),
        required("channel", Word),
        required("stream", Digest),
        Column("message", Word),
        required("state", Word),
        required("tries", Integer),
        Column("started", Double),
        Column("due", Double),
        Column("ended_at", Moment),
        Column("error", Text),
        Index("tw_alert_due", "due"),
        Index("tw_alert_run", "dag_id", "run_id"),
        Index("tw_alert_stream", "stream", "started"),
        Index("tw_alert_message", "message"),
        Index("tw_alert_end", "ended_at"),
        sqlite_autoincrement=True,
    )
    yield CreateTable(
        "tw_sla",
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
    yield CreateTable(
        "tw_sla_watch",
        Column("dag_id", Name, primary_key=True),
        Column("run_id", Name, primary_key=True),
        required("body", LargeBinary),
    )
    yield CreateTable(
        "tw_dag_task",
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
    yield CreateTable(
        "tw_note",
        Column("run", Id, primary_key=True),
        Column("task_id", Name, primary_key=True),
        Column("map_index", Integer, primary_key=True),
        required("text", Text),
    )
    yield CreateTable(
        "tw_bulletin",
        Column("id", Id, primary_key=True),
        required("at", Double),
        required("body", LargeBinary),
        sqlite_autoincrement=True,
    )
    yield CreateTable(
        "tw_user",
        Column("name", Name, primary_key=True),
        Column("password", Text),
        Column("subject", Digest),
        Column("roles", Text),
        required("full_name", Text),
        required("email", Text),
        required("created_at", Moment),
    )
    yield CreateTable(
        "tw_token",
        Column("digest", Digest, primary_key=True),
        required("id", Word),
        required("owner", Name),
        Column("label", Text),
        required("issued_at", Moment),
        required("expires_at", Moment),
        Index("tw_token_owner", "owner"),
        Index("tw_token_expiry", "expires_at"),
    )
    yield CreateTable(
        "tw_imported",
        Column("kind", Word, primary_key=True),
        Column("name", Name, primary_key=True),
        required("digest", Digest),
    )
    yield CreateTable(
        "tw_strike",
        Column("key", Digest, primary_key=True),
        required("count", Integer),
        required("at", Double),
        Index("tw_strike_age", "at"),
    )
    yield CreateTable(
        "tw_remnant",
        Column("id", Id, primary_key=True, autoincrement=False),
    )
    yield CreateTable(
        "tw_horizon",
        Column("dag_id", Name, primary_key=True),
        required("logical_date", Moment),
    )
