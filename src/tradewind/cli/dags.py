"""`tradewind dags ...`"""

import json
import logging
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from tradewind.cli.common import (
    Conf,
    DagId,
    EndDate,
    Group,
    Output,
    Place,
    RunName,
    StartDate,
    database,
    moment,
)
from tradewind.cli.output import Format, Row, say, show, show_as_airflow
from tradewind.model.errors import TradewindError, did_you_mean
from tradewind.model.states import RunState

if TYPE_CHECKING:
    from tradewind.model.records import RunRecord
    from tradewind.model.spec import DagSpec
    from tradewind.store.dags import StoredDag

app = Group("List, trigger, pause, backfill and test DAGs.")
log = logging.getLogger(__name__)


@app.command("list")
def list_dags(
    output: Output = Format.TABLE,
    columns: Annotated[str | None, typer.Option(help="Which to show, with commas.")] = None,
) -> None:
    """List the DAGs, with their schedules and next runs."""
    from tradewind.operations import dags, folder

    folder.catch_up(db := database())
    rows = list(map(_dag_row, listed := dags.listed(db)))
    if columns and rows:
        rows = _only(rows, [name.strip().lower() for name in columns.split(",")])
    show_as_airflow(rows, output)
    _warn_of_dags(listed)
    if count := len({path for path, _ in folder.problems(db)}):
        log.warning("%d DAG files have errors. See `tradewind dags list-import-errors`.", count)


@app.command()
def list_import_errors(output: Output = Format.TABLE) -> None:
    """List the files that cannot be imported, and why."""
    from tradewind.operations import dags, folder

    folder.catch_up(db := database())
    rows = [
        {"filepath": path, "line": problem.line, "error": problem.explanation()}
        for path, problem in folder.problems(db)
    ]
    show_as_airflow(rows, output)
    _warn_of_dags(dags.listed(db))


@app.command()
def reserialize() -> None:
    """Parse every DAG file now. Exits with 1 if a bundle cannot be fetched."""
    from tradewind.operations import dags, folder

    behind = folder.parse_all(db := database())
    _warn_of_dags(listed := dags.listed(db))
    problems = folder.problems(db)
    for path, problem in problems:
        log.error("%s, %s", path, problem.summary())
    say(f"{len(listed)} DAGs, {len(problems)} import errors.")
    if behind:
        raise TradewindError(
            f"These bundles are not up to date: {', '.join(behind)}. Mend what is said above."
        )


@app.command()
def list_runs(
    dag: Annotated[str | None, typer.Argument(help="By default, every DAG.")] = None,
    dag_id: Annotated[str | None, typer.Option("--dag-id", "-d", help="The same.")] = None,
    state: Annotated[RunState | None, typer.Option(case_sensitive=False)] = None,
    start_date: StartDate = None,
    end_date: EndDate = None,
    no_backfill: Annotated[bool, typer.Option("--no-backfill", help="Omit backfills.")] = False,
    output: Output = Format.TABLE,
) -> None:
    """List runs, newest first."""
    from tradewind.operations import runs

    if dag and dag_id and dag != dag_id:
        raise TradewindError(f"Both {dag!r} and {dag_id!r} are named. Give one DAG.")
    found = runs.listed(
        database(), dag or dag_id, state, (moment(start_date), moment(end_date)), no_backfill
    )
    show_as_airflow([_run_row(run, output) for run in found], output)


@app.command()
def list_callbacks(dag_id: DagId, run: RunName, output: Output = Format.TABLE) -> None:
    """List the callbacks of a run and its tasks, and how each went."""
    from tradewind.operations import runs

    found = runs.find(db := database(), dag_id, run)
    rows = [
        {
            "callback": callback.callback,
            "task_id": None if callback.of_run else callback.task_id,
            "map_index": callback.map_index if callback.map_index >= 0 else None,
            "state": callback.outcome or callback.state,
            "end_date": callback.ended_at,
            "error": callback.error,
        }
        for callback in runs.callbacks_of(db, found)
    ]
    show(rows, output)


