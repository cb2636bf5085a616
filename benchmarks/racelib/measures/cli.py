"""Commands, from launch to exit, beside the running services."""

from __future__ import annotations

import statistics
import time

from ..meter import Result
from ..processes import RaceError
from ..track import Track
from ..workloads import Workload

PAUSE_S = 0.5  # for the engine to close the run, so that it does not slow the next call


def measure(track: Track, workload: Workload) -> Result:
    (dag,) = workload.dags()
    track.start([dag])
    lists, triggers = [], []
    for _ in range(workload.size):
        lists.append(_time(track, dag.dag_id, "list"))
        triggers.append(_time(track, "", "trigger", dag.dag_id))
        if not track.wait(lambda: bool(track.journal.read_new()), track.deadline()):
            raise RaceError("a triggered run did not start")
        time.sleep(PAUSE_S)
    return {
        "ok": True,
        "list_median_s": statistics.median(lists),
        "trigger_median_s": statistics.median(triggers),
    }


def _time(track: Track, expected: str, *args: str) -> float:
    began = time.monotonic()
    if expected not in track.engine.call("dags", *args):
        raise RaceError(f"`dags {args[0]}` did not print {expected!r}")
    return time.monotonic() - began
