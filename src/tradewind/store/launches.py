"""What a worker is given with each attempt that it claims."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache, partial
from typing import Any, NamedTuple

import sqlalchemy as sa
from msgspec.structs import replace
from sqlalchemy import Connection

from tradewind.config import settings
from tradewind.model.code import Provenance
from tradewind.model.records import MAIN_SHARD, UNMAPPED, AttemptRecord, RunRecord
from tradewind.model.routing import ExecutorKind
from tradewind.model.slas import NO_RUN
from tradewind.model.states import AttemptKind, CallbackKind, RunType
from tradewind.protocol.launch import Launch
from tradewind.protocol.requests import Item
from tradewind.store import dags, revisions, slas, xcoms
from tradewind.store.rows import from_fields
from tradewind.store.statements import Statement, among
from tradewind.store.tables import attempt, dag, run
from tradewind.telemetry.trace_ids import traceparent


class _Origin(NamedTuple):
    """What the attempts of one run share."""

    run: RunRecord
    is_trial: bool
    fileloc: str
    provenance: Provenance | None

    @classmethod
    def of(cls, row: Sequence[Any]) -> "_Origin":
        *fields, shard, fileloc, provenance = row
        return cls(
            from_fields(fields, RunRecord),
            shard != MAIN_SHARD,
            fileloc or "",  # a test run may be of a DAG that is not stored
            dags.provenance_in(provenance),
        )


def _origins(dialect: str) -> sa.Select[*tuple[Any, ...]]:
    # Subqueries, as a join could be planned to read every DAG.
    of_dag = (
        sa.select(column).where(dag.c.dag_id == run.c.dag_id).scalar_subquery()
        for column in (dag.c.fileloc, dag.c.provenance)
    )
    query = sa.select(*run.c[RunRecord.__struct_fields__], run.c.shard, *of_dag)
    return query.where(among(dialect, run.c.id, "ids"))


_ORIGINS = Statement(_origins)


def of(
    connection: Connection, records: Sequence[AttemptRecord], now: datetime
) -> Iterator[tuple[AttemptRecord, Launch | str]]:
    """Each with its launch, or with why it cannot have one."""
    ids = [*{record.run for record in records}]
    rows = {row[0]: row for row in _ORIGINS.rows(connection, ids=ids)}
    origin_of = cache(lambda run_id: _Origin.of(rows[run_id]))
    code_of = cache(partial(dags.code_of, connection))
    provenance_at = cache(partial(revisions.provenance_of, connection))
    mapped = [record for record in records if record.map_index != UNMAPPED]
    items_in = cache(partial(_items_for, connection, mapped))
    is_traced = settings.TRACES_ON.get()
    for record in records:
        try:
            if record.kind is AttemptKind.CANARY:
                launch = Launch.of_canary(record.id, now)
            elif record.callback in (CallbackKind.SLA_MISS, CallbackKind.DEADLINE):
                its_run = origin_of(record.run).run if record.run in rows else None
                launch = _launch_for_misses(connection, record, its_run, now)
            else:
                launch = _launch(connection, record, origin_of(record.run), now)
                if record.map_index != UNMAPPED and record.kind is AttemptKind.TASK:
                    launch = replace(launch, items=items_in(record.run)[record.map_index])
                if record.executor is not ExecutorKind.LOCAL:
                    launch = replace(launch, is_remote=True, code=code_of(launch.run.dag_id))
                if is_traced and record.kind is AttemptKind.TASK and not launch.is_trial:
                    launch = replace(launch, traceparent=traceparent(launch.run, record.id))
            if commit := launch.run.bundle_version:
                launch = replace(launch, provenance=provenance_at(launch.run.dag_id, commit))
        except (LookupError, ValueError) as error:
            yield record, f"Its run cannot be read: {error}"
        else:
            yield record, launch


def handoff_of(connection: Connection, attempt_id: int) -> bytes | None:
    found: bytes | None = connection.scalar(sa.select(attempt.c.handoff).filter_by(id=attempt_id))
    return found


def _items_for(
    connection: Connection, mapped: Sequence[AttemptRecord], run_id: int
) -> dict[int, dict[str, Item]]:
    return xcoms.small_items(connection, run_id, {r.map_index for r in mapped if r.run == run_id})


def _launch_for_misses(
    connection: Connection, record: AttemptRecord, its_run: RunRecord | None, now: datetime
) -> Launch:
    misses = slas.of_callback(connection, record.id)
    first = misses[0]
    query = sa.select(dag.c.fileloc, dag.c.provenance).filter_by(dag_id=first.dag_id)
    fileloc, provenance = connection.execute(query).first() or ("", None)
    never_made = RunRecord(
        id=NO_RUN,
        dag_id=first.dag_id,
        run_id=first.run_id,
        run_type=RunType.SCHEDULED,
        logical_date=first.logical_date,
        data_interval_start=first.logical_date,
        data_interval_end=first.data_interval_end,
        run_after=first.run_after,
    )
    return Launch(
        attempt=record.id,
        kind=record.kind,
        fileloc=fileloc,
        provenance=dags.provenance_in(provenance),
        run=its_run or never_made,
        task_id=record.task_id,
        start_date=now,
        callback=record.callback,
        of_run=True,
        misses=tuple(misses),
    )


def _launch(
    connection: Connection, record: AttemptRecord, origin: _Origin, now: datetime
) -> Launch:
    handoff = None if record.follows is None else handoff_of(connection, record.follows)
    return Launch(
        attempt=record.id,
        kind=record.kind,
        fileloc=origin.fileloc,
        provenance=origin.provenance,
        run=origin.run,
        task_id=record.task_id,
        map_index=record.map_index,
        try_number=record.try_number,
        max_tries=record.max_tries,
        reschedules=record.reschedules,
        queued_at=record.queued_at,
        start_date=record.try_started_at or now,
        handoff=handoff,
        is_trial=origin.is_trial,
        callback=record.callback,
        of_run=record.of_run,
        cause=record.cause,
    )
