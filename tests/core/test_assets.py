"""Each asset event goes to exactly one run of each DAG that listens for it."""

import random

import pytest
from core.sim import Sim
from core.specs import april, dag, minutes, task

from tradewind.model.assets import AssetKey, AssetSpec, Combination, Emission
from tradewind.model.events import AddAssetEvent

A, B = AssetKey("uri", "a"), AssetKey("uri", "b")


def event(uri, alias=None):
    return Emission(AssetSpec(uri, uri), alias=alias)


def taken(sim, dag_id="etl"):
    return [[each.uri for each in sim.store.events_of(dag_id, run.id)] for run in sim.runs(dag_id)]


def test_a_run_waits_for_all_or_for_any_and_takes_every_event_so_far(sim):
    sim.load(dag(task("t"), awaits=Combination("all", (A, B))))
    sim.load(dag(task("t"), dag_id="either", awaits=Combination("any", (A, B))))
    for uri in "aab":
        sim.advance(minutes(1))
        sim.order(AddAssetEvent(event(uri)))
    assert (taken(sim), taken(sim, "either")) == ([["a", "a", "b"]], [["a"], ["a"], ["b"]])


def test_only_a_task_that_succeeds_gives_its_events(sim):
    sim.load(dag(task("t"), awaits=A, rules=2))
    interval = {"data_interval_start": april(1), "data_interval_end": april(2)}
    source = sim.trigger(dag(task("bad"), task("good"), dag_id="source"), april(1), **interval)
    source.fail("bad", emissions=(event("a"),))
    assert sim.runs() == []

    source.succeed("good", emissions=(event("a"),))
    (run,) = (each.record for each in sim.runs())
    assert (run.logical_date, run.data_interval_start) == (sim.now, april(1))


def test_a_paused_dag_misses_events(sim):
    sim.load(dag(task("t"), awaits=A), paused=True)
    sim.order(AddAssetEvent(event("a")))
    sim.unpause()
    assert sim.runs() == []


@pytest.mark.parametrize("seed", range(20))
def test_no_event_is_stranded_or_taken_twice_whatever_the_timing(seed):
    dice = random.Random(seed)
    sim = Sim(restarts=lambda: dice.random() < 0.2)
    sim.load(dag(task("t"), awaits=A, max_active_runs=1))
    for _ in range(30):
        sim.send(*(AddAssetEvent(event("a")) for _ in range(dice.randrange(5))))
        if dice.random() < 0.4:
            sim.drain()
        sim.advance(minutes(dice.choice([0, 1])))
    for _ in range(2):
        sim.drain()
        sim.advance(minutes(1))

    assert sum(map(len, taken(sim))) == len(sim.store.events)
    assert all(taken(sim))
