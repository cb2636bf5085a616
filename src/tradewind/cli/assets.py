"""`tradewind assets ...`"""

import json
from typing import Annotated

import typer

from tradewind.cli.common import Group, Limit, Output, database
from tradewind.cli.output import Format, say, show, show_as_airflow

app = Group("Look at the data that DAGs update and wait for.")

_ASSET = "The asset's name or URI."


@app.command("list")
def list_assets(output: Output = Format.TABLE) -> None:
    """List the assets, and the DAGs that wait for each."""
    from tradewind.operations import assets

    rows = [
        {"name": asset.name, "uri": asset.uri, "group": asset.group, "awaited_by": awaited_by}
        for asset, awaited_by in assets.listed(database())
    ]
    show_as_airflow(rows, output)


@app.command()
def list_events(
    asset: Annotated[str | None, typer.Argument(help=f"{_ASSET} By default, all.")] = None,
    limit: Limit = 100,
    output: Output = Format.TABLE,
) -> None:
    """List the updates of assets, newest first."""
    from tradewind.operations import assets

    columns = "at", "name", "alias", "dag_id", "run_id", "task_id"
    rows = [
        {name: getattr(event, name) for name in columns} | {"extra": json.loads(event.extra)}
        for event in assets.events(database(), asset, limit or None)
    ]
    show(rows, output)


@app.command()
def emit(
    asset: Annotated[str, typer.Argument(help=_ASSET, show_default=False)],
    extra: Annotated[str, typer.Option(help="A JSON object, for the event's `extra`.")] = "{}",
) -> None:
    """Record that an asset has been updated, which starts the DAGs that wait for it."""
    from tradewind.operations import assets, inputs

    updated = assets.emit(database(), asset, inputs.json_object(extra, "--extra"))
    say(f"Recorded an update of {updated.name}.")
