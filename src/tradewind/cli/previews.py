"""Printing a preview: its rows on stdout, and what explains them on stderr."""

import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from math import ceil

from msgspec.structs import asdict

from tradewind.cli.output import Format, Row, say, show
from tradewind.operations.preview import NextRun, Preview
from tradewind.timetables.words import counted, length
from tradewind.timetables.zones import on_clock, zone_named

_MOST_NAMED = 5


def show_preview(preview: Preview, dag_id: str | None, output: Format) -> None:
    for label, text in _heading(preview, dag_id):
        say(f"{label:<10}{text}")
    say("")
    if output is not Format.TABLE:
        show([asdict(run) for run in preview.runs], output)
    elif preview.runs:
        show([_local_row(preview, run) for run in preview.runs], output)
    sys.stdout.flush()  # so that the notes come last, also in a pipe
    if notes := "\n".join(_notes(preview, dag_id)):
        say(f"\n{notes}" if preview.runs else notes)


def _heading(preview: Preview, dag_id: str | None) -> Iterator[tuple[str, str]]:
    written = "" if preview.schedule in preview.in_words else f" ({preview.schedule})"
    yield "Schedule", f"{preview.in_words}{written}, in {preview.timezone}"
    basis = ""
    if preview.rules_pinned:
        basis = ", guessed from the DAG's import and fixed by its first scheduled run"
    elif preview.rules_guessed:
        basis = ", guessed from the DAG's import" if dag_id else ", by default (see --rules)"
    yield "Rule set", f"{preview.rules}{basis}"
    if preview.coverage:
        yield "Runs", preview.coverage
    for label, date in ("Start", preview.start_date), ("End", preview.end_date):
        if date:
            yield label, _local(preview, date)
    yield "Catch-up", "On" if preview.catchup else "Off: dates that were missed get no run"
    yield "Now", _local(preview, preview.now.replace(microsecond=0))


def _local_row(preview: Preview, run: NextRun) -> Row:
    wait = timedelta(seconds=ceil((run.run_after - preview.now).total_seconds()))
    return {
        "logical_date": _local(preview, run.logical_date),
        "data_interval_start": _local(preview, run.data_interval_start, with_weekday=False),
        "data_interval_end": _local(preview, run.data_interval_end, with_weekday=False),
        "run_after": _local(preview, run.run_after),
        "run_id": run.run_id,
        "due": f"in {length(wait, most_units=2)}" if run.run_after > preview.now else "now",
    }


def _local(preview: Preview, moment: datetime, with_weekday: bool = True) -> str:
    local = on_clock(moment, zone := zone_named(preview.timezone))
    has_seconds = local.second or local.microsecond
    text = local.replace(tzinfo=None).isoformat(" ", "auto" if has_seconds else "minutes")
    if zone is not UTC:
        text += f" {local:%Z}"  # which tells the two passes of a repeated hour apart
    return f"{local:%a} {text}" if with_weekday else text


def _notes(preview: Preview, dag_id: str | None) -> Iterator[str]:
    if preview.due:
        how_many = ("More than " if preview.more_are_due else "") + counted(preview.due, "run")
        note = f"{how_many} {'is' if preview.due == 1 else 'are'} due at once."
        if preview.due > preview.max_active_runs:
            note += f" max_active_runs lets {preview.max_active_runs} go at a time."
        yield note
    if preview.is_paused:
        yield f"The DAG is paused, and starts no run until: tradewind dags unpause {dag_id}"
    for each in preview.passed_over[:_MOST_NAMED]:
        yield f"{_local(preview, each.logical_date)} is passed over: run {each.taken_by} has it."
    if more := len(preview.passed_over[_MOST_NAMED:]):
        yield f"For the same reason, the schedule passes over {counted(more, 'later date')}."
    yield from preview.notes
