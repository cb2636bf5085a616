"""`tradewind variables ...`"""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from tradewind.cli.common import Group, Output, database
from tradewind.cli.exports import FileFormat, format_for, write_export
from tradewind.cli.output import Format, say, show_as_airflow
from tradewind.model.errors import TradewindError

app = Group("Keep values for DAGs and tasks to read.")


@app.command("list")
def list_variables(
    show_values: Annotated[bool, typer.Option("--show-values", help="Not only keys.")] = False,
    hide_sensitive: Annotated[
        bool, typer.Option("--hide-sensitive", help="Mask every value.")
    ] = False,
    output: Output = Format.TABLE,
) -> None:
    """List the Variables."""
    from tradewind.operations import variables

    if hide_sensitive:
        show_as_airflow([{"key": key, "val": "***"} for key in variables.keys(database())], output)
    elif show_values:
        show_as_airflow(
            [{"key": k, "val": v} for k, v in variables.listed(database()).items()], output
        )
    else:
        show_as_airflow([{"key": key} for key in variables.keys(database())], output)


@app.command()
def get(
    key: str,
    default: Annotated[str | None, typer.Option("--default", "-d", help="If it is unset.")] = None,
    as_json: Annotated[bool, typer.Option("--json", "-j", help="Read it as JSON.")] = False,
) -> None:
    """Print a Variable."""
    from tradewind.operations import variables

    text = variables.get(database(), key, default)
    try:
        value = json.loads(text) if as_json and text is not default else text
    except ValueError as error:
        raise TradewindError(f"Variable {key!r} is not JSON: {error}. Leave out --json.") from None
    print(value if isinstance(value, str) else json.dumps(value))


@app.command("set")
def set_variable(
    key: str,
    value: str,
    description: Annotated[str | None, typer.Option(help="What it is for.")] = None,
    as_json: Annotated[
        bool, typer.Option("--json", "-j", help="Store the text as a JSON string.")
    ] = False,
) -> None:
    """Create a Variable, or change one."""
    from tradewind.operations import variables

    variables.put(database(), key, json.dumps(value) if as_json else value, description)
    say(f"Variable {key} is set.")


@app.command()
def delete(key: str) -> None:
    """Delete a Variable."""
    from tradewind.operations import variables

    variables.delete(database(), key)
    say(f"Variable {key} is deleted.")


@app.command("import")
def import_variables(
    file: Path,
    if_exists: Annotated[
        Literal["overwrite", "fail", "skip"],
        typer.Option("--action-on-existing-key", "-a", help="For a key that exists."),
    ] = "overwrite",
) -> None:
    """Set the Variables of a JSON, YAML or .env file."""
    from tradewind.operations import variables

    say(f"Imported {variables.import_file(database(), file, if_exists)} Variables.")


@app.command()
def export(
    file: Annotated[Path, typer.Argument(help="- for stdout.")], file_format: FileFormat = None
) -> None:
    """Write the Variables to a JSON, YAML or .env file."""
    from tradewind.operations import variables

    kind = format_for(file, file_format)
    content = (variables.listed if kind == "env" else variables.export)(database())
    write_export(content, file, kind, "Variables")