@app.command()
def trigger(
    dag_id: DagId,
    conf: Conf = "{}",
    run_id: Annotated[str | None, typer.Option("--run-id", "-r", help="The run's name.")] = None,
    logical_date: Annotated[
        str | None, typer.Option("--logical-date", "-l", "--exec-date", "-e", help="Its date.")
    ] = None,
    keep_microseconds: Annotated[
        bool, typer.Option("--no-replace-microseconds", help="Keep them in the logical date.")
    ] = False,
    output: Output = Format.TABLE,
) -> None:
    """Start a run."""
    from tradewind.operations import inputs, triggering

    run = triggering.trigger(
        database(),
        dag_id,
        conf=inputs.json_object(conf, "--conf"),
        logical_date=moment(logical_date),
        run_id=run_id,
        whole_seconds=not keep_microseconds,
    )
    row = _run_row(run, output)
    if output.is_structured:
        row = {**row, "dag_run_id": run.run_id, "conf": json.loads(run.conf)}
    show_as_airflow([row], output)


@app.command()
def state(dag_id: DagId, run: RunName) -> None:
    """Print a run's state, and its conf if it has one."""
    from tradewind.operations import runs

    found = runs.find(database(), dag_id, run)
    print(found.state if found.conf == b"{}" else f"{found.state}, {found.conf.decode()}")


@app.command()
def test(
    dag_id: DagId,
    logical_date: Annotated[str | None, typer.Argument(help="By default, now.")] = None,
    conf: Conf = "{}",
    place: Place = None,
    mark_success_pattern: Annotated[
        str | None, typer.Option(help="Do not run the tasks whose ids match: they succeed.")
    ] = None,
    use_pdb: Annotated[
        bool,
        typer.Option("--use-pdb", help="Run tasks in this process, and debug those that fail."),
    ] = False,
) -> None:
    """Run a DAG once, here and now, and show how it goes. Exits with 1 if it fails."""
    from tradewind.app import trial
    from tradewind.operations import configuration, folder, inputs, triggering

    given = inputs.json_object(conf, "--conf")
    date = moment(logical_date) or datetime.now(UTC)
    pattern = inputs.pattern(mark_success_pattern) if mark_success_pattern else None
    definition = folder.definition(db := database(), dag_id, place)
    for warning in configuration.of_extensions() + folder.broken_plugins(db):
        log.warning("%s", warning)
    wanted = triggering.manual_run(definition.spec, date, given)
    triggering.warn_of_tasks_left_out(definition.spec, date)
    if use_pdb:
        from tradewind.app.single_task import import_here

        dag = import_here(db, definition)
        run = trial.run_here(db, dag, definition.spec, wanted, pattern, use_pdb=True)
    else:
        run = trial.run(db, definition, wanted, pattern)
    if run.state is not RunState.SUCCESS:
        raise typer.Exit(1)


def _warn_of_dags(listed: list["StoredDag"]) -> None:
    from tradewind.operations import configuration

    for each in configuration.of_extensions():
        log.warning("%s", each)
    for dag in listed:
        for warning in filter(None, (*dag.spec.warnings, dag.record.error)):
            log.warning("DAG %s: %s", dag.record.dag_id, warning)


def _only(rows: list[Row], columns: list[str]) -> list[Row]:
    for name in columns:
        if name not in rows[0]:
            raise TradewindError(
                f"There is no column {name!r}.{did_you_mean(name, rows[0])} "
                f"Choose from {', '.join(rows[0])}."
            )
    return [{name: row[name] for name in columns} for row in rows]


def _dag_row(dag: "StoredDag") -> Row:

    return {
        "dag_id": dag.record.dag_id,
        "fileloc": dag.spec.fileloc,
        "owners": sorted({task.owner for task in dag.spec.tasks}),
        "is_paused": dag.record.is_paused,
        "schedule": _schedule_of(dag.spec),
        "airflow_rules": dag.spec.rules,
        "next_run_after": dag.record.next_run_after or "",
    }


def _run_row(run: "RunRecord", output: Format) -> Row:
    row = {
        "dag_id": run.dag_id,
        "run_id": run.run_id,
        "state": run.state,
        "run_after": run.run_after,
        "logical_date": run.logical_date or "",
        "start_date": run.start_date or "",
        "end_date": run.end_date or "",
        "error": run.error,
    }
    if not output.is_structured:
        return row
    return row | {
        "execution_date": run.logical_date or "",
        "data_interval_start": run.data_interval_start,
        "data_interval_end": run.data_interval_end,
        "run_type": run.run_type,
    }


def _schedule_of(spec: "DagSpec") -> str:
    from tradewind.timetables import timetable_for

    by_time = timetable_for(spec.schedule).summary
    if not spec.awaits:
        return by_time
    return str(spec.awaits) if by_time == "None" else f"{by_time}, or {spec.awaits}"
