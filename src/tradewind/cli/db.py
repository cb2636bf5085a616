"""`tradewind db`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from tradewind.cli.common import DryRun, Group, Output, Yes, confirm, database, moment
from tradewind.cli.output import Format, say, show
from tradewind.model.errors import TradewindError

app = Group("Set up the database, clean it, back it up, or move it.")


@app.command()
def migrate(dry_run: DryRun = False) -> None:
    """Create the tables, or bring them up to date."""
    from tradewind.store import schema
    from tradewind.store.database import Database

    with closing(Database()) as target:
        if dry_run and (steps := schema.rehearse(target)):
            print("\n".join(steps))
            say(f"The checks of {target} have found nothing in the way. Nothing was changed.")
        else:
            say(
                f"The database {target} {'is now' if schema.migrate(target) else 'was'} up to date."
            )


@app.command()
def clean(
    clean_before_timestamp: Annotated[
        str | None, typer.Option(metavar="TIME", help="Delete the runs that ended before this.")
    ] = None,
    audit_before_timestamp: Annotated[
        str | None, typer.Option(metavar="TIME", help="Delete the audit log up to this.")
    ] = None,
    dag_ids: Annotated[str | None, typer.Option(help="Only of these DAGs, with commas.")] = None,
    exclude_dag_ids: Annotated[str | None, typer.Option(help="Not of these.")] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    output: Output = Format.TABLE,
    # Airflow's. These two ask for what is always done.
    skip_archive: Annotated[bool, typer.Option("--skip-archive", hidden=True)] = False,
    strict: Annotated[bool, typer.Option("--error-on-cleanup-failure", hidden=True)] = False,
    tables: Annotated[str | None, typer.Option("--tables", "-t", hidden=True)] = None,
    batch_size: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Delete old runs with their logs, for good. Services may go on running."""
    from tradewind.operations.upkeep import cleaning

    if tables is not None:
        raise TradewindError(
            "--tables is not supported: a run is deleted whole. Leave it out, and for Airflow's "
            "`log` table use --audit-before-timestamp."
        )
    if batch_size is not None:
        raise TradewindError(
            "--batch-size is not supported: batches size themselves. Leave it out."
        )
    if not (clean_before_timestamp or audit_before_timestamp):
        raise TradewindError(
            "Say what to delete: --clean-before-timestamp 2024-01-01, for example."
        )
    whose = cleaning.Dags(_ids(dag_ids, "--dag-ids"), _ids(exclude_dag_ids, "--exclude-dag-ids"))
    times = moment(clean_before_timestamp), moment(audit_before_timestamp)
    request, target = cleaning.Request(*times, whose, dry_run), database()
    cleaning.check(target, request)
    if not (yes or dry_run):
        confirm(f"In {target}, delete {request}? Nothing is archived.")
    elif not (skip_archive or dry_run):
        say(f"Deleting {request}. Nothing is archived.")
    outcome = cleaning.clean(target, request)
    show([{"what": what, "count": count} for what, count in outcome.deleted.items()], output)
    if dry_run:
        say(
            "Nothing was changed. What only these runs still need would go too, and is not counted."
        )
    if outcome.failures:
        raise TradewindError(
            "Not all could be deleted. Mend what the warnings name, and try again."
        )


def _ids(text: str | None, flag: str) -> frozenset[str]:
    from tradewind.config.kinds import names

    # As from a shell's variable that is not set.
    if not (ids := frozenset(names(text or ""))) and text is not None:
        raise TradewindError(f"{flag} names no DAG. To clean all of them, leave it out.")
    return ids


@app.command()
def backup(file: Annotated[Path, typer.Argument(help="A file that does not exist yet.")]) -> None:
    """Write a verified copy of the SQLite database. Services may go on running."""
    from tradewind.operations.upkeep import backups

    backups.back_up(file)
    say(f"Wrote and verified {file} ({file.stat().st_size / 1e6:,.1f} MB).")
    say(f"A restore also needs {backups.key_in_words()}, which is not in it.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="What `db backup` has written.")],
    no_pause: Annotated[
        bool, typer.Option("--no-pause", help="Let all that has run since the backup run again.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Put a backup in the SQLite database's place, and pause its DAGs. Stop all services first."""
    from tradewind.operations.upkeep import restoring

    def ask(question: str) -> None:
        if not yes:
            confirm(question)

    done = restoring.restore(file, ask, pauses=not no_pause)
    say(f"Restored {file}." + (f" What it has replaced is in {done.kept}." if done.kept else ""))
    if done.interrupted:
        say(f"Tasks that were running at the backup, and count as failed: {done.interrupted:,}.")
    if done.paused:
        say("These DAGs are now paused, as what has run since the backup would run again:")
        print("\n".join(done.paused))


@app.command()
def move(
    address: Annotated[
        str, typer.Option("--to", metavar="DB_URL", help="An empty database on a server.")
    ],
) -> None:
    """Copy the SQLite database to PostgreSQL, MariaDB or MySQL. Stop all services first."""
    from tradewind.operations.upkeep import moving

    say(moving.move(address, lambda table, rows: say(f"{rows:>12,}  {table}")))
