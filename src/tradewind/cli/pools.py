"""`tradewind pools ...`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tradewind.cli.common import Group, Output, database
from tradewind.cli.output import Format, say, show_as_airflow

if TYPE_CHECKING:
    from tradewind.model.records import Pool

app = Group("Limit how many tasks use something at once.")


@app.command("list")
def list_pools(output: Output = Format.TABLE) -> None:
    """List the pools."""
    from tradewind.operations import pools

    _show(pools.listed(database()), output)


@app.command()
def get(pool: str, output: Output = Format.TABLE) -> None:
    """Show one pool."""
    from tradewind.operations import pools

    _show([pools.find(database(), pool)], output)


@app.command("set", context_settings={"ignore_unknown_options": True})  # for -1
def set_pool(
    pool: str,
    slots: Annotated[int, typer.Argument(help="-1 for no limit.")],
    description: Annotated[str, typer.Argument()] = "",
    include_deferred: Annotated[
        bool, typer.Option("--include-deferred", help="Deferred tasks keep their slots.")
    ] = False,
    output: Output = Format.TABLE,
) -> None:
    """Create a pool, or change one."""
    from tradewind.model.records import Pool
    from tradewind.operations import pools

    if description.startswith("--"):
        raise typer.BadParameter(f"No such option: {description}")
    pools.put(database(), wanted := Pool(pool, slots, description, include_deferred))
    _show([wanted], output)


@app.command()
def delete(pool: str, output: Output = Format.TABLE) -> None:
    """Delete a pool. Its tasks wait until it exists again."""
    from tradewind.operations import pools

    _show([pools.delete(database(), pool)], output)


@app.command("import")
def import_pools(file: Path) -> None:
    """Set the pools of a JSON file."""
    from tradewind.operations import pools

    say(f"Imported {pools.import_file(database(), file)} pools.")


@app.command()
def export(file: Annotated[Path, typer.Argument(help="- for stdout.")]) -> None:
    """Write the pools to a JSON file."""
    from tradewind.operations import pools

    text = json.dumps(content := pools.export(database()), indent=4)
    if str(file) == "-":
        print(text)
    else:
        file.write_text(f"{text}\n")
        say(f"Exported {len(content)} pools to {file}.")


def _show(pools: list["Pool"], output: Format) -> None:
    columns = "slots", "description", "include_deferred"
    rows = [{"pool": pool.name} | {name: getattr(pool, name) for name in columns} for pool in pools]
    show_as_airflow(rows, output)
