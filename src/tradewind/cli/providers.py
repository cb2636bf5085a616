"""`tradewind providers ...`"""

from typing import Annotated

import typer

from tradewind.cli.common import Group, Output
from tradewind.cli.output import Format, say, show_as_airflow

app = Group("Install and list Airflow's provider packages.")


@app.command("list")
def list_providers(output: Output = Format.TABLE) -> None:
    """List the providers that are installed."""
    from tradewind.operations import providers

    rows = [
        {
            "package_name": each.package,
            "description": providers.description_of(each),
            "version": each.version,
        }
        for each in providers.listed()
    ]
    show_as_airflow(rows, output)


@app.command()
def install(
    names: Annotated[list[str], typer.Argument(help="Such as postgres or amazon==9.2.0.")],
    is_exact: Annotated[
        bool, typer.Option("--exact", help="Take each name as a package's whole name.")
    ] = False,
    upgrade: Annotated[bool, typer.Option("--upgrade", "-U", help="Take the newest.")] = False,
) -> None:
    """Install providers and what they need, without Airflow."""
    from tradewind.operations import providers

    requirements = [providers.requirement_for(name, is_exact=is_exact) for name in names]
    providers.install(requirements, upgrade=upgrade)
    say(f"Installed {', '.join(requirements)}. Restart Tradewind if it is running.")
