"""`tradewind incidents ...`"""

from typing import Annotated

import typer

from tradewind.cli.common import Group, Output
from tradewind.cli.output import Format, show

app = Group("See when a service died or hung, and where.")


@app.command("list")
def list_incidents(output: Output = Format.TABLE) -> None:
    """List the incidents, newest first."""
    from tradewind.operations import incidents

    columns = "id", "at", "service", "host", "pid", "summary"
    show([{name: getattr(each, name) for name in columns} for each in incidents.listed()], output)


@app.command("show")
def show_incident(
    incident_id: Annotated[str | None, typer.Argument(help="By default, the latest.")] = None,
) -> None:
    """Print an incident, with the stack of each of the service's threads."""
    from tradewind.operations import incidents

    found = incidents.get(incident_id)
    print(f"{found.at:%Y-%m-%d %H:%M:%S} UTC, on {found.host}, pid {found.pid}\n{found.summary}\n")
    print(found.stacks.rstrip() or "It left no stack.")
