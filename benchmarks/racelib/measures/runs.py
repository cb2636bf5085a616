"""Triggered runs: how many tasks a second, and how long between one and the next."""

from __future__ import annotations

import time

from ..journal import Entry, gap_figures, gaps
from ..meter import Result
from ..track import Track
from ..workloads import Workload, graph_of


def measure(track: Track, workload: Workload) -> Result:
    dags = workload.dags()
    track.start(dags)
    graph, cut_off_s = graph_of(dags), track.options.cut_off_s

    def is_cut_off(entries: list[Entry]) -> bool:
        if cut_off_s is None or not entries:
            return False
        return time.time() >= max(entries[0].start, track.triggered_at) + cut_off_s

    began = time.time()
    entries, result = track.collect(graph, track.deadline(), trigger=dags, enough=is_cut_off)
    result["triggering_s"] = track.triggered_at - began
    if not entries:
        return result
    first = min(entry.start for entry in entries)
    last = time.time() if result["missing"] else max(entry.end for entry in entries)
    # Creating the runs is a cost of all the tasks, so a part of them must not be charged with it.
    since = max(first, track.triggered_at) if result["cut_off"] else first
    result["first_task_s"] = first - began
    result["total_s"] = last - began
    result["tasks_per_s"] = sum(entry.end >= since for entry in entries) / max(last - since, 1e-6)
    if workload.kind == "chain" and (waits := gaps(entries, graph)):
        result |= gap_figures(waits)
    return result
