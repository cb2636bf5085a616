"""What a worker is given with each attempt that it claims."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache, partial
from typing import Any

import sqlalchemy as sa
from msgspec.structs import replace
from sqlalchemy import Connection

from tradewind.config import settings
from tradewind.model.records import MAIN_SHARD, AttemptRecord, RunRecord
from tradewind.model.routing import ExecutorKind
from tradewind.model.slas import NO_RUN
from tradewind.model.states import AttemptKind, CallbackKind, RunType
from tradewind.protocol.launch import Launch
from tradewind.store import dags, revisions, slas
from tradewind.store.rows import as_record
from tradewind.store.tables import attempt, dag, run
from tradewind.telemetry.trace_ids import traceparent

_RUNS = (
    sa.select(run, dag.c.fileloc, dag.c.provenance)
    .outerjoin(dag, dag.c.dag_id == run.c.dag_id)
    .where(run.c.id.in_(sa.bindparam("ids", expanding=True, type_=sa.BigInteger)))
)


def of(
    connection: Connection, records: Sequence[AttemptRecord], now: datetime
) -> Iterator[tuple[AttemptRecord, Launch | str]]:
    """Each with its launch, or with why it cannot have one."""
    ids = [*{record.run for record in records}]
    runs = {row.id: row for row in connection.execute(_RUNS, {"ids": ids}).all()}
    code_of = cache(partial(dags.code_of, connection))
    provenance_at = cache(partial(revisions.provenance_of, connection))
    is_traced = settings.TRACES_ON.get()
    for record in records:
        try:
            if record.kind is AttemptKind.CANARY:
                launch = Launch.of_canary(record.id, now)
            elif record.callback in (CallbackKind.SLA_MISS, CallbackKind.DEADLINE):
                launch = _launch_for_misses(connection, record, runs.get(record.run), now)
            else:
                launch = _launch(connection, record, runs[record.run], now)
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


def _launch_for_misses(
    connection: Connection, record: AttemptRecord, its_run: sa.Row[Any] | None, now: datetime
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
        run=as_record(its_run, RunRecord) if its_run else never_made,
        task_id=record.task_id,
        start_date=now,
        callback=record.callback,
        of_run=True,
        misses=tuple(misses),
    )


def _launch(
    connection: Connection, record: AttemptRecord, its_run: sa.Row[Any], now: datetime
) -> Launch:
    handoff = None if record.follows is None else handoff_of(connection, record.follows)
    return Launch(
        attempt=record.id,
        kind=record.kind,
        fileloc=its_run.fileloc or "",  # a test run may be of a DAG that is not stored
        provenance=dags.provenance_in(its_run.provenance),
        run=as_record(its_run, RunRecord),
        task_id=record.task_id,
        map_index=record.map_index,
        try_number=record.try_number,
        max_tries=record.max_tries,
        reschedules=record.reschedules,
        queued_at=record.queued_at,
        start_date=record.try_started_at or now,
        handoff=handoff,
        is_trial=its_run.shard != MAIN_SHARD,
        callback=record.callback,
        of_run=record.of_run,
        cause=record.cause,
    )
