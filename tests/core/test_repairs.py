"""Clearing, marking, forcing and deleting."""

import pytest
from core.sim import Refused
from core.specs import april, chain, dag, grouped, mapped, minutes, task

from tradewind.model.events import ClearRun, DeleteRuns, FailRun
from tradewind.model.selection import Only
from tradewind.model.states import CallbackKind, TriggerRule


def test_a_cleared_task_runs_again_alone_and_goes_on_counting_its_tries(sim):
    run = sim.trigger(dag(*chain("extract", "load")))
    sim.drain()

    run.clear("extract")

    assert (run.state, run.record.end_date) == ("running", None)
    assert sim.drain() == ["extract"]
    assert (run.state, run["extract"].try_number, run["load"].try_number) == ("success", 2, 1)


def test_a_cleared_task_has_all_its_retries_again(sim):
    run = sim.trigger(dag(task("t", retries=1, retry_delay=0)))
    for _ in range(2):
        run.fail("t")
    run.clear("t")
    run.fail("t")
    assert (run.states, run["t"].try_number) == ({"t": "queued"}, 4)


def test_clearing_a_run_under_way_stops_its_attempt_before_another_starts(sim):
    run = sim.trigger(dag(task("t")))
    run.start("t")
    first = run.attempt("t")
    run.clear()
    assert (sim.store.told_to_stop, sim.live_attempts()) == ([first.id], [first])

    run.fail("t")
    assert (run.states, run["t"].try_number) == ({"t": "queued"}, 2)
    with pytest.raises(Refused, match="does not exist"):
        sim.order(ClearRun("etl", "another"))


@pytest.mark.parametrize("length", [0, 1, 5])
def test_a_mapped_task_takes_the_new_length_of_a_source_that_is_cleared(sim, length):
    run = sim.trigger(dag(task("list"), mapped("each", "list"), mapped("more", "each")))
    run.succeed("list", map_length=3)
    for index in range(3):
        run.succeed(f"each[{index}]", map_length=1)
    sim.drain()

    run.clear()
    run.succeed("list", map_length=length)
    for index in range(length):
        run.succeed(f"each[{index}]", map_length=1)

    assert sim.drain() == [f"more[{index}]" for index in range(length)]
    assert run.state == "success"
    assert run["each[2]"].state == ("success" if length > 2 else "removed")
    assert not length or run["each[0]"].try_number == 2


def test_a_mapped_group_grows_though_an_instance_is_slow_to_stop(sim):
    run = sim.trigger(dag(task("list"), grouped("a", "list", "list"), grouped("b", "list", "a")))
    run.succeed("list", map_length=1)
    run.start("a[0]")
    run.clear()
    run.succeed("list", map_length=2)
    run.fail("a[0]")

    assert sorted(sim.drain()) == ["a[0]", "a[1]", "b[0]", "b[1]"]
    assert run.state == "success"


def test_clearing_what_has_failed_takes_in_what_a_timeout_has_cut_short(sim):
    run = sim.trigger(dag(*chain("a", "b", "c"), dagrun_timeout=60))
    run.succeed("a")
    sim.advance(minutes(2))
    assert run.states == {"a": "success", "b": "skipped", "c": "skipped"}

    run.clear(only=Only.FAILED)

    assert sim.drain() == ["b", "c"]


def test_a_mark_on_an_ended_run_changes_its_state_and_calls_nobody_back(sim):
    run = sim.trigger(dag(task("t"), callbacks=tuple(CallbackKind)))
    run.fail("t", error="boom")
    sim.pause()
    ended = run.record.end_date
    sim.advance(minutes(5))

    run.mark("t", "success")

    assert (run.state, run.record.end_date, len(run.callbacks)) == ("success", ended, 1)
    assert (run["t"].marked_by, run["t"].error) == ("ada", None)
    sim.order(FailRun("etl", run.record.run_id))
    assert (run.state, run.states) == ("failed", {"t": "success"})


