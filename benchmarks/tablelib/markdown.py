"""The results as Markdown."""

from __future__ import annotations

from collections.abc import Iterable

from .heats import needed
from .results import Results
from .rows import Heat, Row, Section
from .wording import label, number, ratio

VERDICTS = {True: "met", False: "**missed**", None: ""}


def render(sections: list[Section], results: Results) -> str:
    parts = []
    for section in sections:
        if any(results.of(heat) for heat in needed(section.rows)):
            parts += [f"### {section.title}", _table(section, results)]
    heats = needed([row for section in sections for row in section.rows])
    return "\n\n".join([*parts, _circumstances(heats, results)]) if parts else "No results."


def _table(section: Section, results: Results) -> str:
    header = ["", section.other_side, "Tradewind", "Ratio", "Target", "", "On SQLite"]
    width = len(header) - (not any(row.sqlite for row in section.rows))
    lines = [header, ["---"] * width, *(_cells(row, results) for row in section.rows)]
    return "\n".join(f"| {' | '.join(line[:width])} |" for line in lines)


def _cells(row: Row, results: Results) -> list[str]:
    figure, reading = row.figure, results.read(row)

    def cell(heat: Heat | None, value: float | None) -> str:
        if value is not None:
            return number(value) + figure.unit
        return "" if not heat else "failed" if results.has_failed(heat) else "not run"

    return [
        label(row),
        cell(row.theirs, reading.theirs),
        cell(row.ours, reading.ours),
        ratio(reading.advantage, figure.more_is_better) if reading.advantage else "",
        row.target.text(figure.unit, figure.more_is_better) if row.target else "",
        VERDICTS[reading.is_met],
        cell(row.sqlite, reading.sqlite),
    ]


def _circumstances(heats: list[Heat], results: Results) -> str:
    records = [record for heat in heats for record in results.of(heat)]
    began = sorted(record["began"] for record in records)
    minutes = sum(record["seconds"] for record in records) / 60
    lines = [
        f"Machine: {_distinct(record['machine'] for record in records)}.",
        f"Versions: {_distinct(record['version'] for record in records)}.",
        f"The runs began from {began[0]} to {began[-1]}, and took {minutes:.0f} minutes.",
    ]
    cut_off = [
        f"{heat.engine} on `{heat.workload}` after {result['ran']:,} tasks"
        for heat in heats
        for result in (record["result"] for record in results.of(heat))
        if result.get("cut_off") and heat.kind != "fair"  # which never waits for its mapping
    ]
    return "\n".join(lines + [f"Cut off: {_distinct(cut_off)}."] * bool(cut_off))


def _distinct(texts: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(texts))
