"""`tradewind import`."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from tradewind.cli.common import DryRun, Output
from tradewind.cli.output import Format, printable, say, show_whole
from tradewind.model.errors import TradewindError

if TYPE_CHECKING:
    from tradewind.operations.importing.report import Remark, Report

_NAMES_SHOWN = 10
_SECONDS_BETWEEN_LINES = 10


def take_over(
    address: Annotated[
        str, typer.Option("--from", metavar="DB_URL", help="Airflow's database. It is only read.")
    ],
    fernet_key: Annotated[
        str, typer.Option(help="Airflow's keys, with commas. [default: [core] fernet_key]")
    ] = "",
    dry_run: DryRun = False,
    keep_paused: Annotated[
        bool, typer.Option("--keep-paused", help="Unpause no DAG, as for a rehearsal on a copy.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Also replace what was made or changed here.")
    ] = False,
    log_filename_template: Annotated[
        str | None, typer.Option(help="Airflow's setting, if you have changed it before 2.3.")
    ] = None,
    output: Output = Format.TABLE,
) -> None:
    """Bring over an Airflow's history, secrets and pools, and go on with its schedules."""
    from tradewind.config.kinds import fernet_keys
    from tradewind.operations import importing

    try:
        keys = fernet_keys(fernet_key)
    except ValueError as error:
        raise TradewindError(f"--fernet-key must be {error}. Nothing was imported.") from None
    request = importing.Request(
        address.strip(), keys, log_filename_template, dry_run, keep_paused, overwrite
    )
    with _progress() as show_progress:
        report = importing.run(request, show_progress)
    if output.is_structured:
        show_whole(report, output)
    else:
        print(printable("\n".join(_in_words(report))))


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    """A bar for a person, and a line now and then for a log."""
    from rich import progress
    from rich.console import Console

    columns = *progress.Progress.get_default_columns(), progress.MofNCompleteColumn()
    is_watched, said_at = sys.stderr.isatty(), time.monotonic()
    with progress.Progress(*columns, console=Console(stderr=True), disable=not is_watched) as bar:
        runs = bar.add_task("Runs", total=None)

        def show(done: int, total: int) -> None:
            nonlocal said_at
            bar.update(runs, completed=done, total=total)
            if not is_watched and time.monotonic() - said_at > _SECONDS_BETWEEN_LINES:
                said_at = time.monotonic()
                say(f"{done:,} of {total:,} runs")

        yield show


def _in_words(report: "Report") -> Iterator[str]:
    verb = "Would import" if report.is_dry_run else "Imported"
    yield f"{verb} from Airflow {report.airflow}, in {report.source}:"
    for what in report.imported | report.unchanged:
        known = f", besides {same:,} unchanged" if (same := report.unchanged[what]) else ""
        yield f"  {what[0].upper()}{what[1:]}: {report.imported[what]:,}{known}"
    for title, remarks in (("Left out", report.left_out), ("Warnings", report.warnings)):
        if remarks:
            yield f"\n{title}:"
            yield from (line for remark in remarks for line in _lines_of(remark))
    if count := len(report.unpaused):
        verb = "would now be" if report.is_dry_run else "are now"
        yield f"\nDAGs that {verb} unpaused here: {count:,}. Keep Airflow stopped."


def _lines_of(remark: "Remark") -> Iterator[str]:
    yield f"  {remark.what} ({remark.count:,})"
    yield from (f"      {name}" for name in remark.names[:_NAMES_SHOWN])
    if len(remark.names) > _NAMES_SHOWN:
        yield "      and more, which `-o json` names"
