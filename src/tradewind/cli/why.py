"""`tradewind why` and `tasks failed-deps`."""

from typing import TYPE_CHECKING, Annotated

import typer

from tradewind.cli import completion
from tradewind.cli.common import DagId, Output, RunName, Subdir, TaskId, database
from tradewind.cli.output import Format, printable, show_whole

if TYPE_CHECKING:
    from tradewind.operations.why import Reason


AnyIndex = Annotated[int | None, typer.Option(help="One instance of a mapped task.")]


def why(
    dag_id: DagId,
    run: Annotated[
        str | None,
        typer.Argument(help="A run id, or a logical date.", autocompletion=completion.run_ids),
    ] = None,
    task_id: Annotated[
        str | None, typer.Argument(help="A task of that run.", autocompletion=completion.task_ids)
    ] = None,
    map_index: AnyIndex = None,
    output: Output = Format.TABLE,
) -> None:
    """Say why a DAG, a run or a task is not running, or ended as it did, and what to do."""
    from tradewind.operations.why import why

    if map_index is not None and task_id is None:
        raise typer.BadParameter("--map-index needs a run and a task.")
    _print(why(database(), dag_id, run, task_id, map_index), output)


def failed_deps(
    dag_id: DagId, task_id: TaskId, run: RunName, map_index: AnyIndex = None, place: Subdir = None
) -> None:
    """Say what a task is waiting for. The same as `tradewind why DAG RUN TASK`."""
    from tradewind.operations import dags

    if place:
        dags.check_place(dags.find(database(), dag_id), place)
    why(dag_id, run, task_id, map_index)


def _print(reasons: list["Reason"], output: Format) -> None:
    from tradewind.operations.why import in_lines

    if output.is_structured:
        show_whole({"reasons": reasons}, output)
    else:
        print("\n\n".join(printable("\n".join(in_lines([each]))) for each in reasons))
