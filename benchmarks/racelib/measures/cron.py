"""From a schedule's tick to the start of its task."""

from __future__ import annotations

import math
import statistics
import time

from ..journal import Entry
from ..meter import Result
from ..track import Track
from ..workloads import Graph, Workload


def measure(track: Track, workload: Workload) -> Result:
    track.start(workload.dags())
    first = math.ceil(time.time() / 60) * 60

    def read_ticks() -> list[Entry]:
        # Each tick is keyed by its minute. The run made at start-up is not a tick.
        return [
            entry._replace(key=(*entry.key[:2], int(entry.start - first) // 60))
            for entry in track.journal.read_new()
            if entry.start >= first
        ]

    graph: Graph = {("cron", "tick", minute): [] for minute in range(workload.size)}
    deadline = min(first + 60 * workload.size, track.deadline())
    entries, result = track.collect(graph, deadline, read=read_ticks)
    if delays := [round(1000 * (entry.start % 60), 1) for entry in entries]:
        result |= {"delay_median_ms": statistics.median(delays), "delays_ms": delays}
    return result
