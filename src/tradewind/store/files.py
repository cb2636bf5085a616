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
from tradewind.store.statements import Statement
from tradewind.store.tables import dag, dag_version, file, source
from tradewind.store.upsert import overwriting

_DIGITS_OF_A_STAMP = 11  # so that the sum of all stamps still fits in 63 bits

_problems = msgspec.json.Decoder(list[ImportProblem])


class _Parsed(NamedTuple):
    """What a parse decides of a DAG's row."""

    fileloc: str
    presence: str
    provenance: bytes | None
    spec: bytes
    source: str
    restless_parses: int | None = None


_FIRST = "dag_id", "stamp", "consecutive_failures", "drains", "is_paused", "paused_at", "paused_by"
_DAGS_IN = Statement(
    sa.select(dag.c.dag_id).where(
        dag.c.fileloc == sa.bindparam("path"), dag.c.presence != Presence.REMOVED
    )
)
_DAG = Statement(
    sa.select(dag.c.error, *dag.c[_Parsed._fields]).filter_by(dag_id=sa.bindparam("dag_id"))
)
_ADD_DAG = Statement(dag.insert().values({n: sa.bindparam(n) for n in _FIRST + _Parsed._fields}))
_SOURCE = Statement(sa.select(source.c.digest).filter_by(digest=sa.bindparam("digest")))
_ADD_SOURCE = Statement(source.insert())
_PUT_FILE = Statement(lambda dialect: overwriting(dialect, file))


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
    return [dag_id for (dag_id,) in _DAGS_IN.rows(connection, path=path)]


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
        row = next(iter(_DAG.rows(connection, dag_id=spec.dag_id)), None)
        old, is_set_aside = (_Parsed(*row[1:]), bool(row[0])) if row else (None, False)
        if old and _is_anothers(old, path):
            done.problems.append(_defined_twice(spec, old.fileloc))
            continue
        its = msgspec.json.encode(spec.provenance) if spec.provenance else None
        new = _Parsed(path, Presence.PRESENT, its, msgspec.json.encode(spec), digest)
        if new != old or is_set_aside:  # which gets another try
            done.changed.append(_put_dag(connection, spec, old, new, now))
    # A sweep reads every DAG, and a thousand new files would make a thousand sweeps.
    if specs and _add_source(connection, digest, content) and (before or done.problems):
        _sweep_sources(connection)

    excused = {problem.dag_id for problem in done.problems}
    absent = before - {spec.dag_id for spec in specs}
    done.added.extend(spec.dag_id for spec in done.changed if spec.dag_id not in before)
    done.removed.extend(name for name in sorted(absent) if not excused & {None, name})
    _set_presence(connection, done.removed, Presence.REMOVED)
    _set_presence(connection, absent - set(done.removed), Presence.PRESENT)

    entry = {
        "path": path,
        "digest": digest,
        "parsed_at": now,
        "missing_since": None,
        "provenance": provenance and msgspec.json.encode(provenance),
        "footprint": footprint and msgspec.json.encode(footprint),
        "problems": msgspec.json.encode(done.problems),
    }
    bulk.allow_for(connection, entry.values())
    _PUT_FILE.send(connection, entry)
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


def _is_anothers(stored: _Parsed, path: str) -> bool:
    owner = stored.fileloc
    return owner != path and stored.presence == Presence.PRESENT and Path(owner).exists()


def _defined_twice(spec: DagSpec, owner: str) -> ImportProblem:
    message = (
        f"DAG id {spec.dag_id!r} is already defined in {owner}, which keeps it. "
        "Give one of the two another id."
    )
    return ImportProblem(message, spec.line, dag_id=spec.dag_id)


def _put_dag(
    connection: Connection, spec: DagSpec, old: _Parsed | None, new: _Parsed, now: datetime
) -> DagSpec:
    """Gives what was stored."""
    is_restless = False
    is_same_file = old and (old.source, old.provenance) == (new.source, new.provenance)
    if old and is_same_file and (fields := restless.changed_fields(old.spec, spec)):
        parses = min((old.restless_parses or 0) + 1, restless.PARSES)
        new = new._replace(restless_parses=parses)
        if is_restless := parses == restless.PARSES:
            spec = restless.with_warning(spec, fields)
            new = new._replace(spec=msgspec.json.encode(spec))
    versions.advance(connection, spec, now, is_restless=is_restless)
    stamp = int(digest_of(new.spec + new.source.encode())[:_DIGITS_OF_A_STAMP], 16)
    row = new._asdict() | {"stamp": stamp}
    if old:
        connection.execute(dag.update().filter_by(dag_id=spec.dag_id), row)
    else:
        paused = spec.is_paused_upon_creation
        paused = settings.PAUSED_AT_CREATION.get() if paused is None else paused
        by = imports.expected_by(connection, spec.dag_id)
        paused = paused or bool(by)  # or it would repeat the days that have run elsewhere
        first = {"is_paused": paused, "paused_at": now if paused else None, "paused_by": by}
        first_row = {"dag_id": spec.dag_id, "consecutive_failures": 0, "drains": False, **first}
        _ADD_DAG.send(connection, row | first_row)
    assets.declare(connection, spec.dag_id, spec.assets)
    return spec


def _add_source(connection: Connection, digest: str, content: bytes) -> bool:
    """Whether it is new."""
    if _SOURCE.rows(connection, digest=digest):
        return False
    bulk.allow_for(connection, [content])
    _ADD_SOURCE.send(connection, {"digest": digest, "content": content})
    return True


def _sweep_sources(connection: Connection) -> None:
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
