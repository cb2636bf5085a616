"""Airflow's runs, with their task instances, tries, notes and XComs."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.model.records import UNMAPPED
from tradewind.model.spec import MAX_ID_LENGTH
from tradewind.model.text import storable
from tradewind.store.airflow.source import Select, Source, Table

_XCOMS_AT_ONCE = 50  # any may be large


class Run(NamedTuple):
    id: int
    run_id: str | None
    run_type: str | None
    external_trigger: bool | None
    state: str | None
    logical_date: datetime | None
    data_interval_start: datetime | None
    data_interval_end: datetime | None
    run_after: datetime | None
    queued_at: datetime | None
    start_date: datetime | None
    end_date: datetime | None
    conf: bytes | str | None
    triggered_by: str | None
    triggering_user_name: str | None
    log_template_id: int | None


class Try(NamedTuple):
    """A task instance as it is now, or as it was when an earlier try ended."""

    task_id: str
    map_index: int
    state: str | None
    try_number: int | None
    max_tries: int | None
    queued_dttm: datetime | None
    start_date: datetime | None
    end_date: datetime | None
    hostname: str | None
    unixname: str | None
    pid: int | None
    operator: str | None
    pool: str | None
    queue: str | None
    rendered_map_index: str | None
    next_method: str | None


class Whole(NamedTuple):
    """A run, with all of it but its XComs."""

    run: Run
    instances: list[Try]
    earlier_tries: list[Try]
    notes: list[tuple[str, int, str]]  # with "" for the task, of the run
    map_lengths: list[tuple[str, int, int]]


class XCom(NamedTuple):
    run: int
    task_id: str
    map_index: int
    key: str
    value: bytes | str | None
    at: datetime | None


class History:
    def __init__(self, source: Source) -> None:
        self._run, self._task, self._xcom = (
            source["dag_run"],
            source["task_instance"],
            source["xcom"],
        )
        self._tries, self._maps = source["task_instance_history"], source["task_map"]
        self._run_notes, self._task_notes = source["dag_run_note"], source["task_instance_note"]
        # From 2.10 on, a try is counted when it is scheduled. Before, while it is running.
        self.counts_tries_early = bool(self._tries)

    def run_ids(self, connection: Connection, dag_id: str) -> list[int]:
        query = self._run.select("id").where(self._run["dag_id"] == dag_id)
        return sorted(connection.scalars(query))

    def last_automatic_run(self, connection: Connection, dag_id: str) -> Run | None:
        """The one from which Airflow's scheduler goes on, which may be a backfill's."""
        run, date = self._run, self._run["logical_date|execution_date"]
        is_automatic: sa.ColumnElement[bool] = run["run_type"].in_(["scheduled", "backfill"])
        if "run_type" not in run:
            is_named_so = run["run_id"].startswith("scheduled__", autoescape=True)
            is_automatic = (run["external_trigger"] == sa.false()) | is_named_so
        query = self._runs().where(run["dag_id"] == dag_id, is_automatic, date.is_not(None))
        row = connection.execute(query.order_by(date.desc()).limit(1)).first()
        return Run(*row) if row else None

    def page(self, connection: Connection, dag_id: str, ids: Collection[int]) -> list[Whole]:
        query = self._runs().where(self._run["id"].in_(ids)).order_by(self._run["id"])
        runs = [Run(*row) for row in connection.execute(query)]

        def of_each(table: Table, *columns: str) -> dict[int, list[Any]]:
            found = defaultdict(list)
            if table:
                for run, *row in self._within(connection, dag_id, runs, table, columns):
                    found[run].append(tuple(row))
            return defaultdict(list, {run: sorted(rows, key=repr) for run, rows in found.items()})

        now, before = (of_each(table, *Try._fields[2:]) for table in (self._task, self._tries))
        lengths, notes = of_each(self._maps, "length"), self._notes(connection, dag_id, runs)
        return [
            Whole(
                run,
                list(map(Try._make, now[run.id])),
                list(map(Try._make, before[run.id])),
                sorted(notes[run.id]),
                lengths[run.id],
            )
            for run in runs
        ]

    def xcoms(self, connection: Connection, dag_id: str, runs: Sequence[Run]) -> Iterator[XCom]:
        streaming = {"yield_per": _XCOMS_AT_ONCE}
        columns = "key", "value", "timestamp"
        rows = self._within(connection, dag_id, runs, self._xcom, columns, **streaming)
        return map(XCom._make, rows)

    def _runs(self) -> Select:
        names = [f"{n}|execution_date" if n == "logical_date" else n for n in Run._fields]
        return self._run.select(*names)

    def _within(
        self,
        connection: Connection,
        dag_id: str,
        runs: Sequence[Run],
        table: Table,
        columns: Sequence[str],
        **options: Any,
    ) -> Iterator[tuple[Any, ...]]:
        """Each row begins with its run's id, its task's and its index."""
        link = next(name for name in ("dag_run_id", "run_id", "execution_date") if name in table)
        field = {"dag_run_id": "id", "execution_date": "logical_date"}.get(link, link)
        ids = {getattr(run, field): run.id for run in runs}
        query = table.select(link, "task_id", "map_index", *columns).where(table[link].in_(ids))
        if link != "dag_run_id":
            query = query.where(table["dag_id"] == dag_id)
        for key, task_id, index, *rest in connection.execute(query, execution_options=options):
            if key in ids:  # MySQL may match a name in another case
                name = storable(task_id, MAX_ID_LENGTH)
                yield ids[key], name, UNMAPPED if index is None else index, *rest

    def _notes(
        self, connection: Connection, dag_id: str, runs: Sequence[Run]
    ) -> dict[int, list[tuple[str, int, str]]]:
        found: dict[int, list[tuple[str, int, str]]] = defaultdict(list)
        if not (of_runs := self._run_notes):
            return found
        query = of_runs.select("dag_run_id", "content")
        query = query.where(of_runs["dag_run_id"].in_([run.id for run in runs]))
        rows: list[Any] = [(run, "", UNMAPPED, text) for run, text in connection.execute(query)]
        task, of_tasks = self._task, self._task_notes
        if "ti_id" in of_tasks:
            ids = {run.run_id: run.id for run in runs}
            query = task.select("run_id", "task_id", "map_index").add_columns(of_tasks["content"])
            query = query.join(of_tasks.clause, of_tasks["ti_id"] == task["id"])
            query = query.where(task["dag_id"] == dag_id, task["run_id"].in_(ids))
            rows += [(ids[name], *rest) for name, *rest in connection.execute(query)]
        else:
            rows += self._within(connection, dag_id, runs, of_tasks, ["content"])
        for run, task_id, index, text in rows:
            if text:
                found[run].append((task_id, index, text))
        return found
