"""All that a leader needs of the outside: the time, its lease, and transactions on its shard.

Leading goes through these two classes alone, so the simulator can put its own in their place.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import assert_never

from sqlalchemy import Connection

from tradewind.config import settings
from tradewind.core.changes import Changes
from tradewind.core.questions import (
    Answer,
    BackfillFound,
    ClashFound,
    DagLoaded,
    DateFound,
    FindBackfill,
    FindClash,
    FindDate,
    FindImported,
    FindPast,
    FindStanding,
    FindToRepair,
    FoundToRepair,
    ImportedFound,
    LoadRun,
    Question,
    Revoke,
    RunLoaded,
    Withdraw,
    Withdrawn,
)
from tradewind.core.world import Settings
from tradewind.model.events import AttemptEnded, Message
from tradewind.model.records import MAIN_SHARD, Pool
from tradewind.model.report import Report
from tradewind.model.routing import Routing
from tradewind.model.states import AttemptKind, AttemptState, Outcome
from tradewind.scheduler.shards import Shard, lease_of
from tradewind.store import (
    assets,
    attempts,
    backfills,
    inbox,
    leading,
    leases,
    runs,
    slas,
    statements,
)
from tradewind.store.database import Database

NO_SUCH_RUN = "does not exist, or is one of `dags test`"
STILL_STOPPING = "was set aside, and its tasks are still being stopped"


class Transaction:
    def __init__(self, connection: Connection, shard: Shard) -> None:
        self.connection = connection
        self._shard, self._name = shard, shard.name

    def renew(self, lease: leases.Lease) -> None:
        """Raises `Deposed` if the lease has passed on."""
        leases.renew(self.connection, lease)

    def letters(self, most: int) -> list[inbox.Letter]:
        return inbox.read(self.connection, self._name, most)

    def delete(self, letters: Sequence[inbox.Letter]) -> None:
        inbox.delete(self.connection, letters)

    def post(self, messages: Iterable[tuple[Message, int | None]]) -> None:
        inbox.post(self.connection, self._name, messages)

    def runs_with_news(self) -> set[int]:
        return inbox.runs_with_news(self.connection)

    def has_reply(self, key: str) -> bool:
        return inbox.find_reply(self.connection, key) is not None

    def pools(self) -> list[Pool]:
        return self._shard.pools(self.connection)

    def dag_ids(self) -> list[str]:
        return self._shard.dag_ids(self.connection)

    def dag(self, dag_id: str) -> DagLoaded:
        return self._shard.dag(self.connection, dag_id)

    def unfinished_runs(self) -> dict[int, str]:
        """Each with its DAG, oldest first."""
        found = runs.unfinished(self.connection)
        return {run.id: run.dag_id for run in found if run.shard == self._name}

    def load(self, run: int) -> RunLoaded:
        return runs.load(self.connection, run)

    def unended_attempts(self) -> set[int]:
        return attempts.unended(self.connection)

    def answer(self, question: Question, now: datetime) -> Answer | None:
        match question:
            case LoadRun(run):
                return self.load(run)
            case FindClash(order):
                return ClashFound(order, runs.clash(self.connection, self._name, order.run))
            case FindToRepair(repair):
                found = self._to_repair(repair.dag_id, run_id=repair.run_id)
                return FoundToRepair(repair, found or NO_SUCH_RUN)
            case FindBackfill(change):
                return BackfillFound(change, backfills.get(self.connection, change.backfill))
            case FindDate(dag_id, backfill, position):
                date = backfills.date_at(self.connection, backfill, position)
                found = self._to_repair(dag_id, logical_date=date.logical_date)
                return DateFound(dag_id, date, found)
            case FindPast():
                return runs.past(self.connection, self._name, question)
            case FindStanding():
                return slas.standing(self.connection, question)
            case Withdraw(withdrawal):
                assets.withdraw(self.connection, withdrawal)
                return Withdrawn(withdrawal, assets.heard(self.connection, withdrawal.dag_id))
            case FindImported(takeover):
                ids = [r.id for r in runs.under_way(self.connection, self._name, takeover.dag_id)]
                return ImportedFound(takeover, ids, assets.heard(self.connection, takeover.dag_id))
            case Revoke(attempt):
                has_won = attempts.revoke(self.connection, self._name, attempt, now)
                return AttemptEnded(attempt, now, Report(Outcome.NOT_STARTED)) if has_won else None
            case _:
                assert_never(question)

    def write(self, changes: Changes) -> None:
        leading.write(self.connection, self._name, changes)

    def flush(self) -> None:
        """What has been written is refused here, if at all, and not by a later call."""
        statements.flush(self.connection)

    def set_run_aside(self, run: int, why: str, now: datetime) -> None:
        leading.set_run_aside(self.connection, self._name, run, why, now)

    def set_dag_aside(self, dag_id: str, why: str) -> None:
        leading.set_dag_aside(self.connection, dag_id, why)

    def _to_repair(self, dag_id: str, **which: object) -> RunLoaded | str | None:
        run = runs.id_in(self.connection, self._name, dag_id, **which)
        if not run or not runs.hold(self.connection, run):
            return None
        try:
            loaded = self.load(run)
        except ValueError as error:
            return f"cannot be read: {error}"
        if loaded.record.reason != leading.SET_ASIDE:
            return loaded
        # No task waits for the end of these, so each would get a second live attempt.
        kinds = AttemptKind.TASK, AttemptKind.TRIGGER
        made = (each for kind in kinds for each in attempts.of_run(self.connection, run, kind))
        return STILL_STOPPING if any(a.state is AttemptState.RUNNING for a in made) else loaded


class Storage:
    def __init__(self, database: Database, shard: Shard) -> None:
        self._database, self._shard = database, shard

    def now(self) -> datetime:
        return datetime.now(UTC)

    def limits(self) -> Settings:
        routing = settings.routing() if self._shard.name == MAIN_SHARD else Routing()
        return Settings(settings.PARALLELISM.get(), settings.MAX_TASK_RETRY_DELAY.get(), routing)

    def acquire(self, replacing: leases.Lease | None) -> leases.Lease | None:
        return leases.acquire(self._database, lease_of(self._shard.name), replacing)

    def release(self, lease: leases.Lease) -> None:
        leases.release(self._database, lease)

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """After `Unavailable`, it may have been committed or not."""
        with self._database.step() as connection:
            yield Transaction(connection, self._shard)
