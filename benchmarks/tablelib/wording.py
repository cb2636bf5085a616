"""How the table and the chart put names and figures."""

from __future__ import annotations

from racelib.peers import PEERS

from .rows import Row

TIMES = "\N{MULTIPLICATION SIGN}"
NAMES = dict(zip(PEERS, ("Prefect", "DBOS", "Dagster"), strict=True))


def label(row: Row) -> str:
    if row.name in ("startup", "cli"):
        return row.figure.text[0].upper() + row.figure.text[1:]
    # The sizes of these two are of the observation, and not of the work.
    workload = row.ours.kind if row.name in ("cron", "idle") else row.ours.workload
    peer = NAMES.get(row.theirs.engine) if row.theirs else None
    return f"{f'{peer}, ' if peer else ''}`{workload}`: {row.figure.text}"


def number(value: float) -> str:
    """To three digits, or to the unit."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def ratio(advantage: float, more_is_better: bool) -> str:
    """Ours over theirs."""
    value = advantage if more_is_better else 1 / advantage
    return f"1/{number(1 / value)}" if value <= 0.5 else f"{number(value)}{TIMES}"
