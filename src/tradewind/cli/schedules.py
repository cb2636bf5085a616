"""`tradewind dags preview`, `next-execution` and `show`."""

import logging
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from tradewind.cli import output as printing
from tradewind.cli.common import DagId, Group, Output, Place, database
from tradewind.cli.output import Format

of_dags = Group("")
log = logging.getLogger(__name__)

_Field = Literal[
    "logical_date",
    "data_interval.start",
    "data_interval.end",
    "run_after",
    "partition_key",
    "partition_date",
]
_TABLE_FIELDS = "logical_date", "data_interval.start", "data_interval.end", "run_after"


def _date(*names: str, help: str) -> Any:
    return typer.Option(*names, metavar="DATE", help=help)


@of_dags.command()
def preview(
    dag_id: Annotated[str | None, typer.Argument(help="Not needed with --schedule.")] = None,
    count: Annotated[int, typer.Option("--num-runs", "-n", help="How many to list.")] = 5,
    now: Annotated[str | None, _date(help="Take this to be the present time.")] = None,
    after: Annotated[
        str | None, _date(help="Take this logical date to be the last scheduled run's.")
    ] = None,
    schedule: Annotated[
        str | None, typer.Option(help="Try a cron expression, a preset, or a period such as 90m.")
    ] = None,
    rules: Annotated[int | None, typer.Option(min=2, max=3, help="Its rule set.")] = None,
    timezone: Annotated[
        str | None, typer.Option(help="Its time zone, which is then also that of the dates here.")
    ] = None,
    start_date: Annotated[str | None, _date("--start-date", "-s", help="Try a start date.")] = None,
    end_date: Annotated[str | None, _date("--end-date", "-e", help="Try an end date.")] = None,
    catchup: Annotated[bool | None, typer.Option(help="Try it with, or without, catch-up.")] = None,
    output: Output = Format.TABLE,
) -> None:
    """List the next runs, as the scheduler would make them. Changes nothing."""
    from tradewind.cli.previews import show_preview
    from tradewind.operations import dates, inputs, preview
    from tradewind.operations.drafts import Draft

    zone = None if timezone is None else dates.zone_name(timezone)

    def moment(text: str | None) -> datetime | None:
        return None if text is None else inputs.moment(text, zone)

    draft = Draft(
        schedule=schedule,
        rules=None if rules is None else 2 if rules == 2 else 3,
        timezone=zone,
        start_date=moment(start_date),
        end_date=moment(end_date),
        catchup=catchup,
    )
    at, last = moment(now), moment(after)
    if dag_id is None:
        found = preview.of_draft(draft, count, now=at, after=last)
    else:
        found = preview.of_dag(database(), dag_id, count, now=at, after=last, draft=draft)
    show_preview(found, dag_id, output)


@of_dags.command()
def next_execution(
    dag_id: DagId,
    count: Annotated[int, typer.Option("--num-executions", "-n", help="How many to print.")] = 1,
    field: Annotated[_Field | None, typer.Option(help="Print this, not the logical date.")] = None,
    table: Annotated[bool, typer.Option("--table", help="Print all of a run's times.")] = False,
    place: Annotated[
        Path | None,
        typer.Option("--subdir", "-S", help="Fail unless the DAG is in this file or folder."),
    ] = None,
) -> None:
    """Print the logical dates of the next runs, or None where there are no more."""
    from msgspec.structs import asdict

    from tradewind.operations import preview

    if table and field:
        raise typer.BadParameter("--table shows every field. Leave out --field, or --table.")
    found = preview.of_dag(database(), dag_id, count, place=place)
    if found.is_paused:
        log.warning("The DAG is paused. Its runs wait for: tradewind dags unpause %s", dag_id)
    rows = [
        {name: asdict(run)[name.replace(".", "_")].isoformat() for name in _TABLE_FIELDS}
        for run in found.runs
    ]
    if table:
        printing.show(rows, Format.TABLE)
    else:
        # No run has a partition, and for such a run Airflow prints None too.
        print("".join(f"{row.get(field or 'logical_date')}\n" for row in rows), end="")
    if len(rows) < count:
        log.warning("No further run is scheduled. See why with: tradewind dags preview %s", dag_id)
        if not table:
            print(None)


@of_dags.command()
def show(
    dag_id: DagId,
    save: Annotated[
        Path | None,
        typer.Option("--save", "-s", help="A .dot file or, with Graphviz, a .png, .svg or .pdf."),
    ] = None,
    imgcat: Annotated[bool, typer.Option("--imgcat", help="Draw it in iTerm2.")] = False,
    place: Place = None,
) -> None:
    """Print a DAG's graph in Graphviz's DOT language."""
    from base64 import b64encode

    from tradewind.operations import dags, drawing, folder

    if save and imgcat:
        raise typer.BadParameter("Give --save or --imgcat, not both.")
    dag = folder.definition(database(), dag_id, place) if place else dags.find(database(), dag_id)
    if save:
        drawing.save(dag.spec, save)
        printing.say(f"Saved {save}.")
    elif imgcat:
        print(f"\x1b]1337;File=inline=1:{b64encode(drawing.image(dag.spec, 'png')).decode()}\a")
    else:
        print(drawing.dot(dag.spec), end="")
