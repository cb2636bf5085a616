"""What the parser writes: DAG files, their problems, and the DAGs that they define.

A DAG keeps its last good version for as long as its file has a problem that could explain its
absence.
"""

import hashlib
from collections.abc import Collection, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec
import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.config import settings
from tradewind.model.code import Footprint, Provenance
from tradewind.model.events import DagChanged
from tradewind.model.records import MAIN_SHARD
from tradewind.model.spec import DagSpec, ImportProblem
from tradewind.model.states import Presence
from tradewind.store import assets, bulk, imports, inbox, restless, versions
from tradewind.store.dags import provenance_in
from tradewind.store.tables import dag, dag_version, file, source
from tradewind.store.upsert import upsert

_DIGITS_OF_A_STAMP = 11  # so that the sum of all stamps still fits in 63 bits

_problems = msgspec.json.Decoder(list[ImportProblem])


class StoredFile(NamedTuple):
    path: str
    digest: str
    parsed_at: datetime
    problems: list[ImportProblem]
    missing_since: datetime | None
    provenance: Provenance | None

    def is_at(self, digest: str, provenance: Provenance | None) -> bool:
        return (self.digest, self.provenance) == (digest, provenance) and not self.missing_since


class Recorded(NamedTuple):
    problems: list[ImportProblem]
    added: list[str]
    changed: list[DagSpec]  # with those added
    removed: list[str]


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def every(connection: Connection) -> list[StoredFile]:
    return _find(connection, sa.true())


def among(connection: Connection, paths: Collection[str]) -> list[StoredFile]:
    return _find(connection, file.c.path.in_(paths))


def broken(connection: Connection) -> list[StoredFile]:
    has_problems = sa.func.length(file.c.problems) > len(b"[]")
    return _find(connection, has_problems & file.c.missing_since.is_(None))


def get(connection: Connection, path: str) -> StoredFile | None:
    return next(iter(_find(connection, file.c.path == path)), None)


def dags_in(connection: Connection, path: str) -> Sequence[str]:
    listed = dag.c.presence != Presence.REMOVED
    return connection.scalars(sa.select(dag.c.dag_id).where(dag.c.fileloc == path, listed)).all()


def record(
    connection: Connection,
    path: str,
    content: bytes,
    specs: Sequence[DagSpec],
    problems: Sequence[ImportProblem],
    now: datetime,
    footprint: Footprint | None = None,
    provenance: Provenance | None = None,
) -> Recorded:
    """Store the outcome of importing a file."""
    done = Recorded(list(problems), [], [], [])
    before = set(dags_in(connection, path))
    digest = digest_of(content)
    for spec in specs:
        if rival := _other_owner(connection, spec.dag_id, path):
            done.problems.append(_defined_twice(spec, rival))
        elif stored := _put_dag(connection, spec, path, digest, now):
            done.changed.append(stored)
    _keep_sources(connection, digest, content if specs else None)

    excused = {problem.dag_id for problem in done.problems}
    absent = before - {spec.dag_id for spec in specs}
    done.added.extend(spec.dag_id for spec in done.changed if spec.dag_id not in before)
    done.removed.extend(name for name in sorted(absent) if not excused & {None, name})
    _set_presence(connection, done.removed, Presence.REMOVED)
    _set_presence(connection, absent - set(done.removed), Presence.PRESENT)

    row: dict[str, object] = {
        "path": path,
        "digest": digest,
        "parsed_at": now,
        "missing_since": None,
        "provenance": provenance and msgspec.json.encode(provenance),
    }
    row["footprint"] = footprint and msgspec.json.encode(footprint)
    upsert(connection, file, [row | {"problems": msgspec.json.encode(done.problems)}])
    inbox.post(connection, MAIN_SHARD, [(DagChanged(spec.dag_id), None) for spec in done.changed])
    return done


def footprint_of(connection: Connection, path: str) -> Footprint:
    stored = connection.scalar(sa.select(file.c.footprint).where(file.c.path == path))
    return msgspec.json.decode(stored, type=Footprint) if stored else Footprint()


def mark_missing(connection: Connection, path: str, now: datetime) -> None:
    connection.execute(file.update().where(file.c.path == path).values(missing_since=now))
    _set_presence(connection, dags_in(connection, path), Presence.MISSING)


