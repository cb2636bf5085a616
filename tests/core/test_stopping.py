"""Ending work early: timeouts, `fail_fast`, and people's orders."""

import pytest
from core.sim import Refused, Sim
from core.specs import chain, dag, minutes, task

from tradewind.model.events import FailRun
from tradewind.model.report import Report
from tradewind.model.states import Outcome, TriggerRule


def test_a_run_that_times_out_ends_once_its_attempts_have(sim: Sim) -> None:
    run = sim.trigger(dag(*chain("slow", "next"), task("unclaimed"), dagrun_timeout=600))
    run.start("slow")
    sim.advance(minutes(9))
    assert sim.store.told_to_stop == []

    sim.advance(minutes(1))
    assert run.states == {"slow": "running", "next": "skipped", "unclaimed": "skipped"}
    assert run.state == "running"

    sim.restart()
    assert sim.store.told_to_stop == [run.attempt("slow").id]

    run.fail("slow")
    assert (run.count("skipped"), run.state, run.record.reason) == (3, "failed", "timed_out")


def test_a_retry_that_is_due_as_the_run_times_out_is_not_begun(sim: Sim) -> None:
    run = sim.trigger(dag(task("flaky", retries=1, retry_delay=600), dagrun_timeout=600))
    run.fail("flaky")
    sim.advance(minutes(10))
    assert (run.states, run["flaky"].try_number) == ({"flaky": "skipped"}, 1)


def test_time_in_the_queue_does_not_count_towards_a_runs_timeout(sim: Sim) -> None:
    sim.load(spec := dag(task("work"), dagrun_timeout=600), paused=True)
    run = sim.trigger(spec)
    sim.advance(minutes(60))
    sim.unpause()
    sim.advance(minutes(9))
    run.succeed("work")
    assert (run.state, sim.next_timer()) == ("success", None)


def test_a_run_that_finished_in_time_while_the_scheduler_was_down_succeeds(sim: Sim) -> None:
    run = sim.trigger(dag(task("work"), dagrun_timeout=600))
    reports = sim.complete(run.attempt("work"), Report(Outcome.SUCCESS))
    sim.stop()
    sim.now += minutes(60)
    sim.send(*reports)
    assert (run.states, run.state) == ({"work": "success"}, "success")


def test_a_run_that_overran_while_the_scheduler_was_down_starts_nothing_more(sim: Sim) -> None:
    run = sim.trigger(dag(*chain("extract", "load"), dagrun_timeout=600))
    reports = sim.complete(run.attempt("extract"), Report(Outcome.SUCCESS))
    sim.stop()
    sim.now += minutes(60)
    sim.send(*reports)
    assert run.states == {"extract": "success", "load": "skipped"}
    assert (run.record.reason, len(sim.store.attempts)) == ("timed_out", 1)


def test_fail_fast_stops_everything_but_teardowns(sim: Sim) -> None:
    drop = task("drop", "slow", is_teardown=True, trigger_rule=TriggerRule.ALL_DONE_SETUP_SUCCESS)
    run = sim.trigger(dag(task("bad"), task("slow"), task("unclaimed"), drop, fail_fast=True))
    run.start("slow")
    run.fail("bad")
    assert run.states == {"bad": "failed", "slow": "running", "unclaimed": "skipped", "drop": None}

    run.succeed("slow")
    assert run.states["slow"] == "failed"
    assert (sim.drain(), run.state) == (["drop"], "failed")


def test_fail_fast_waits_until_retries_are_spent(sim: Sim) -> None:
    run = sim.trigger(dag(task("flaky", retries=1), task("other"), fail_fast=True))
    run.fail("flaky")
    assert run.states == {"flaky": "up_for_retry", "other": "queued"}


def test_a_run_that_fails_fast_fails_though_its_leaves_are_only_skipped(sim: Sim) -> None:
    # Airflow 2.11 calls this run a success, and so sends no alert.
    run = sim.trigger(dag(*chain("extract", "load"), fail_fast=True))
    run.fail("extract")
    assert run.states == {"extract": "failed", "load": "skipped"}
    assert (run.state, run.record.reason) == ("failed", "task_failure")


def test_fail_fast_leaves_a_mark_that_a_person_has_made(sim: Sim) -> None:
    run = sim.trigger(dag(task("bad"), task("slow"), fail_fast=True))
    run.start("slow")
    run.mark("slow", "success")
    run.fail("bad")
    run.fail("slow")
    assert run.states == {"bad": "failed", "slow": "success"}


@pytest.mark.parametrize("fail_fast", [False, True])
def test_failing_a_run_fails_what_has_started_and_skips_the_rest(sim: Sim, fail_fast: bool) -> None:
    tasks = task("flaky", retries=1), task("waits"), *chain("unclaimed", "next")
    run = sim.trigger(dag(*tasks, fail_fast=fail_fast))
    run.fail("flaky")
    run.end("waits", Outcome.DEFERRED)
    sim.order(FailRun("etl", run.record.run_id, "interrupted"))

    assert list(run.states.values()) == ["failed", "failed", "skipped", "skipped"]
    assert (run.state, run.record.reason, sim.next_timer()) == ("failed", "interrupted", None)


@pytest.mark.parametrize("reason", ["unwanted", ""])
def test_a_queued_run_can_be_failed_once(sim: Sim, reason: str) -> None:
    sim.load(spec := dag(task("work")), paused=True)
    run = sim.trigger(spec)
    sim.order(FailRun("etl", run.record.run_id, reason))
    sim.unpause()
    assert (run.state, run.states) == ("failed", {"work": "skipped"})
    sim.order(FailRun("etl", run.record.run_id, "again"))
    assert run.record.reason == (reason or "marked_failed")


def test_a_marked_task_keeps_its_slot_until_its_attempt_has_ended(sim: Sim) -> None:
    sim.configure(parallelism=1)
    run = sim.trigger(dag(*chain("stuck", "next", retries=3, priority=2), task("other")))
    run.start("stuck")
    run.mark("stuck", "success")
    assert run.states == {"stuck": "running", "next": None, "other": "scheduled"}

    run.fail("stuck")
    assert run.states == {"stuck": "success", "next": "queued", "other": "scheduled"}


def test_a_marked_task_that_waits_for_a_slot_never_starts(sim: Sim) -> None:
    run = sim.trigger(dag(task("marked", pool="db"), task("other", pool="db")))
    run.mark("marked", "skipped")
    sim.set_pool("db", 2)
    assert sim.drain() == ["other"]


def test_a_task_can_be_marked_only_as_finished(sim: Sim) -> None:
    run = sim.trigger(dag(*chain("extract", "load")))
    run.succeed("extract")
    with pytest.raises(Refused, match="final state only"):
        run.mark("load", "running")
    assert run.states == {"extract": "success", "load": "queued"}
