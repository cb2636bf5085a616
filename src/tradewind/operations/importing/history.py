"""Copying a DAG's runs, some at a time. A run is stored whole or not at all."""

import hashlib
import itertools
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection

from tradewind.core.graph import Graph
from tradewind.model.events import DeleteRuns, TakeOver
from tradewind.model.records import MAIN_SHARD, RunRecord
from tradewind.model.spec import DagSpec
from tradewind.model.states import RunType
from tradewind.operations import audit
from tradewind.operations.importing import asset_events, records, values
from tradewind.operations.importing.job import Job
from tradewind.operations.importing.shipment import Shipment
from tradewind.store import imports, inbox, leading, runs
from tradewind.store.airflow.history import Whole
from tradewind.timetables import Timetable

# Few enough that a scheduler on the same SQLite file does not wait long for its turn.
_INSTANCES_AT_ONCE, _MOST_RUNS_AT_ONCE = 2000, 500


class _Arrival(NamedTuple):
    whole: Whole
    record: RunRecord
    digest: str
    rivals: list[imports.Present]


class Copier:
    def __init__(self, job: Job, spec: DagSpec, timetable: Timetable, *, is_airflows: bool) -> None:
        """While the DAG `is_airflows`, its unfinished runs are left to that."""
        self._job, self._dag_id, self._nodes = job, spec.dag_id, Graph(spec).nodes
        self._spec, self._timetable, self._is_airflows = spec, timetable, is_airflows
        self._seen: set[str | datetime | None] = set()  # the runs' names and dates
        self.has_rival_runs = False  # unfinished here, and changed in Airflow since

    def copy(self) -> None:
        job, size = self._job, 1
        with job.source.read() as connection:
            left = job.history.run_ids(connection, self._dag_id)
        while left:
            some, left = left[:size], left[size:]
            with job.source.read() as snapshot:
                page = job.history.page(snapshot, self._dag_id, some)
                if arrivals := self._arrivals(page):
                    self._take(snapshot, arrivals)
            job.advance(len(some))
            each = max(
                sum(len(whole.instances) for whole in page) // len(some), len(self._nodes), 1
            )
            size = min(max(_INSTANCES_AT_ONCE // each, 1), _MOST_RUNS_AT_ONCE)

    def _arrivals(self, page: list[Whole]) -> list[_Arrival]:
        made = [records.run_record(whole.run, self._dag_id, self._timetable) for whole in page]
        arrivals, report = [], self._job.report
        with self._job.database.read() as connection:
            rivals = imports.in_the_way(connection, self._dag_id, made)
            for whole, record, its in zip(page, made, rivals, strict=True):
                digest = hashlib.sha256(msgspec.msgpack.encode(whole)).hexdigest()
                if self._comes_twice(record):
                    why = "Further runs with the same id or date. The first is imported."
                    report.leave_out(why, record.dag_id, record.run_id)
                elif any(ours.import_digest == digest for ours in its):
                    report.unchanged["runs"] += 1
                elif reason := self._reason_against(connection, whole, record, its):
                    report.leave_out(reason, record.dag_id, record.run_id)
                else:
                    records.time_out(record, self._spec.dagrun_timeout, datetime.now(UTC))
                    arrivals.append(_Arrival(whole, record, digest, its))
        return arrivals

    def _comes_twice(self, record: RunRecord) -> bool:
        keys = {record.run_id, record.logical_date} - {None}
        is_repeated = not self._seen.isdisjoint(keys)
        self._seen |= keys
        return is_repeated

    def _reason_against(
        self, connection: Connection, whole: Whole, record: RunRecord, rivals: list[imports.Present]
    ) -> str | None:
        if not record.end_date and record.run_type is RunType.BACKFILL:
            return "Unfinished runs of backfills. Order their dates with `backfill create`."
        if not record.end_date and self._is_airflows:
            return "Runs that are still Airflow's to finish. Import again when it has stopped."
        if not record.end_date and values.conf(whole.run.conf) is None:
            return "Unfinished runs whose conf cannot be read, and must not go on without it."
        if not (record.end_date or rivals or self._job.request.overwrite) and _may_have_run(
            connection, record
        ):
            return (
                "Unfinished runs that may have run here, and been deleted or cleaned away since. "
                "To run them again, add --overwrite."
            )
        for ours in rivals:
            is_spare = ours.end_date and imports.is_untouched(connection, ours.id)
            if not (is_spare or ours.shard != MAIN_SHARD or self._job.request.overwrite):
                self.has_rival_runs |= not ours.end_date
                return (
                    "Runs whose id or date belongs to one that was made, changed or taken over "
                    "here. To take Airflow's, add --overwrite."
                )
        return None

    def _take(self, snapshot: Connection, arrivals: list[_Arrival]) -> None:
        job, rivals = self._job, [ours for each in arrivals for ours in each.rivals]
        if not job.lease:
            self._pack(arrivals, itertools.count(1)).deliver(snapshot, None)
            return
        # The leader has these in its memory.
        if live := [ours.id for ours in rivals if not ours.end_date and ours.shard == MAIN_SHARD]:
            audit.order(job.database, DeleteRuns(self._dag_id, tuple(live)))
        with job.write() as connection:
            ids = imports.free_ids(connection)
            for ours in rivals:
                leading.delete_run(connection, ours.id)
            self._pack(arrivals, ids).deliver(snapshot, connection)
            if unfinished := [each for each in arrivals if not each.record.end_date]:
                for whole, record, *_ in unfinished:
                    asset_events.give(connection, job.source, self._spec, whole.run.id, record, ids)
                # With them, so that a leader learns of them even if the import gets no further.
                order = TakeOver(self._dag_id, key=uuid.uuid4().hex)
                inbox.post(connection, MAIN_SHARD, [(order, None)])

    def _pack(self, arrivals: list[_Arrival], ids: Iterator[int]) -> Shipment:
        shipment = Shipment(self._job, self._dag_id, self._nodes, ids)
        for whole, record, digest, rivals in arrivals:
            # One that is replaced keeps its place among the others, which is by their ids.
            same = (o.id for o in rivals if o.import_digest and o.run_id == record.run_id)
            record.id = next(same, 0) or next(ids)
            shipment.add(whole, record, digest)
        return shipment


def _may_have_run(connection: Connection, record: RunRecord) -> bool:
    date, horizon = record.logical_date, runs.horizon_of(connection, record.dag_id)
    return bool(date and horizon and date <= horizon) or imports.was_taken_over(connection, record)
