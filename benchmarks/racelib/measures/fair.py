"""A chain's gaps while a large mapping expands and runs beside it, in a pool of its own."""

from __future__ import annotations

import time

from ..journal import Entry, gap_figures, gaps
from ..meter import Result
from ..processes import RaceError
from ..track import Track
from ..workloads import FAIR_POOL, Workload, graph_of

BESIDE_S = 30  # how long a slow chain is followed after the first mapped task


def measure(track: Track, workload: Workload) -> Result:
    if track.options.slots < 2:
        raise RaceError("this workload needs at least two slots")
    dags = _, chain = workload.dags()
    track.start(dags)
    track.engine.call("pools", "set", FAIR_POOL, str(track.options.slots // 2), "The mapping's")

    def enough(entries: list[Entry]) -> bool:
        items = _of_task(entries, "item")
        ended = len(_of_dag(entries, chain.dag_id)) == len(chain.tasks)
        return bool(items) and (ended or time.time() > items[0].start + BESIDE_S)

    entries, result = track.collect(graph_of(dags), track.deadline(), trigger=dags, enough=enough)
    if not result["ok"]:
        return result
    (source,), items = _of_task(entries, "source"), _of_task(entries, "item")
    links = _of_dag(entries, chain.dag_id)
    ended = len(links) == len(chain.tasks)
    if ended and links[-1].start < items[0].start:
        raise RaceError("the chain ended before the mapping had expanded")
    before = sum(link.start < source.end for link in links)
    waits = gaps(links[before - 1 :], chain.graph())
    if not ended:  # the wait that was cut short counts for as long as it had lasted
        waits.append(time.time() - links[-1].end)
    result |= {"expansion_s": items[0].start - source.end, "mapped_ran": len(items)}
    return result | {"gaps": len(waits)} | gap_figures(waits)


def _of_dag(entries: list[Entry], dag_id: str) -> list[Entry]:
    return [entry for entry in entries if entry.key[0] == dag_id]


def _of_task(entries: list[Entry], task_id: str) -> list[Entry]:
    return [entry for entry in entries if entry.key[1] == task_id]
