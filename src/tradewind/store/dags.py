"""Reading DAGs."""

from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.model.code import Code, Footprint, Provenance
from tradewind.model.records import DagRecord
from tradewind.model.schedule import Rules
from tradewind.model.spec import DagSpec
from tradewind.model.states import Presence
from tradewind.store.rows import as_record
from tradewind.store.statements import Statement
from tradewind.store.tables import dag, file, source

_decoder = msgspec.json.Decoder(DagSpec)
_PINS = sa.select(dag.c.dag_id, dag.c.pinned_rules).where(dag.c.pinned_rules.is_not(None))
_EVERY_PIN, _ONE_PIN = Statement(_PINS), Statement(_PINS.filter_by(dag_id=sa.bindparam("dag_id")))


class StoredDag(NamedTuple):
    record: DagRecord
    spec: DagSpec
    presence: Presence


def ids(connection: Connection, *, with_removed: bool = False) -> list[str]:
    query = sa.select(dag.c.dag_id)
    if not with_removed:
        query = query.where(dag.c.presence != Presence.REMOVED)
    return sorted(connection.scalars(query))


def get(connection: Connection, dag_id: str) -> StoredDag | None:
    row = connection.execute(sa.select(dag).where(dag.c.dag_id == dag_id)).first()
    return _stored(row) if row else None


def listed(
    connection: Connection, *, with_removed: bool = False
) -> tuple[list[StoredDag], list[str]]:
    """The DAGs, and the ids of any whose rows cannot be read."""
    dags, unreadable = [], []
    query = sa.select(dag)
    if not with_removed:
        query = query.where(dag.c.presence != Presence.REMOVED)
    for row in connection.execute(query):
        try:
            dags.append(_stored(row))
        except (msgspec.DecodeError, ValueError):
            unreadable.append(row.dag_id)
    return sorted(dags, key=lambda stored: stored.record.dag_id), unreadable


def file_of(connection: Connection, dag_id: str) -> str:
    query = sa.select(dag.c.fileloc).where(dag.c.dag_id == dag_id)
    path: str = connection.execute(query).scalar_one()
    return path


def provenance_of(connection: Connection, dag_id: str) -> Provenance | None:
    return provenance_in(connection.scalar(sa.select(dag.c.provenance).filter_by(dag_id=dag_id)))


def pinned_rules(connection: Connection, dag_id: str | None = None) -> dict[str, Rules]:
    rows = _ONE_PIN.rows(connection, dag_id=dag_id) if dag_id else _EVERY_PIN.rows(connection)
    return {row[0]: row[1] for row in rows}


def last_good_source(connection: Connection, dag_id: str) -> bytes:
    query = sa.select(source.c.content).join(dag, dag.c.source == source.c.digest)
    content: bytes = connection.execute(query.where(dag.c.dag_id == dag_id)).scalar_one()
    return content


def code_of(connection: Connection, dag_id: str) -> Code | None:
    """None if its file has gone."""
    columns = file.c.footprint, file.c.provenance, file.c.digest, dag.c.source
    query = sa.select(*columns).where(dag.c.dag_id == dag_id)
    row = connection.execute(query.join_from(dag, file, file.c.path == dag.c.fileloc)).first()
    if not row or not row.footprint:
        return None
    footprint, its = (
        msgspec.json.decode(row.footprint, type=Footprint),
        provenance_in(row.provenance),
    )
    return Code(footprint, row.source, row.digest, its.commit if its else None)


def provenance_in(column: bytes | None) -> Provenance | None:
    return msgspec.json.decode(column, type=Provenance) if column else None


def _stored(row: sa.Row[Any]) -> StoredDag:
    return StoredDag(as_record(row, DagRecord), _decoder.decode(row.spec), Presence(row.presence))
