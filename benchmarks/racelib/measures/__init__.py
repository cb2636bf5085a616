"""How each workload is measured."""

from collections.abc import Callable

from ..meter import Result
from ..track import Track
from ..workloads import Workload
from . import cli, cold, cron, fair, parse, resting, runs

RUNS = ("chain", "wide", "mapped", "fleet")
MEASURES: dict[str, Callable[[Track, Workload], Result]] = {
    **dict.fromkeys(RUNS, runs.measure),
    "sensors": resting.sensors,
    "idle": resting.idle,
    "cron": cron.measure,
    "cli": cli.measure,
    "cold": cold.measure,
    "parse": parse.measure,
    "fair": fair.measure,
}
