"""Following a backfill: a bar on a terminal, and a line for each change elsewhere."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

import typer
from rich.console import Console
from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as Bar

from tradewind.cli.output import printable, say
from tradewind.model.backfills import BackfillState
from tradewind.model.errors import TradewindError
from tradewind.operations import backfills, why
from tradewind.operations.backfills import Progress
from tradewind.operations.why.words import span
from tradewind.store.database import Database, Unavailable

_POLL_INTERVAL = 0.25
_SLOWEST_POLL = 2.0
_PATIENCE = 3.0  # without progress, before it asks why
# A script must not hang on these. Others, such as a pause or a restart, are meant to pass.
_DEAD_ENDS = {"failed", "marked", "cut_short", "upstream_failed", "past_lacks_task"}


def watch(database: Database, number: int) -> None:
    try:
        with _display() as update:
            progress = _follow(database, number, update)
    except KeyboardInterrupt:
        say(f"It goes on. `tradewind backfill watch {number}` follows it, and `cancel` ends it.")
        raise typer.Exit(130) from None
    record = progress.backfill
    if progress.passed_over:
        say(f"Dates passed over, as they have runs: {progress.passed_over:,}. See --dry-run.")
    if progress.failed:
        raise TradewindError(
            f"{progress.failed:,} of its runs have failed. See `tradewind dags list-runs "
            f"{record.dag_id} --state failed`, and `tradewind why {record.dag_id} RUN`."
        )
    if record.state is BackfillState.CANCELLED:
        raise TradewindError(f"Backfill {number} was cancelled.")


def _follow(database: Database, number: int, update: Callable[[Progress], None]) -> Progress:
    done, since, told = -1, time.monotonic(), ""
    while True:
        with suppress(Unavailable):  # the backfill outlives an outage, and so does this
            update(progress := backfills.progress(database, number))
            if progress.backfill.ended_at:
                return progress
            if progress.done != done:
                done, since = progress.done, time.monotonic()
            elif time.monotonic() - since > _PATIENCE:
                told, since = _tell_why(database, progress, told), time.monotonic()
        time.sleep(min(_POLL_INTERVAL * (1 + done / 1000), _SLOWEST_POLL))


def _tell_why(database: Database, progress: Progress, told: str) -> str:
    reasons = why.of_backfill(database, progress.backfill.dag_id, progress.backfill.id)
    roots = [root for reason in reasons for root in reason.roots()]
    text = printable("\n".join(why.in_lines(reasons)))
    if roots and all(root.cause in _DEAD_ENDS for root in roots):
        raise TradewindError(
            f"It cannot go on until this is mended, and then does so by itself.\n{text}"
        )
    causes = " ".join(root.cause for root in roots if root.needs_person)
    if causes and causes != told:
        say(text)
    return causes


@contextmanager
def _display() -> Iterator[Callable[[Progress], None]]:
    console, last = Console(stderr=True), -1

    def say_if_new(progress: Progress) -> None:
        nonlocal last
        if progress.done != last:
            say(_summary(progress))
        last = progress.done

    if not console.is_terminal:
        yield say_if_new
        return
    with Bar(BarColumn(), TextColumn("{task.description}", markup=False), console=console) as bar:
        row = bar.add_task("")
        yield lambda progress: bar.update(
            row,
            total=progress.backfill.size,
            completed=progress.done,
            description=_summary(progress),
        )


def _summary(progress: Progress) -> str:
    record = progress.backfill
    parts = [f"Backfill {record.id}: {progress.done:,} of {record.size:,} dates"]
    parts += [f"{progress.failed:,} failed"] * bool(progress.failed)
    parts += [f"{len(progress.under_way)} running"] * bool(progress.under_way)
    if progress.seconds_left and progress.seconds_left >= 1 and not record.ended_at:
        parts.append(f"about {span(timedelta(seconds=progress.seconds_left))} left")
    return ", ".join(parts)
