"""Parsing: many new files, then an edit of one, then no change at all."""

from __future__ import annotations

import statistics
import time
from dataclasses import replace

from ..meter import Result
from ..processes import RaceError
from ..track import SETTLE_S, Track
from ..workloads import Dag, Workload

EDITS = 5
BETWEEN_EDITS_S = 1.2  # so that the edits fall evenly over a loop of one second
UNCHANGED_S = 30  # the default `min_file_process_interval`


def measure(track: Track, workload: Workload) -> Result:
    track.start()
    dags = workload.dags()
    meter = track.meter()
    result: Result = {"ok": True, "parse_s": deploy(track, dags), **meter.report()}
    time.sleep(SETTLE_S)
    edits, began = [], time.time()
    for number in range(EDITS):
        time.sleep((began + number * BETWEEN_EDITS_S - time.time()) % 1)
        edits.append(_edit(track, dags[number * len(dags) // EDITS], f"edit_{number}"))
    time.sleep(SETTLE_S)
    usage = track.rest(UNCHANGED_S)
    result |= {"edit_median_s": statistics.median(edits), "edit_max_s": max(edits)}
    result |= {f"unchanged_{name}": value for name, value in usage.items()}
    return result | {"unchanged_s": UNCHANGED_S}


def deploy(track: Track, dags: list[Dag]) -> float:
    """Move a folder of these files in, and return the seconds until all are stored."""
    engine, prefix = track.engine, _prefix(dags[0])
    staging = engine.home / prefix
    staging.mkdir()
    for dag in dags:
        dag.write(staging, track.journal.path)

    def stored() -> int:
        return int(engine.rest.ask(f"/dags?limit=1&dag_id_pattern={prefix}")["total_entries"])

    stored()  # signing in, and the server's first answer, are not part of parsing
    began, deadline = time.time(), track.deadline()
    staging.rename(engine.dags_folder / prefix)
    engine.announce_files()
    while (count := stored()) < len(dags):
        engine.check_alive()
        if time.time() > deadline:
            raise RaceError(f"only {count} of {len(dags)} files were stored in time")
        # Asking takes CPU from the parser, so it is done seldom until the end is near.
        left_s = (time.time() - began) * (len(dags) - count) / max(count, 1)
        time.sleep(min(max(left_s / 4, 0.05), 2 if count else 0.2))
    return time.time() - began


def _edit(track: Track, dag: Dag, name: str) -> float:
    """Add a task. The description, which is stored with it, shows when that has been seen."""

    def is_live() -> bool:
        (found,) = track.engine.rest.ask(f"/dags?dag_id_pattern={dag.dag_id}")["dags"]
        return bool(found["description"] == name)

    edited = replace(dag, tasks=dag.tasks | {name: []}, description=name)
    began = time.time()
    edited.write(track.engine.dags_folder / _prefix(dag), track.journal.path)
    if not track.wait(is_live, track.deadline(), poll_s=0.03):
        raise RaceError("an edit was not seen in time")
    return time.time() - began


def _prefix(dag: Dag) -> str:
    return dag.dag_id.partition("_")[0]
