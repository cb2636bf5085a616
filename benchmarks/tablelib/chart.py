"""The ratios to Airflow as an SVG bar chart, on a logarithmic scale."""

from __future__ import annotations

import math
from html import escape

from .results import Results
from .rows import Row
from .targets import Better
from .wording import TIMES, label, number

# Mid-tones on no background, which can be read on a white page and on a black one.
INK, MET, MISSED = "#768390", "#2f81f7", "#db6d28"
WIDTH, LEFT, RIGHT, TOP, PITCH = 900, 300, 660, 86, 30


def draw(rows: list[Row], results: Results) -> str | None:
    """Of the rows whose target is a ratio. There is no chart until one of them has both sides."""
    bars = [
        (row, row.target.times, reading)
        for row in rows
        if isinstance(row.target, Better) and (reading := results.read(row)).advantage
    ]
    if not bars:
        return None
    powers = [math.log10(n) for _, times, reading in bars for n in (1, times, reading.advantage)]
    low, high = min(powers), max(powers) + 0.1
    bottom = TOP + PITCH * len(bars)

    def x_of(value: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log10(value) - low) / (high - low)

    parts = [
        _text(0, 20, "How many times better than Airflow", 'font-size="18" font-weight="600"'),
        *_legend(42),
        _text(RIGHT + 10, TOP - 8, "Ratio", 'font-weight="600"'),
        _text(WIDTH, TOP - 8, "Airflow → Tradewind", 'font-weight="600" text-anchor="end"'),
    ]
    for tick in (10.0**power for power in range(math.ceil(low), math.floor(high) + 1)):
        parts.append(_box(x_of(tick), TOP, 1, bottom - TOP, INK, 'opacity="0.35"'))
        parts.append(_text(x_of(tick), bottom + 18, f"{tick:,g}{TIMES}", 'text-anchor="middle"'))
    for index, (row, times, reading) in enumerate(bars):
        y, colour = TOP + PITCH * index, MET if reading.is_met else MISSED
        start, end = sorted([x_of(1), x_of(reading.advantage)])
        figures = f"{number(reading.theirs)} → {number(reading.ours)}{row.figure.unit}"
        emphasis = f'font-weight="600" fill="{colour}"'
        parts += [
            _text(LEFT - 10, y + 20, label(row).replace("`", ""), 'text-anchor="end"'),
            _box(start, y + 7, end - start, 16, colour),
            _box(x_of(times) - 1.5, y + 2, 3, 26, INK),
            _text(RIGHT + 10, y + 20, number(reading.advantage) + TIMES, emphasis),
            _text(WIDTH, y + 20, figures, 'text-anchor="end"'),
        ]
    width, height = WIDTH + 20, bottom + 32
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" role="img"'
            f' viewBox="-10 0 {width} {height}" font-family="system-ui, sans-serif"'
            f' font-size="13" fill="{INK}">',
            "<title>Tradewind's ratio to Airflow on each workload, and its target</title>",
            *parts,
            "</svg>\n",
        ]
    )


def _legend(y: float) -> list[str]:
    return [
        _box(0, y - 10, 18, 12, MET),
        _text(24, y, "Met"),
        _box(70, y - 10, 18, 12, MISSED),
        _text(94, y, "Missed"),
        _box(162, y - 12, 3, 16, INK),
        _text(172, y, "Target"),
    ]


def _box(x: float, y: float, width: float, height: float, fill: str, more: str = "") -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{fill}" {more}/>'


def _text(x: float, y: float, content: str, more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" {more}>{escape(content)}</text>'
