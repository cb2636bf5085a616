"""`tradewind health` and `tradewind jobs check`."""

import socket
from typing import Annotated

import typer

from tradewind.cli.common import Group, Output, database
from tradewind.cli.output import Format, show, show_whole

jobs = Group("Check for services, as Airflow's probes do.")

_COLUMNS = "name", "status", "role", "host", "pid", "restarts"


def health(output: Output = Format.TABLE) -> None:
    """Say whether work can flow, and exit with 1 if it cannot."""
    from tradewind.operations.health import assess

    found = assess()
    if output.is_structured:
        show_whole(found, output)
    else:
        lines = {
            "healthy": ["Healthy: work flows."],
            "saturated": ["Saturated: work flows, and tasks are waiting for slots."],
            "unhealthy": [f"Unhealthy: {problem}" for problem in found.problems],
        }[found.status]
        print(*lines, *(f"Warning: {warning}" for warning in found.warnings), sep="\n")
        if found.services:
            print()
            named = (each | {"name": each.get("node", each["name"])} for each in found.services)
            show([{name: each.get(name) for name in _COLUMNS} for each in named], output)
    raise typer.Exit(0 if found.is_well else 1)


@jobs.command()
def check(
    job_type: Annotated[
        str | None, typer.Option(help="SchedulerJob, TriggererJob or DagProcessorJob.")
    ] = None,
    hostname: Annotated[str | None, typer.Option(help="Count only those on this host.")] = None,
    local: Annotated[bool, typer.Option("--local", help="Count only those here.")] = False,
    limit: Annotated[int, typer.Option(min=0, help="How many to look at; 0 for all.")] = 1,
    allow_multiple: Annotated[
        bool, typer.Option("--allow-multiple", help="Accept several of one type.")
    ] = False,
) -> None:
    """Exit with 1 unless such a service is at work. `tradewind health` checks more."""
    from tradewind.operations import services

    if local and hostname:
        raise typer.BadParameter("Give --local or --hostname, not both.")
    host = socket.gethostname() if local else hostname
    count = services.check_jobs(database(), job_type, host, several=allow_multiple, most=limit)
    print(f"Services at work: {count}")
