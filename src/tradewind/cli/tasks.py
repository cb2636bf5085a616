"""`tradewind tasks ...`"""

import os
import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated

import typer

from tradewind.cli.common import DagId, Group, MapIndex, Output, Place, RunName, TaskId, database
from tradewind.cli.output import Format, pass_on, say, show, show_as_airflow

if TYPE_CHECKING:
    from tradewind.app.single_task import SingleTask

app = Group("Look at tasks and their logs, try one out, and repair them.")

UNMAPPED = -1


@app.command("list")
def list_tasks(
    dag_id: DagId,
    output: Annotated[
        Format | None,
        typer.Option("--output", "-o", case_sensitive=False, help="Show more than the ids."),
    ] = None,
    place: Place = None,
) -> None:
    """List a DAG's tasks."""
    from tradewind.operations import dags, folder

    dag = folder.definition(database(), dag_id, place) if place else dags.find(database(), dag_id)
    tasks = sorted(dag.spec.tasks, key=lambda task: task.task_id)
    if output:
        columns = "task_id", "operator", "upstream", "trigger_rule", "pool", "retries"
        show([{name: getattr(task, name) for name in columns} for task in tasks], output)
    else:
        print("".join(f"{task.task_id}\n" for task in tasks), end="")


@app.command()
def state(dag_id: DagId, task_id: TaskId, run: RunName, map_index: MapIndex = UNMAPPED) -> None:
    """Print a task's state."""
    from tradewind.operations import runs

    found = runs.find(db := database(), dag_id, run)
    print(runs.find_task(db, found, task_id, map_index).state)


@app.command()
def states_for_dag_run(dag_id: DagId, run: RunName, output: Output = Format.TABLE) -> None:
    """List the tasks of a run, with their states and errors."""
    from tradewind.operations import runs

    found = runs.find(db := database(), dag_id, run)
    dates = ["logical_date"] + ["execution_date"] * output.is_structured
    rows = [
        {
            "dag_id": dag_id,
            **dict.fromkeys(dates, found.logical_date or ""),
            "task_id": task.task_id,
            "state": task.state or "",
            "start_date": task.start_date or "",
            "end_date": task.end_date or "",
            "map_index": "" if task.map_index == UNMAPPED else task.map_index,
            "try_number": task.try_number,
            "error": task.error,
            "rendered_map_index": task.label,
        }
        for task in runs.tasks_of(db, found)
    ]
    show_as_airflow(rows, output)


@app.command()
def logs(
    dag_id: DagId,
    task_id: TaskId,
    run: RunName,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Until the task ends.")] = False,
    try_number: Annotated[int | None, typer.Option(min=1, help="By default, the latest.")] = None,
    map_index: MapIndex = UNMAPPED,
) -> None:
    """Print a task's log."""
    from tradewind.operations import runs

    found = runs.find(db := database(), dag_id, run)
    task = runs.find_task(db, found, task_id, map_index)
    if follow:
        pieces = runs.follow_log(db, found, task, try_number)
    else:
        pieces = runs.read_log(found, task, try_number)
    pass_on(pieces)


@app.command()
def inspect(dag_id: DagId, task_id: TaskId, run: RunName, map_index: MapIndex = UNMAPPED) -> None:
    """Print what a running task is waiting for: its stack, child processes and sockets."""
    from tradewind.operations import inspection, runs

    found = runs.find(db := database(), dag_id, run)
    print(inspection.inspect(db, found, runs.find_task(db, found, task_id, map_index)))


@app.command()
def render(
    dag_id: DagId,
    task_id: TaskId,
    run: RunName,
    map_index: MapIndex = UNMAPPED,
    place: Place = None,
) -> None:
    """Print a task's template fields as they would be rendered, at its run's commit if any."""
    from tradewind.app.single_task import SingleTask
    from tradewind.operations import folder, runs

    db = database()
    stored = None if place else runs.look_up(db, dag_id, run)
    pinned = folder.pinned_definition(db, stored) if stored else None
    definition = pinned or folder.definition(db, dag_id, place)
    _print_fields(SingleTask(db, definition, task_id, run, map_index))


@app.command()
def test(
    dag_id: DagId,
    task_id: TaskId,
    run: Annotated[str | None, typer.Argument(help="A run id or a date. By default, now.")] = None,
    task_params: Annotated[
        str, typer.Option("--task-params", "-t", help="A JSON object, added to `params`.")
    ] = "{}",
    env_vars: Annotated[str, typer.Option(help="A JSON object of variables to set.")] = "{}",
    post_mortem: Annotated[
        bool, typer.Option("--post-mortem", "-m", help="Open the debugger if it raises.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", "-n", help="Only print its rendered fields.")
    ] = False,
    map_index: MapIndex = UNMAPPED,
    place: Place = None,
) -> None:
    """Run one task in this process, whatever its upstreams, and record nothing of it."""
    from tradewind.app.single_task import SingleTask
    from tradewind.logs.format import log_to_stderr
    from tradewind.operations import folder, inputs

    params = inputs.json_object(task_params, "--task-params")
    variables = inputs.json_object(env_vars, "--env-vars")
    os.environ.update({name: str(value) for name, value in variables.items()})
    definition = folder.definition(db := database(), dag_id, place)
    task = SingleTask(db, definition, task_id, run, map_index, params)
    if dry_run:
        _print_fields(task)
        return
    log_to_stderr()
    report = task.test(use_pdb=post_mortem)
    say(
        f"{task_id} failed: {report.error}" if report.has_failed else f"{task_id}: {report.outcome}"
    )
    if report.has_failed:
        raise typer.Exit(1)


def _print_fields(task: "SingleTask") -> None:
    with redirect_stdout(sys.stderr):  # whatever the DAG file prints
        fields = task.render()
    for name, value in fields.items():
        print(f"# property: {name}\n{value}\n")
