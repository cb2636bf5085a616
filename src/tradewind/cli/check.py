"""`tradewind check`."""

import signal
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tradewind.cli.common import Output
from tradewind.cli.output import Format, printable, show_whole
from tradewind.model.text import some_of

if TYPE_CHECKING:
    from tradewind.operations.checking.report import File, Finding, Report

_FOUND_WANTING = 3  # as 1 and 2 mean that nothing was checked
_MOST_NAMED = 5
_HEADINGS = {
    "runs": "Runs as it is",
    "needs_providers": "Needs providers",
    "needs_libraries": "Needs libraries",
    "unsupported": "Uses something unsupported",
    "undecided": "Undecided",
    "fails": "Does not load",
    "differs": "Differs from Airflow",
}


def check(
    path: Annotated[
        Path | None, typer.Argument(help="A folder or a file. [default: the DAG folder]")
    ] = None,
    address: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="DB_URL", help="Airflow's database, if the settings name another."
        ),
    ] = None,
    against: Annotated[
        Path | None, typer.Option(help="An `airflow` command, with which to compare each DAG.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    output: Output = Format.TABLE,
) -> None:
    """Tell whether DAG files and settings would work here. It runs no task and writes nothing."""
    from tradewind.operations import checking

    # As CI cancels a job. The temporary folder may hold a copy of airflow.cfg, and must go.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    report = checking.run(path, address, against)
    if output.is_structured:
        show_whole(report, output)
    else:
        sections = (*_files(report), _warnings(report), _settings(report), _summary(report))
        print(printable("\n\n".join(filter(None, map("\n".join, sections)))))
    if report.has_errors or (strict and report.has_warnings):
        raise typer.Exit(_FOUND_WANTING)


def _files(report: "Report") -> Iterator[list[str]]:
    for verdict, heading in _HEADINGS.items():
        if files := [file for file in report.files if file.verdict == verdict]:
            yield [f"{heading}:", *(line for file in files for line in _file(file))]


def _file(file: "File") -> Iterator[str]:
    by_rules = defaultdict(list)
    for dag in file.dags:
        by_rules[dag.rules].append(dag.dag_id)
    dags = "; ".join(
        f"{some_of(ids, _MOST_NAMED)} (rule set {rules})" for rules, ids in by_rules.items()
    )
    dags = dags or ("" if file.errors else "no DAGs")
    yield f"  {file.path}: {dags}" if dags else f"  {file.path}"
    for error in file.errors:
        yield f"    {_place(error)}: {error.message}".replace("\n", "\n      ")


def _warnings(report: "Report") -> Iterator[str]:
    """Each is said once, however many files share it."""
    places: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for warning in (warning for file in report.files for warning in file.warnings):
        places[warning.message][_place(warning)] = None
    if places:
        yield "Warnings:"
    for message, where in places.items():
        yield f"  {message}\n    {some_of(list(where), _MOST_NAMED)}"


def _settings(report: "Report") -> Iterator[str]:
    counts = Counter(each.verdict for each in report.settings)
    if not counts:
        yield "Settings: none are given. Set AIRFLOW_HOME to the folder that holds airflow.cfg."
        return
    yield f"Settings: {', '.join(f'{n} {verdict}' for verdict, n in sorted(counts.items()))}."
    for each in report.settings:
        if each.verdict in ("unsupported", "wrong"):
            yield f"  [{each.section}] {each.key} is {each.verdict}. {each.reason}"


def _summary(report: "Report") -> Iterator[str]:
    yield from report.notices
    if report.database:
        yield f"Variables, Connections, pools and past runs were read from {report.database}."
    if report.airflow:
        yield f"The files that load were compared with Airflow {report.airflow}."
    counts = Counter(str(file.verdict) for file in report.files)
    warnings = sum(len(file.warnings) for file in report.files)
    verdicts = (f"{heading}: {counts[v]:,}." for v, heading in _HEADINGS.items() if counts[v])
    yield f"{' '.join(verdicts)} Warnings: {warnings:,}."
    if providers := sorted({name for file in report.files for name in file.providers}):
        yield f"Run this, and check again: tradewind providers install {' '.join(providers)}"


def _place(finding: "Finding") -> str:
    line = f":{finding.line}" if finding.line else ""
    return f"{finding.file}{line}" + (f" ({finding.dag_id})" if finding.dag_id else "")
