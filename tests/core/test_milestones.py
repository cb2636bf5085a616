"""What `core` tells those who measure."""

from core.sim import Sim
from core.specs import dag, mapped, minutes, task

from tradewind.model.milestones import AttemptClosed, TaskFinished, TryScheduled
from tradewind.model.states import Outcome


def told(sim, kind):
    return [m for changes in sim.last_batch for m in changes.milestones if isinstance(m, kind)]


def test_only_the_first_attempt_of_a_try_has_waited_since_it_was_ready(sim: Sim) -> None:
    run, ready = sim.trigger(dag(task("wait"))), sim.now
    assert len(told(sim, TryScheduled)) == 1
    seen = []
    for outcome in (Outcome.DEFERRED, Outcome.TRIGGERED, Outcome.SUCCESS):
        sim.advance(minutes(1))
        sim.restart()
        assert told(sim, object) == []
        run.end("wait", outcome)
        seen += [(m.ready_at, m.is_trigger, m.state) for m in told(sim, AttemptClosed)]
        assert told(sim, TryScheduled) == []

    assert seen == [(ready, False, "deferred"), (None, True, "scheduled"), (None, False, "success")]
    assert [m.state for m in told(sim, TaskFinished)] == ["success"]


def test_a_census_tells_tasks_from_slots_and_lists_a_pool_that_is_missed(sim: Sim) -> None:
    sim.set_pool("spark", 5)
    wide = mapped("load", 4, pool="spark", pool_slots=2)
    run = sim.trigger(dag(wide, task("lost", pool="typo")))
    run.start("load[0]")

    census = sim._core.take_census()
    spark, typo = census.pools["spark"], census.pools["typo"]
    assert census.tasks == {"running": 1, "queued": 1, "scheduled": 3}
    assert (spark.used, spark.slots) == (4, {"running": 2, "queued": 2, "scheduled": 4})
    assert (typo.capacity, typo.tasks) == (0, {"scheduled": 1})

    run.mark("lost", "failed")
    assert "typo" not in sim._core.take_census().pools
