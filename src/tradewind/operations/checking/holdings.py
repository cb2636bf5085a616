"""What DAG files count on finding in the database, be that Airflow's, Tradewind's or none."""

from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa

from tradewind.config import settings
from tradewind.model.errors import TradewindError
from tradewind.model.schedule import Rules
from tradewind.model.spec import DEFAULT_POOL
from tradewind.operations.importing import resources
from tradewind.operations.importing.report import Report
from tradewind.store import dags, pools, urls, vault
from tradewind.store.airflow import installation
from tradewind.store.airflow.history import History
from tradewind.store.airflow.source import Source
from tradewind.store.database import Database
from tradewind.store.variables import Variable


@dataclass
class Holdings:
    origin: str | None = None
    pools: set[str] = field(default_factory=lambda: {DEFAULT_POOL})
    connection_ids: set[str] = field(default_factory=set)
    has_values: bool = False  # False also if they could not be decrypted
    variables: dict[str, Variable] = field(default_factory=dict)
    connections: dict[str, bytes] = field(default_factory=dict)
    pinned_rules: dict[str, Rules] = field(default_factory=dict)
    # For each DAG that has run, the date at which its schedule goes on.
    resumes_at: dict[str, datetime] = field(default_factory=dict)


def read(address: str | None, notices: list[str]) -> Holdings:
    """Without an `address`, the configured database is read, if there is one."""
    if address:
        return _of_airflow(Source(address.strip()), notices)
    address = settings.DATABASE_URL.get()
    try:
        url = urls.parse(address, settings.DATABASE_URL)
        if url.get_backend_name() == "sqlite" and not Path(str(url.database)).exists():
            return Holdings()
        with suppress(TradewindError):  # it is not Airflow's
            return _of_airflow(Source(address), notices)
        with closing(Database(address)) as database:
            return _of_tradewind(database)
    except TradewindError as error:
        notices.append(str(error))
    except sa.exc.DBAPIError:
        notices.append(f"{urls.shown(url)} is not read: its tables are not of this release.")
    return Holdings()


def _of_airflow(source: Source, notices: list[str]) -> Holdings:
    """As they would be after `tradewind import`."""
    with closing(source):
        held = Holdings(str(source))
        held.pools |= {row["pool"] for row in installation.pools(source)}
        held.connection_ids = {row["conn_id"] for row in installation.connections(source)}
        history = History(source)
        for dag in installation.dags(source):
            held.pinned_rules[dag.dag_id] = 3 if source.major == 3 else 2
            date = dag.next.start if dag.next else _last_date(source, history, dag.dag_id)
            if dag.runs and date:
                held.resumes_at[dag.dag_id] = date
        try:
            values = resources.read(source, (), Report(str(source), source.major, is_dry_run=True))
        except TradewindError:
            notices.append(
                f"The secrets in {source} cannot be decrypted, so DAG files get none of its "
                f"Variables and Connections. Set {settings.FERNET_KEY} to Airflow's."
            )
            return held
    held.variables, held.connections, held.has_values = values.variables, values.connections, True
    return held


def _last_date(source: Source, history: History, dag_id: str) -> datetime | None:
    """Airflow notes no next run before 2.2, nor always after."""
    with source.read() as connection:
        run = history.last_automatic_run(connection, dag_id)
    return run.logical_date if run else None


def _of_tradewind(database: Database) -> Holdings:
    with database.read() as connection:
        connections = vault.every_connection(connection)
        stored, _ = dags.listed(connection)
        return Holdings(
            origin=str(database),
            pools={pool.name for pool in pools.every(connection)},
            connection_ids=set(connections),
            has_values=True,
            variables={each.key: each for each in vault.every_variable(connection)},
            connections=connections,
            pinned_rules=dags.pinned_rules(connection),
            resumes_at={
                dag.spec.dag_id: last.end for dag in stored if (last := dag.record.last_interval)
            },
        )
