"""Holding each file's tasks, edges and next runs against a real Airflow's."""

import asyncio
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime, timedelta
from itertools import islice, zip_longest
from pathlib import Path

from tradewind.config import settings
from tradewind.model.schedule import Custom, Restriction
from tradewind.model.secrets import known
from tradewind.model.spec import DagSpec
from tradewind.operations.checking import real_airflow
from tradewind.operations.checking.holdings import Holdings
from tradewind.operations.checking.real_airflow import RUNS_COMPARED
from tradewind.operations.checking.report import Caution, Finding, Report, Verdict
from tradewind.parser.catalogue import Reading
from tradewind.parser.importer import Importer
from tradewind.parser.messages import Enquiry, Parsed
from tradewind.sdk.connections import Connection, secrets_of
from tradewind.sdk.masking import secrets_in
from tradewind.store.database import Database
from tradewind.timetables import InvalidSchedule
from tradewind.timetables.series import series

Run = tuple[datetime, datetime]

_MOST_NAMED = 5


def compare(
    python: Path, database: Database, readings: list[Reading], held: Holdings, report: Report
) -> None:
    """Adds to the report, whose files are those of the readings."""
    pairs = [
        (reading, file)
        for reading, file in zip(readings, report.files, strict=True)
        if Path(reading.path).is_relative_to(report.path) and not reading.parsed.problems
    ]
    paths = {file.path: reading.path for reading, file in pairs}
    view = real_airflow.ask(python, paths, _secrets(readings, held))
    report.airflow, rules = view.version, 2 if view.version[0] in "12" else 3
    for reading, file in pairs:
        theirs = view.files[file.path]
        if theirs.error:
            message = known.hide(f"Airflow cannot load it, so it is not compared: {theirs.error}")
            file.warnings.append(Finding(Caution.NOT_COMPARED, message, file.path))
            continue
        ours = {spec.dag_id: spec for spec in reading.parsed.specs}
        for message in _only_one_has("DAGs", set(ours), set(theirs.dags)):
            file.add_error(Finding(Verdict.DIFFERS, message, file.path))
        for dag_id in sorted(ours.keys() & theirs.dags.keys()):
            spec, dag = ours[dag_id], theirs.dags[dag_id]
            where, differences = (file.path, spec.line, dag_id), list(_of_graph(spec, dag))
            if dag.trouble:
                message = known.hide(f"Airflow cannot list its runs: {dag.trouble}")
                file.warnings.append(Finding(Caution.NOT_COMPARED, message, *where))
            else:
                runs = _runs(spec, view.since, database, reading)
                cure = f" Set {settings.AIRFLOW_RULES} to {rules}." if spec.rules != rules else ""
                differences += (each + cure for each in _of_schedule(spec, runs, dag, view.since))
            for message in differences:
                file.add_error(Finding(Verdict.DIFFERS, message, *where))


def _secrets(readings: list[Reading], held: Holdings) -> dict[str, str]:
    """Those that the files read when they are imported, as the variables that would give them."""
    found = {}
    for examined in filter(None, (reading.parsed.examined for reading in readings)):
        for key in examined.variables_read.keys() & held.variables.keys():
            text = held.variables[key].value.decode(errors="replace")
            known.add(secrets_in(text, key))
            found[f"AIRFLOW_VAR_{key.upper()}"] = text
        for conn_id in examined.connections_read.keys() & held.connections.keys():
            connection = Connection.from_json(held.connections[conn_id].decode(), conn_id)
            known.add(secrets_of(connection))
            found[f"AIRFLOW_CONN_{conn_id.upper()}"] = connection.get_uri()
    return {name: text for name, text in found.items() if "=" not in name and "\0" not in text}


def _of_graph(spec: DagSpec, dag: real_airflow.Dag) -> Iterator[str]:
    ours = {task.task_id: list(task.upstream) for task in spec.tasks}
    yield from _only_one_has("tasks", set(ours), set(dag.tasks))
    shared = ours.keys() & dag.tasks.keys()
    here, there = (
        {f"{above} >> {task}" for task in shared for above in graph[task] if above in shared}
        for graph in (ours, dag.tasks)
    )
    yield from _only_one_has("edges", here, there)


def _only_one_has(what: str, here: set[str], there: set[str]) -> Iterator[str]:
    for who, names in (("Tradewind", here - there), ("Airflow", there - here)):
        if names:
            more = f" and {n} more" if (n := len(names) - _MOST_NAMED) > 0 else ""
            yield f"Only {who} has the {what} {', '.join(sorted(names)[:_MOST_NAMED])}{more}."


def _of_schedule(
    spec: DagSpec, runs: list[Run], dag: real_airflow.Dag, since: datetime
) -> Iterator[str]:
    bounds = spec.restriction
    if not (runs or dag.runs):
        return
    if bounds.catchup != dag.catchup:
        yield f"It catches up only in {'Tradewind' if bounds.catchup else 'Airflow'}."
    if any(start and start.microsecond for start in (bounds.earliest, dag.start)):
        if dag.start and dag.start > since - timedelta(seconds=1):
            return  # each read the clock at another moment
    elif bounds.earliest != dag.start:
        yield f"It starts at {bounds.earliest} here, and at {dag.start} in Airflow."
    for ours, theirs in zip_longest(runs, dag.runs):
        if ours != theirs:
            yield f"Where Airflow has {_in_words(theirs)}, Tradewind has {_in_words(ours)}."
            return


def _in_words(run: Run | None) -> str:
    return f"the run for {run[0].isoformat()}, due {run[1].isoformat()}" if run else "no run"


def _runs(spec: DagSpec, since: datetime, database: Database, reading: Reading) -> list[Run]:
    """With catch-up from one given moment, so that neither side's answer depends on the clock."""
    earliest = max(spec.restriction.earliest or since, since)
    bounds, schedule = Restriction(earliest, spec.restriction.latest, catchup=True), spec.schedule

    async def enquire() -> Parsed:
        with closing(Importer(database)) as importer:
            enquiry = Enquiry(spec.dag_id, None, bounds, RUNS_COMPARED)
            return await importer.parse(Path(reading.path), reading.source, enquiry)

    if isinstance(schedule, Custom):
        schedule = next((each.schedule for each in asyncio.run(enquire()).specs), schedule)
    runs = []
    with suppress(InvalidSchedule):  # and those that are missing show as a difference
        for times in islice(series(schedule, bounds, since), RUNS_COMPARED):
            runs.append((times.interval.start, times.run_after))
    return runs
