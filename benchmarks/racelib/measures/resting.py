"""What an engine uses with nothing to run, or with nothing but sensors that wait."""

from __future__ import annotations

from ..meter import Result
from ..track import Track
from ..workloads import Workload, graph_of

CALM_DOWN_S = 70  # after the last sensor's first poke, for an engine to let go of what that took
WAITING_S = 120  # two of the sensors' default intervals


def idle(track: Track, workload: Workload) -> Result:
    track.start()
    return {"ok": True, **track.rest(workload.size)}


def sensors(track: Track, workload: Workload) -> Result:
    """More sensors than slots can all begin only if those that wait hold none."""
    dags = workload.dags()
    track.start(dags)
    before = {"before_pss_mb": track.meter().report()["peak_pss_mb"]}
    _, result = track.collect(graph_of(dags), track.deadline(), trigger=dags)
    if not result["ok"]:
        return result | before
    track.rest(CALM_DOWN_S)
    waiting = {f"waiting_{name}": value for name, value in track.rest(WAITING_S).items()}
    ended = len(track.journal.read_new())
    return (
        result | before | waiting | {"waiting_s": WAITING_S, "ok": not ended, "duplicated": ended}
    )