def forget(connection: Connection, path: str) -> None:
    """Drop a file and stop listing its DAGs. Their runs and logs stay."""
    connection.execute(file.delete().where(file.c.path == path))
    _set_presence(connection, dags_in(connection, path), Presence.REMOVED)


def _find(connection: Connection, condition: sa.ColumnElement[bool]) -> list[StoredFile]:
    query = sa.select(*file.c[StoredFile._fields]).where(condition).order_by(file.c.path)
    return [
        StoredFile(path, digest, at, _problems.decode(problems), since, provenance_in(its))
        for path, digest, at, problems, since, its in connection.execute(query)
    ]


def _other_owner(connection: Connection, dag_id: str, path: str) -> str | None:
    query = sa.select(dag.c.fileloc).where(
        dag.c.dag_id == dag_id, dag.c.fileloc != path, dag.c.presence == Presence.PRESENT
    )
    owner: str | None = connection.scalar(query)
    return owner if owner and Path(owner).exists() else None


def _defined_twice(spec: DagSpec, owner: str) -> ImportProblem:
    message = (
        f"DAG id {spec.dag_id!r} is already defined in {owner}, which keeps it. "
        "Give one of the two another id."
    )
    return ImportProblem(message, spec.line, dag_id=spec.dag_id)


def _put_dag(
    connection: Connection, spec: DagSpec, path: str, digest: str, now: datetime
) -> DagSpec | None:
    """What was stored, if the scheduler has anything new to learn."""
    encoded = msgspec.json.encode(spec)
    new: dict[str, object] = {
        "fileloc": path,
        "presence": Presence.PRESENT,
        "provenance": spec.provenance and msgspec.json.encode(spec.provenance),
        "spec": encoded,
        "source": digest,
        "restless_parses": None,
    }
    this = dag.c.dag_id == spec.dag_id
    old = connection.execute(sa.select(dag.c.error, *dag.c[tuple(new)]).where(this)).first()
    if old and not old.error and old[1:] == tuple(new.values()):  # one set aside gets another try
        return None
    is_restless = False
    is_same_file = old and (old.source, old.provenance) == (digest, new["provenance"])
    if old and is_same_file and (fields := restless.changed_fields(old.spec, spec)):
        new["restless_parses"] = parses = min((old.restless_parses or 0) + 1, restless.PARSES)
        if is_restless := parses == restless.PARSES:
            spec = restless.with_warning(spec, fields)
            new["spec"] = encoded = msgspec.json.encode(spec)
    versions.advance(connection, spec, now, is_restless=is_restless)
    new["stamp"] = int(digest_of(encoded + digest.encode())[:_DIGITS_OF_A_STAMP], 16)
    if old:
        connection.execute(dag.update().where(this), new)
    else:
        paused = spec.is_paused_upon_creation
        paused = settings.PAUSED_AT_CREATION.get() if paused is None else paused
        by = imports.expected_by(connection, spec.dag_id)
        paused = paused or bool(by)  # or it would repeat the days that have run elsewhere
        first = {"is_paused": paused, "paused_at": now if paused else None, "paused_by": by}
        first_row = {"dag_id": spec.dag_id, "consecutive_failures": 0, "drains": False, **first}
        connection.execute(dag.insert(), new | first_row)
    assets.declare(connection, spec.dag_id, spec.assets)
    return spec


def _keep_sources(connection: Connection, digest: str, content: bytes | None) -> None:
    if content is None or connection.scalar(sa.select(source.c.digest).filter_by(digest=digest)):
        return
    bulk.allow_for(connection, [content])
    connection.execute(source.insert(), {"digest": digest, "content": content})
    of_ended = sa.select(dag_version.c.source).where(dag_version.c.source.is_not(None))
    is_unused = source.c.digest.not_in(sa.select(dag.c.source)), source.c.digest.not_in(of_ended)
    # In a DELETE, or as a union, MariaDB would read all DAGs again for each source.
    if unused := connection.scalars(sa.select(source.c.digest).where(*is_unused)).all():
        connection.execute(source.delete().where(source.c.digest.in_(unused)))


def _set_presence(connection: Connection, dag_ids: Collection[str], presence: Presence) -> None:
    for dag_id in dag_ids:
        differs = dag.update().where(dag.c.dag_id == dag_id, dag.c.presence != presence)
        if connection.execute(differs.values(presence=presence)).rowcount:
            inbox.post(connection, MAIN_SHARD, [(DagChanged(dag_id), None)])
