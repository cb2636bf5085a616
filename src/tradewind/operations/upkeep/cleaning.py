"""Deleting old history and its logs, for `db clean` and for the retention settings."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from tradewind.config import settings
from tradewind.logs import former, paths
from tradewind.logs.removal import Shredder
from tradewind.model.errors import Clash, NotFound, TradewindError, did_you_mean
from tradewind.model.records import RunRecord
from tradewind.operations import callers
from tradewind.store import audit, dags, leases, runs, schema
from tradewind.store.database import Database
from tradewind.store.retention import definitions, logbooks, old_runs
from tradewind.store.retention.batches import LEASE, Batches
from tradewind.store.retention.logbooks import Dags

__all__ = ["Dags", "Occupied", "Outcome", "Request", "by_settings", "check", "clean"]

_LONGEST_RETENTION = 365_000  # days: more would lead back past the year 1

log = logging.getLogger(__name__)


class Occupied(Clash):
    pass


@dataclass(frozen=True)
class Request:
    history_before: datetime | None
    audit_before: datetime | None
    dags: Dags = field(default_factory=Dags)
    is_dry_run: bool = False
    by: tuple[str, str] = field(default_factory=lambda: (callers.name(), callers.via()))

    def __str__(self) -> str:
        kinds = {"history": self.history_before, "the audit log": self.audit_before}
        what = [f"{k} from before {v.isoformat(timespec='seconds')}" for k, v in kinds.items() if v]
        whose = {"of": self.dags.only, "but not of": self.dags.except_for}
        limits = [f"{word} {', '.join(sorted(ids))}" for word, ids in whose.items() if ids]
        return ", ".join([" and ".join(what), *limits])


@dataclass
class Outcome:
    deleted: Counter[str] = field(default_factory=Counter)
    failures: int = 0  # each has been warned of


def by_settings() -> Request | None:
    days = settings.RETENTION_DAYS.get(), settings.AUDIT_RETENTION_DAYS.get()
    now = datetime.now(UTC)
    history, entries = (now - timedelta(min(n, _LONGEST_RETENTION)) if n else None for n in days)
    return Request(history, entries, by=("retention", "settings")) if any(days) else None


def check(database: Database, request: Request) -> None:
    for moment in filter(None, (request.history_before, request.audit_before)):
        if moment > datetime.now(UTC):
            raise TradewindError(f"{moment.isoformat()} is in the future. Give a time in the past.")
    if named := request.dags.only | request.dags.except_for:
        with database.read() as connection:
            known = old_runs.dag_ids(connection)
        for name in sorted(named.difference(known)):
            raise NotFound(f"There is no DAG {name!r}.{did_you_mean(name, known)}")


def clean(
    database: Database, request: Request, rest: Callable[[float], None] = time.sleep
) -> Outcome:
    """`rest` is called often, with the seconds to wait. It may raise, to end the cleaning."""
    schema.revision_of(database)  # refuses a later release's, which may need more spared
    author, via = request.by
    entry = audit.Entry(
        at=datetime.now(UTC), author=author, via=via, action="clean_database", details=str(request)
    )
    outcome = Outcome()
    with _alone(database, request) as lease:
        batches = Batches(database, lease, entry, rest)
        if before := request.history_before:
            shredder = Shredder(before.timestamp(), batches.tick, is_dry_run=request.is_dry_run)
            _clean_history(batches, shredder, request.dags, before, outcome)
            outcome.deleted.update({"log files": shredder.files, "bytes of logs": shredder.bytes})
            outcome.failures += shredder.failures
        if before := request.audit_before:
            count = logbooks.delete_audit_entries(batches, request.dags, before)
            outcome.deleted["audit entries"] = count
    return outcome


@contextmanager
def _alone(database: Database, request: Request) -> Iterator[leases.Lease | None]:
    if request.is_dry_run:
        yield None
        return
    if not (lease := leases.acquire(database, LEASE)):
        raise Occupied("Another cleaning is under way. Wait for its end.")
    try:
        yield lease
    finally:
        leases.release(database, lease)


def _clean_history(
    batches: Batches, shredder: Shredder, whose: Dags, before: datetime, outcome: Outcome
) -> None:
    if not batches.is_dry_run:
        old_runs.clear_remnants(batches)  # of a cleaning that was cut off
    with batches.read() as connection:
        dag_ids = old_runs.dag_ids(connection)
    deleted = outcome.deleted
    deleted["runs"] = 0
    for dag_id in filter(whose.include, dag_ids):
        try:
            _clean_dag(batches, shredder, dag_id, before, deleted)
        except ValueError as error:
            log.warning("DAG %s is not cleaned, as a row of it cannot be read: %s", dag_id, error)
            outcome.failures += 1
    deleted["asset events"] = logbooks.delete_asset_events(batches, whose, before)
    deleted["SLA misses and warnings"] = logbooks.delete_sla_records(batches, whose, before)
    deleted["backfills"] = logbooks.delete_backfills(batches, whose, before)


def _clean_dag(
    batches: Batches, shredder: Shredder, dag_id: str, before: datetime, deleted: Counter[str]
) -> None:
    with batches.read() as connection:
        stored = dags.get(connection, dag_id)
    _delete_stray_logs(batches, shredder, dag_id)
    for records in old_runs.delete(batches, dag_id, stored, before):
        deleted["runs"] += len(records)
        for record in records:
            shredder.delete_run(paths.of_run(dag_id, record.run_id))
            if record.log_template:
                _delete_former_logs(batches, shredder, record)
    if stored:
        deleted["DAG versions"] += definitions.delete_versions(batches, stored.spec, before)
        deleted["DAGs at former commits"] += definitions.delete_revisions(batches, stored.spec)
        deleted["former tasks"] += definitions.delete_former_tasks(batches, stored.spec)


def _delete_former_logs(batches: Batches, shredder: Shredder, run: RunRecord) -> None:
    with batches.read() as connection:
        tasks = runs.tasks_of(connection, run.id)
    for task in tasks:
        for number in range(1, task.try_number + 1):
            ours = paths.Subject(run.dag_id, run.run_id, task.task_id, task.map_index, number)
            if theirs := former.subject_of(run, ours):
                shredder.delete(theirs.path)


def _delete_stray_logs(batches: Batches, shredder: Shredder, dag_id: str) -> None:
    """Those whose run a person has deleted, or the cleaner of another machine."""
    if not (folders := shredder.run_folders(paths.of_dag(dag_id))):
        return
    with batches.read() as connection:
        since = definitions.first_seen(connection, dag_id)
        kept = {paths.name_of_run(name) for name in runs.names(connection, dag_id)}
    if since:
        for name in folders - kept:
            shredder.delete_run(paths.of_dag(dag_id) / name, since.timestamp())
