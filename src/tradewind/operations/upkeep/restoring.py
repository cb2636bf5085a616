"""Putting a backup in the SQLite database's place. All is prepared in a copy, and then swapped."""

import logging
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

from tradewind.config.sources import home
from tradewind.model.errors import Clash, NotFound, TradewindError
from tradewind.model.events import SetPaused
from tradewind.model.records import AttemptRecord
from tradewind.model.states import AttemptKind
from tradewind.operations import audit
from tradewind.operations.upkeep import embedded
from tradewind.protocol.launch import Result
from tradewind.scheduler.orders import Refused
from tradewind.store import dags, imports, rewinding, schema, snapshots, vault
from tradewind.store.database import Database, Unavailable
from tradewind.store.keys import KeyTrouble
from tradewind.worker import remains
from tradewind.worker.spool import Spool

_BY = "tradewind db restore"
_UNKNOWN = "The database was restored from a backup, at which this was running. Its end is unknown."

log = logging.getLogger(__name__)


@dataclass
class Restored:
    kept: Path | None = None  # the folder of what was replaced
    interrupted: int = 0
    paused: list[str] = field(default_factory=list)


@dataclass
class _Since:
    """What the database that is replaced knows, and the backup may not."""

    numbers: dict[str, int] = field(default_factory=dict)
    dag_ids: set[str] = field(default_factory=set)


def restore(backup: Path, confirm: Callable[[str], None], *, pauses: bool) -> Restored:
    if not backup.is_file():
        raise NotFound(f"There is no file {backup}. Name one that `db backup` has written.")
    with closing(embedded.configured("restore")) as database:
        schema.refuse_if_moved(database)
        file, spool = embedded.file_of(database), Spool(home() / "worker")
        _check_owner(file)
        since = _what_came_since(database) if file.exists() else _Since()
    _check_no_task_lives(spool)
    confirm(f"Replace {file} with {backup}?")
    done = Restored()
    with tempfile.TemporaryDirectory(prefix=".restore-", dir=file.parent) as folder:
        snapshots.copy(backup, draft := Path(folder, file.name))
        with closing(embedded.at(draft)) as copy:
            _bring_up_to_date(copy, backup)
            done.interrupted = _rewind(copy, backup, spool, since.numbers)
            done.paused = _pause_all(copy, since.dag_ids) if pauses else []
            _check_key(copy)
        kept = file.with_name(f"replaced-{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}")
        snapshots.replace(file, draft, kept)
    if kept.exists():  # with the results that the old database never got
        done.kept = kept
        shutil.copytree(spool.scope, kept / "spool")
    spool.reset()
    return done


def _what_came_since(database: Database) -> _Since:
    """It may be past reading, and that be the very reason for the restore."""
    since = _Since()
    with suppress(sa.exc.DatabaseError, Unavailable, ValueError), database.read() as connection:
        embedded.check_is_ours(database, connection)
        embedded.check_at_rest(connection)
        since.numbers = rewinding.last_numbers(connection)
        since.dag_ids = rewinding.dag_ids(connection)
    return since


def _check_owner(file: Path) -> None:
    """The new file is private, so one that root has made would shut the services out."""
    if file.exists() and (owner := file.stat().st_uid) != os.geteuid():
        raise TradewindError(
            f"{file} belongs to the user with the id {owner}. Restore it as that user."
        )


def _check_no_task_lives(spool: Spool) -> None:
    """The backup may know nothing of it, and then no worker would ever stop it."""
    for name in (path.name for path in Path(spool.scope).iterdir()):
        if name.isdecimal() and (its := spool.read(int(name)).process) and its.is_alive_here():
            raise Clash(f"A task still runs, as process {its.pid}. Wait for its end, or kill it.")


def _bring_up_to_date(copy: Database, backup: Path) -> None:
    try:
        if not schema.revision_of(copy):
            raise TradewindError(f"The database {copy} is no backup of Tradewind's.")
        snapshots.use_wal(embedded.file_of(copy))
        schema.migrate(copy)
    except TradewindError as error:
        raise TradewindError(str(error).replace(str(copy), str(backup))) from None


def _rewind(copy: Database, backup: Path, spool: Spool, numbers: dict[str, int]) -> int:
    """Gives the number of tasks whose end is unknown."""
    unknown = []

    def result_of(record: AttemptRecord) -> Result:
        # Here the lack of an entry does not mean that it never began: its result was stored.
        if result := spool.read(record.id).result:
            return result
        if record.kind is AttemptKind.TASK:
            unknown.append(record)
        return remains.interrupted(record.kind, _UNKNOWN)

    with copy.write() as connection:
        rewinding.forget_processes(connection)
        rewinding.skip_numbers(connection, numbers)
        rewinding.end_attempts(connection, result_of, datetime.now(UTC))
        audit.note(connection, "restore_database", f"from {backup.absolute()}")
    return len(unknown)


def _pause_all(copy: Database, later_ids: set[str]) -> list[str]:
    """Also those that were paused, which may be draining or have a backfill. Gives the others."""
    with copy.write() as connection:
        records = [each.record for each in dags.listed(connection)[0]]
        imports.expect(connection, later_ids - rewinding.dag_ids(connection), _BY)
    try:
        audit.order(copy, *(SetPaused(r.dag_id, True, r.paused_by or _BY) for r in records))
    except Refused as refusal:  # of a DAG that is set aside. The other orders have been obeyed.
        log.warning("A DAG could not be paused. %s", refusal)
    return [each.dag_id for each in records if not each.is_paused]


def _check_key(copy: Database) -> None:
    try:
        with copy.read() as connection:
            for kind in ("Connection", "Variable"):
                vault.read(connection, kind, vault.names(connection, kind)[:1])
    except KeyTrouble as trouble:
        log.warning("%s", trouble)
