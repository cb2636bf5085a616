"""A DAG that changes while a run of it is under way."""

import pytest
from core.sim import Sim
from core.specs import chain, dag, grouped, mapped, minutes, task

from tradewind.model.events import FailRun
from tradewind.model.schedule import Rules
from tradewind.model.states import Outcome


def test_a_run_takes_up_a_new_task_and_attempts_record_their_version(sim: Sim) -> None:
    old, new = dag(*chain("extract", "load")), dag(*chain("extract", "clean", "load"))
    run = sim.trigger(old)
    run.start("extract")
    sim.load(new)

    assert sim.drain() == ["extract", "clean", "load"]
    versions = [attempt.version for attempt in sim.store.attempts.values()]
    assert versions == [old.version(), new.version(), new.version()]


def test_a_finished_run_stays_as_it_was(sim: Sim) -> None:
    run = sim.trigger(dag(task("extract")))
    run.succeed("extract")
    sim.load(dag(task("load")))
    assert run.states == {"extract": "success"}


def test_a_dropped_task_is_stopped_and_removed_unless_it_has_ended(sim: Sim) -> None:
    run = sim.trigger(dag(task("done"), *chain("busy", "waiting", "kept")))
    run.succeed("done")
    run.start("busy")
    sim.load(dag(task("kept")))
    assert sim.store.told_to_stop == [run.attempt("busy").id]

    run.fail("busy")
    assert list(run.states.values()) == ["success", "removed", "removed", "queued"]


def test_a_task_that_is_put_back_runs_after_all(sim: Sim) -> None:
    run = sim.trigger(whole := dag(*chain("extract", "load")))
    sim.load(dag(task("extract")))
    sim.load(whole)
    assert (sim.drain(), run.state) == (["extract", "load"], "success")


def test_a_task_that_is_put_back_while_it_is_being_stopped_runs_again(sim: Sim) -> None:
    run = sim.trigger(whole := dag(*chain("extract", "load")))
    run.start("extract")
    sim.load(dag(task("load", pool="none")))
    sim.load(dag(*whole.tasks[:1], task("load", pool="none")))
    run.fail("extract")
    assert run.states["extract"] == "queued"


def test_new_options_apply_to_tasks_that_wait(sim: Sim) -> None:
    run = sim.trigger(dag(task("query", pool="typo"), task("flaky", retries=1)))
    run.fail("flaky")
    sim.load(dag(task("query"), task("flaky", retries=2)))
    assert run.states == {"query": "queued", "flaky": "up_for_retry"}

    sim.advance(minutes(5))
    assert run.attempt("flaky").max_tries == 2


def test_a_new_timeout_counts_from_the_start_of_the_run(sim: Sim) -> None:
    run = sim.trigger(dag(task("work")))
    sim.advance(minutes(5))
    sim.load(dag(task("work"), dagrun_timeout=60))
    assert run.record.reason == "timed_out"


def test_a_stored_branch_decision_binds_a_child_that_is_put_back(sim: Sim) -> None:
    run = sim.trigger(whole := dag(*chain("pick", "right"), task("left", "pick")))
    sim.load(dag(*chain("pick", "left")))
    run.succeed("pick", skips=("right",))
    sim.load(whole)
    assert run.states == {"pick": "success", "right": "skipped", "left": "queued"}


@pytest.mark.parametrize("by", ["order", "fail_fast"])
def test_a_run_that_is_being_stopped_starts_no_new_task(sim: Sim, by: str) -> None:
    tasks = task("bad"), task("slow")
    run = sim.trigger(dag(*tasks, fail_fast=by == "fail_fast"))
    run.start("slow")
    if by == "order":
        sim.order(FailRun("etl", run.record.run_id, "unwanted"))
    else:
        run.fail("bad")
    sim.load(dag(*tasks, task("new"), fail_fast=by == "fail_fast"))
    assert run.states["new"] == "skipped"


def test_a_longer_list_adds_instances_and_a_shorter_one_removes_them(sim: Sim) -> None:
    run = sim.trigger(dag(mapped("load", 2), task("sum", "load")))
    sim.load(dag(mapped("load", 3), task("sum", "load")))
    assert run.count("queued") == 3

    sim.load(dag(mapped("load", 1), task("sum", "load")))
    assert (sim.drain(), run.count("removed")) == (["load[0]", "sum"], 2)


def test_a_task_that_is_no_longer_mapped_runs_once(sim: Sim) -> None:
    run = sim.trigger(dag(mapped("load", 2)))
    sim.load(dag(task("load")))
    assert run.states == {"load[0]": "removed", "load[1]": "removed", "load": "queued"}


@pytest.mark.parametrize("rules", [2, 3])
def test_removed_instances_hold_nothing_back(sim: Sim, rules: Rules) -> None:
    run = sim.trigger(dag(mapped("load", 2), task("sum", "load"), rules=rules))
    run.succeed("load[0]")
    sim.load(dag(*chain("load", "sum"), rules=rules))
    assert (sim.drain(), run.state) == (["load", "sum"], "success")


def test_a_waiting_task_that_becomes_mapped_is_expanded(sim: Sim) -> None:
    run = sim.trigger(dag(task("load", pool="typo")))
    sim.load(dag(mapped("load", 2)))
    assert run.states == {"load[0]": "queued", "load[1]": "queued"}


def test_a_busy_task_that_becomes_mapped_is_expanded_for_its_retry(sim: Sim) -> None:
    run = sim.trigger(dag(task("load", retries=1, retry_delay=0)))
    sim.load(dag(mapped("load", 2, retries=1, retry_delay=0)))
    run.end("load", Outcome.FAILED)
    assert run.states == {"load[0]": "queued", "load[1]": "queued"}


def test_a_task_that_is_mapped_again_gets_its_instances_back(sim: Sim) -> None:
    run = sim.trigger(original := dag(task("first"), mapped("load", 2, "first")))
    sim.load(dag(*chain("first", "load")))
    sim.load(original)
    assert (sim.drain(), run.state) == (["first", "load[0]", "load[1]"], "success")


@pytest.mark.parametrize("over", [2, "list"])
def test_a_task_added_to_an_expanded_group_follows_each_index(sim: Sim, over: int | str) -> None:
    tasks = task("list"), grouped("get", over, "list")
    run = sim.trigger(dag(*tasks))
    run.succeed("list", map_length=2)
    run.succeed("get[1]")
    sim.load(dag(*tasks, grouped("put", over, "get")))
    assert sim.drain() == ["get[0]", "put[1]", "put[0]"]
