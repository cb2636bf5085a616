"""The table: what is run, which figure is read from it, and every target."""

from __future__ import annotations

from collections.abc import Callable
from operator import itemgetter
from typing import Any, NamedTuple

from .targets import AtLeast, Better, Same, Target, Under


class Heat(NamedTuple):
    """One engine on one workload."""

    engine: str
    kind: str
    size: int

    @property
    def workload(self) -> str:
        return f"{self.kind}:{self.size}"


class Figure(NamedTuple):
    text: str
    unit: str
    read: Callable[[dict[str, Any]], float]
    more_is_better: bool = False


class Row(NamedTuple):
    name: str  # by which it is chosen
    figure: Figure
    target: Target | None
    ours: Heat
    theirs: Heat | None = None
    sqlite: Heat | None = None


class Section(NamedTuple):
    title: str
    other_side: str
    rows: list[Row]


SIZES = {
    "fleet": 22_000,
    "wide": 500,
    "mapped": 500,
    "chain": 100,
    "cron": 2,
    "idle": 30,
    "cli": 5,
    "cold": 500,
    "parse": 1_000,
    "fair": 10_000,
    "scheduler": 22_000,
    "history": 10_000_000,  # rows, beside the tasks of `scheduler`
}
TEMPLATE_BUDGET_MB = 1024  # the default of `[core] template_memory_mb`

RATE = Figure("tasks a second", "", itemgetter("tasks_per_s"), more_is_better=True)
MEMORY = Figure("peak memory", " MB", itemgetter("peak_pss_mb"))
ADDED_MEMORY = Figure("memory added", " MB", lambda r: r["peak_pss_mb"] - r["before_pss_mb"])
GAP = Figure("median gap", " ms", itemgetter("gap_median_ms"))
LONGEST_GAP = Figure("longest gap", " ms", itemgetter("gap_max_ms"))
SPREAD = Figure("p99 gap over the median", "", lambda r: r["gap_p99_ms"] / r["gap_median_ms"])
DELAY = Figure("tick to task start", " ms", itemgetter("delay_median_ms"))
IDLE_CPU = Figure("share of a core", "%", lambda r: 100 * r["cpu_s"] / r["size"])
STARTUP = Figure("empty home to first task", " s", itemgetter("startup_s"))
LIST = Figure("`dags list`", " s", itemgetter("list_median_s"))
TRIGGER = Figure("`dags trigger`", " s", itemgetter("trigger_median_s"))
LAST_END = Figure("the minute to the last task's end", " s", itemgetter("total_s"))
PARSING = Figure("until all are stored", " s", itemgetter("parse_s"))
EDIT = Figure("slowest edit to go live", " s", itemgetter("edit_max_s"))
UNCHANGED_CPU = Figure(
    "share of a core, unchanged", "%", lambda r: 100 * r["unchanged_cpu_s"] / r["unchanged_s"]
)
COST = Figure(
    "CPU for each task",
    " µs",
    lambda r: 1e6 * sum(r[f"{who}cpu_s_per_task"] for who in ("", "worker_", "db_")),
)

AGAINST_AIRFLOW: list[tuple[str, Figure, Target | None]] = [
    ("fleet", RATE, Better(100)),
    ("fleet", MEMORY, Under(400)),
    ("wide", RATE, Better(40)),
    ("mapped", RATE, Better(40)),
    ("chain", GAP, Better(40)),
    ("chain", SPREAD, Under(3)),
    ("cron", DELAY, Better(10)),
    ("idle", MEMORY, Better(6)),
    ("idle", IDLE_CPU, Under(1)),
    ("startup", STARTUP, Better(10)),
    ("cli", LIST, Better(10)),
    ("cli", TRIGGER, Better(10)),
    ("cold", LAST_END, Better(10)),
    ("cold", ADDED_MEMORY, Under(TEMPLATE_BUDGET_MB)),
    ("parse", PARSING, Better(5)),
    ("parse", EDIT, Under(1)),
    ("parse", UNCHANGED_CPU, Under(1)),  # "next to nothing": what is asked of `idle`
    ("fair", GAP, None),
    ("fair", LONGEST_GAP, Under(100)),
]
AGAINST_PEERS: list[tuple[str, str, Figure, Target | None]] = [
    ("prefect", "wide", RATE, Better(1)),
    ("prefect", "chain", GAP, Better(1)),
    ("dbos", "wide", RATE, Better(5)),
    ("dbos", "chain", GAP, None),
    ("dagster", "wide", RATE, None),
    ("dagster", "chain", GAP, None),
]
SCHEDULER_RATE = AtLeast(5_000)
SCHEDULER_GROWTH = 10  # times as many tasks, at the same cost for each


def size_of(kind: str, shrink: int) -> int:
    return max(SIZES[kind] // shrink, 2 if kind == "chain" else 1)


def sections(shrink: int = 1) -> list[Section]:
    def heat(engine: str, kind: str) -> Heat:
        kind = "chain" if kind == "startup" else kind  # every race starts from an empty home
        return Heat(engine, kind, size_of(kind, shrink))

    airflow = [
        Row(
            name, figure, target, *(heat(side, name) for side in ("tradewind", "airflow", "sqlite"))
        )
        for name, figure, target in AGAINST_AIRFLOW
    ]
    peers = [
        Row("peers", figure, target, heat("reuse", kind), heat(peer, kind))
        for peer, kind, figure, target in AGAINST_PEERS
    ]
    base = heat("tradewind", "scheduler")
    scheduler = [
        Row("scheduler", RATE, SCHEDULER_RATE, base, sqlite=heat("sqlite", "scheduler")),
        Row("scheduler", COST, Same(), base._replace(size=SCHEDULER_GROWTH * base.size), base),
        Row("history", COST, Same(), heat("tradewind", "history"), base),
    ]
    return [
        Section("Against Airflow", "Airflow", airflow),
        Section("With `task_isolation = reuse`, against the peers", "The peer", peers),
        Section("The scheduler alone", f"At `{base.workload}`", scheduler),
    ]