def test_a_mark_releases_the_run_that_depends_on_it(sim):
    spec = dag(task("t", depends_on_past=True))
    first, second = sim.trigger(spec, april(1)), sim.trigger(spec, april(2))
    first.fail("t")
    first.mark("t", "success")
    assert second.states == {"t": "queued"}


def test_a_forced_task_alone_passes_its_upstream_and_a_pause_but_not_its_pool(sim):
    sim.load(spec := dag(task("a"), task("b", "a", pool="spark")), paused=True)
    run = sim.trigger(spec)

    run.force("b")
    assert run.states == {"a": None, "b": "scheduled"}
    sim.set_pool("spark", 1)
    with pytest.raises(Refused, match="queued already"):
        run.force("b")

    assert sim.drain() == ["b"]


def test_a_run_gives_its_slot_to_the_cleared_one_that_it_depends_on(sim):
    spec = dag(task("t", depends_on_past=True), max_active_runs=1)
    first, second = sim.trigger(spec, april(1)), sim.trigger(spec, april(2))
    first.fail("t")
    assert (second.state, second.states) == ("running", {"t": None})

    first.clear()

    assert (first.state, second.state) == ("running", "queued")
    assert "holds the slot" in sim.store.notices[-1]
    assert sim.drain() == ["t", "t"]
    assert (first.state, second.state) == ("success", "success")


def test_a_run_keeps_its_slot_while_it_has_other_work(sim):
    spec = dag(task("t", depends_on_past=True), task("other"), max_active_runs=1)
    first, second = sim.trigger(spec, april(1)), sim.trigger(spec, april(2))
    first.fail("t")
    first.succeed("other")
    first.clear("t")
    assert (first.state, second.state) == ("queued", "running")

    second.succeed("other")

    assert (first.state, second.state) == ("running", "queued")


def test_a_drain_lets_the_runs_that_have_begun_finish_and_starts_no_other(sim):
    spec = dag(*chain("a", "b"), max_active_runs=1)
    first, second = sim.trigger(spec, april(1)), sim.trigger(spec, april(2))
    sim.pause(drains=True)

    assert sim.drain() == ["a", "b"]
    assert (first.state, second.state) == ("success", "queued")


def test_a_run_is_deleted_only_when_it_runs_nothing_and_then_holds_nobody_up(sim):
    spec = dag(task("t", depends_on_past=True))
    first, second = sim.trigger(spec, april(1)), sim.trigger(spec, april(2))
    with pytest.raises(Refused, match="tasks that are running"):
        sim.order(DeleteRuns("etl", (first.id,)))
    first.fail("t")

    sim.order(DeleteRuns("etl", (first.id,)))

    assert second.states == {"t": "queued"}


def test_a_forced_task_does_not_start_the_rest_of_a_run_that_has_no_slot(sim):
    spec = dag(*chain("a", "b"), max_active_runs=1)
    sim.trigger(spec, april(1))
    waiting = sim.trigger(spec, april(2))

    waiting.force("a")
    waiting.succeed("a")

    assert (waiting.state, waiting.states) == ("queued", {"a": "success", "b": None})


def test_a_retry_that_is_brought_forward_is_not_an_extra_one(sim):
    run = sim.trigger(dag(task("t", retries=1)))
    run.fail("t")
    run.force("t")
    run.fail("t")
    assert run.state == "failed"


def test_a_run_does_not_succeed_while_a_task_that_was_cut_short_is_left(sim):
    run = sim.trigger(dag(task("a"), task("b"), dagrun_timeout=60))
    sim.advance(minutes(2))
    run.clear("a")
    sim.drain()
    assert (run.state, run.states) == ("failed", {"a": "success", "b": "skipped"})


def test_a_run_that_is_marked_failed_still_tears_down(sim):
    down = task(
        "down", "up work", is_teardown=True, trigger_rule=TriggerRule.ALL_DONE_SETUP_SUCCESS
    )
    run = sim.trigger(dag(task("up", is_setup=True), task("work", "up"), down))
    run.succeed("up")

    sim.order(FailRun("etl", run.record.run_id))

    assert (sim.drain(), run.state) == (["down"], "failed")
