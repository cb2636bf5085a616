"""`tradewind audit ...`"""

from typing import Annotated

import typer

from tradewind.cli.common import Group, Limit, Output, database
from tradewind.cli.output import Format, show

app = Group("See who ordered what.")


@app.command("list")
def list_entries(
    dag_id: Annotated[str | None, typer.Argument(help="By default, everything.")] = None,
    run_id: Annotated[str | None, typer.Option(help="Only this run.")] = None,
    author: Annotated[str | None, typer.Option(help="Only this person's.")] = None,
    limit: Limit = 100,
    output: Output = Format.TABLE,
) -> None:
    """List the orders that people have given, newest first."""
    from tradewind.operations import audit

    entries = audit.listed(database(), limit or None, dag_id=dag_id, run_id=run_id, author=author)
    columns = "at", "author", "via", "action", "dag_id", "run_id", "details", "refusal"
    show([{name: getattr(entry, name) for name in columns} for entry in entries], output)
