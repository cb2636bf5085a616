"""The deadlines that were missed or warned of, and how each callback went."""

from pathlib import Path
from typing import NamedTuple

from tradewind.logs import paths
from tradewind.model.records import AttemptRecord
from tradewind.model.slas import SlaRecord
from tradewind.operations import dags
from tradewind.store import slas
from tradewind.store.database import Database

_MOST_ROWS = 2**63 - 1


class Entry(NamedTuple):
    record: SlaRecord
    callback: AttemptRecord | None

    @property
    def log(self) -> Path | None:
        record = self.record
        return paths.of_run_callback(record.dag_id, record.run_id) if self.callback else None


def listed(database: Database, dag_id: str | None = None, most: int | None = None) -> list[Entry]:
    """Newest first."""
    if dag_id is not None:
        dags.check_known(database, dag_id)
    most = most and min(most, _MOST_ROWS)
    found = database.listing(lambda connection: slas.listed(connection, dag_id, most))
    return [Entry(*each) for each in found]
