"""One import: what was asked for, and what it works with."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection

from tradewind.model.schedule import Rules
from tradewind.operations.importing.report import Report
from tradewind.store import leases
from tradewind.store.airflow.history import History
from tradewind.store.airflow.source import Source
from tradewind.store.database import Database


@dataclass(frozen=True)
class Request:
    address: str
    fernet_keys: tuple[str, ...] = ()
    log_template: str | None = None
    is_dry_run: bool = False
    keeps_paused: bool = False
    overwrite: bool = False


@dataclass
class Job:
    request: Request
    source: Source
    history: History
    log_templates: dict[int, str]
    database: Database
    lease: leases.Lease | None  # None in a dry run
    report: Report
    show_progress: Callable[[int, int], None]
    runs_done: int = 0
    runs_in_all: int = 0

    @property
    def rules(self) -> Rules:
        return 3 if self.source.major == 3 else 2

    def advance(self, runs: int) -> None:
        self.runs_done += runs
        self.show_progress(self.runs_done, self.runs_in_all)

    def hold_on(self) -> None:
        """Raises `Deposed` if another import has taken over."""
        with self.write():
            pass

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """With no deadline, as it may have to wait for Airflow's database too."""
        assert self.lease
        with self.database.write_without_deadline() as connection:
            leases.renew(connection, self.lease)
            yield connection
