"""The top-level commands, and the groups under them."""

from typing import Annotated

import typer

from tradewind.cli import assets, config, dags, pools, prompts, tasks, variables
from tradewind.cli.common import Group
from tradewind.cli.output import say

app = Group("Run Apache Airflow DAGs unchanged, many times faster.")
db = Group("Set up the database.")
for name, group in {
    "dags": dags.app,
    "tasks": tasks.app,
    "assets": assets.app,
    "prompts": prompts.app,
    "pools": pools.app,
    "variables": variables.app,
    "config": config.app,
    "db": db,
}.items():
    app.add_typer(group, name=name)


@app.command()
def standalone(
    port: Annotated[
        int | None,
        typer.Option("--port", "-p", min=0, max=65535, help="For /health. [default: 8080]"),
    ] = None,
) -> None:
    """Run the parser, the scheduler, a worker and a triggerer, until Ctrl-C."""
    from tradewind.app import standalone

    standalone.run(port)


@app.command()
def version() -> None:
    """Print Tradewind's version."""
    from importlib.metadata import version

    print(version("tradewind"))


@db.command()
def migrate() -> None:
    """Create the tables, or bring them up to date."""
    from tradewind.store import schema
    from tradewind.store.database import Database

    database = Database()
    say(f"The database {database} {'is now' if schema.migrate(database) else 'was'} up to date.")
    database.close()
