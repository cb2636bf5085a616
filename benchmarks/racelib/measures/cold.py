"""Many files with heavy imports, which have never run, all due on one minute."""

from __future__ import annotations

import math
import time
from dataclasses import replace

from ..meter import Result
from ..processes import RaceError
from ..track import SETTLE_S, Track
from ..workloads import Dag, Workload, graph_of
from .parse import deploy

SAMPLE = 16
MARGIN = 1.25


def measure(track: Track, workload: Workload) -> Result:
    track.start()
    before = track.meter().report()["peak_pss_mb"]
    dags = workload.dags()
    due = _minute_after_parsing(track, dags)
    tick = time.gmtime(due)
    daily = f"{tick.tm_min} {tick.tm_hour} * * *"
    parse_s = deploy(track, [replace(dag, schedule=daily, start_date=due - 60) for dag in dags])
    if time.time() > due - SETTLE_S:
        raise RaceError("parsing was slower than its sample, and ran into the minute")
    time.sleep(due - 0.5 - time.time())
    entries, result = track.collect(graph_of(dags), due + track.options.timeout_s)
    result |= {"parse_s": parse_s, "before_pss_mb": before}
    if entries:
        first = min(entry.start for entry in entries)
        if first < due:
            raise RaceError("a task ran before it was due")
        result |= {"first_task_s": first - due, "total_s": max(e.end for e in entries) - due}
    return result


def _minute_after_parsing(track: Track, dags: list[Dag]) -> int:
    """The files must name it before they are parsed, so samples of their like are timed first."""
    for name in "first", "second":  # the first bears what is paid only once
        sample = [replace(dag, dag_id=f"{name}_{n}") for n, dag in enumerate(dags[:SAMPLE])]
        expected_s = deploy(track, sample) * len(dags) / len(sample)
    return 60 * math.ceil((time.time() + MARGIN * expected_s + 2 * SETTLE_S) / 60)
