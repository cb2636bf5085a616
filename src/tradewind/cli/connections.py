"""`tradewind connections ...`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from tradewind.cli.common import Group, Output, database
from tradewind.cli.exports import FileFormat, format_for, write_export
from tradewind.cli.output import Format, say, show_as_airflow
from tradewind.model.errors import TradewindError

if TYPE_CHECKING:
    from tradewind.sdk.connections import Connection

app = Group("Keep the addresses and credentials of outside systems.")

Part = str | None
HideSensitive = Annotated[
    bool, typer.Option("--hide-sensitive", help="Mask the password, the extra and the URI.")
]


@app.command("list")
def list_connections(
    show_values: Annotated[bool, typer.Option("--show-values", help="Passwords too.")] = False,
    hide_sensitive: HideSensitive = False,
    conn_id: Annotated[str | None, typer.Option(help="Only this one.")] = None,
    output: Output = Format.TABLE,
) -> None:
    """List the stored Connections."""
    from tradewind.operations import connections

    found = [each for each in connections.listed(database()) if conn_id in (None, each.conn_id)]
    if show_values or hide_sensitive:
        show_as_airflow([_row(each, hide_sensitive) for each in found], output)
    else:
        show_as_airflow([{"conn_id": c.conn_id, "conn_type": c.conn_type} for c in found], output)


@app.command()
def get(conn_id: str, hide_sensitive: HideSensitive = False, output: Output = Format.TABLE) -> None:
    """Print a Connection as a task would get it, with its password."""
    from tradewind.operations import connections

    show_as_airflow([_row(connections.get(database(), conn_id), hide_sensitive)], output)


@app.command()
def add(
    conn_id: str,
    conn_uri: Annotated[Part, typer.Option(help="All of it as a URI, or - for stdin.")] = None,
    conn_json: Annotated[Part, typer.Option(help="All of it as JSON, or - for stdin.")] = None,
    conn_type: Annotated[Part, typer.Option(help="Such as postgres, aws or http.")] = None,
    conn_description: Part = None,
    conn_host: Part = None,
    conn_login: Part = None,
    conn_password: Part = None,
    conn_schema: Part = None,
    conn_port: Part = None,
    conn_extra: Annotated[Part, typer.Option(help="A JSON object.")] = None,
) -> None:
    """Store a new Connection."""
    from tradewind.operations import connections, inputs

    parts = {"type": conn_type, "host": conn_host, "login": conn_login, "port": conn_port}
    parts |= {"password": conn_password, "schema": conn_schema}
    ways = {"uri": conn_uri, "json": conn_json} | parts
    flags = [f"--conn-{name}" for name, value in ways.items() if value is not None]
    whole = conn_uri or conn_json
    if whole and len(flags) > 1:
        raise TradewindError(f"{flags[0]} describes all of it. Leave out {', '.join(flags[1:])}.")
    if not whole and not conn_type:
        raise TradewindError("Give --conn-uri, --conn-json, or --conn-type with its other parts.")
    given: str | dict[str, Any] = inputs.stdin() if whole == "-" else whole or ""
    if conn_json:
        given = inputs.json_object(str(given), "--conn-json")
    new = connections.described(
        conn_id, given if whole else {"conn_type": parts.pop("type")} | parts
    )
    if conn_extra is not None:
        new.set_extra(new.extra_dejson | inputs.json_object(conn_extra, "--conn-extra"))
    new.description = conn_description or new.description
    connections.add(database(), new)
    say(f"Connection {conn_id} is added.")


@app.command("create-default-connections")
def create_defaults() -> None:
    """Store those of Airflow's default Connections that are not samples, such as aws_default."""
    from tradewind.operations import connections

    added = connections.create_defaults(database())
    say(f"Added {', '.join(added)}." if added else "The default Connections exist.")


@app.command()
def delete(conn_id: str) -> None:
    """Delete a stored Connection."""
    from tradewind.operations import connections

    connections.delete(database(), conn_id)
    say(f"Connection {conn_id} is deleted.")


@app.command("import")
def import_connections(
    file: Path,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Those that exist.")] = False,
) -> None:
    """Store the Connections of a JSON, YAML or .env file."""
    from tradewind.operations import connections

    count, skipped = connections.import_file(database(), file, overwrite=overwrite)
    say(f"Imported {count} Connections.")
    if skipped:
        say(f"These exist, and need --overwrite to be changed: {', '.join(skipped)}")


@app.command()
def export(
    file: Annotated[Path, typer.Argument(help="- for stdout.")],
    file_format: FileFormat = None,
    serialization_format: Annotated[
        Literal["uri", "json"] | None, typer.Option(help="Of each line of .env. [default: uri]")
    ] = None,
) -> None:
    """Write the stored Connections, with their passwords, to a JSON, YAML or .env file."""
    from tradewind.operations import connections

    kind = format_for(file, file_format)
    if serialization_format and kind != "env":
        raise TradewindError("--serialization-format is only for .env files. Leave it out.")
    content = connections.export(
        database(), serialization_format or ("uri" if kind == "env" else None)
    )
    write_export(content, file, kind, "Connections")


@app.command()
def test(conn_id: str) -> None:
    """Have its provider's hook try a Connection."""
    from tradewind.operations import connections

    connections.test(conn_id)
    say(f"Connection {conn_id} works.")


def _row(found: "Connection", hides: bool) -> dict[str, object]:
    row = {"conn_id": found.conn_id, **found.fields()}
    del row["extra"]
    row |= {"extra_dejson": found.extra_dejson, "get_uri": found.get_uri()}
    sensitive = ("password", "extra_dejson", "get_uri") if hides else ()
    return row | {name: "***" for name in sensitive if row[name]}
