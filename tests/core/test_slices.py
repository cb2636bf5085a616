"""A mapped task that is too long for one batch."""

from datetime import timedelta

import pytest
from core.specs import april, dag, mapped, marking, task

from tradewind.model.report import Report
from tradewind.model.states import Outcome

LENGTH = 30
FAN_OUT = task("list"), mapped("load", "list"), task("sum", "load")
LOADS = [f"load[{n}]" for n in range(LENGTH)]


@pytest.fixture(autouse=True)
def small_slices(sim):
    sim.configure(parallelism=2, slice=3)


def begin_expanding(sim, run, name="list"):
    sim.step(*sim.complete(run.attempt(name), Report(Outcome.SUCCESS, map_length=LENGTH)))


def test_another_run_goes_on_while_one_expands(sim):
    run = sim.trigger(dag(*FAN_OUT))
    chain = sim.trigger(dag(task("a", priority=9), task("b", "a", priority=9), dag_id="chain"))

    begin_expanding(sim, run)
    sim.step(*sim.complete(chain.attempt("a"), Report(Outcome.SUCCESS)))

    assert chain.states["b"] == "queued"
    assert LOADS[-2] not in run.states
    assert (sim.drain(), run.state) == ([LOADS[0], "b", *LOADS[1:], "sum"], "success")


def test_what_another_dag_asks_of_the_store_does_not_hurry_an_expansion(sim):
    run = sim.trigger(dag(*FAN_OUT))
    tasks = task("a"), task("b", "a", depends_on_past=True)
    other = sim.trigger(dag(*tasks, dag_id="other"), april(1))

    begin_expanding(sim, run)
    sim.step(*sim.complete(other.attempt("a"), Report(Outcome.SUCCESS)))

    assert other.states["b"] is not None
    assert LOADS[-2] not in run.states


def test_the_first_instance_to_start_can_tell_how_many_there_are(sim):
    run = sim.trigger(dag(*FAN_OUT))

    begin_expanding(sim, run)

    assert run.states[LOADS[0]] == "queued"
    assert LOADS[-1] in run.states


def test_a_restart_adds_the_instances_that_were_not_stored(sim):
    run = sim.trigger(dag(*FAN_OUT))
    begin_expanding(sim, run)

    sim.restart()

    assert (sim.drain(), run.state) == ([*LOADS, "sum"], "success")


def test_a_timeout_ends_the_instances_that_were_not_stored(sim):
    run = sim.trigger(dag(*FAN_OUT, dagrun_timeout=60))
    begin_expanding(sim, run)

    sim.now += timedelta(minutes=2)
    sim.send()

    assert (run.state, run.count("skipped")) == ("failed", LENGTH + 1)


def test_a_repair_finds_every_instance(sim):
    run = sim.trigger(dag(*FAN_OUT))
    begin_expanding(sim, run)

    sim.order(marking(run.record, "load", LENGTH - 1, "success"))

    assert sim.drain() == [*LOADS[:-1], "sum"]


def test_a_run_is_not_deadlocked_while_instances_wait_for_their_turn(sim):
    run = sim.trigger(dag(task("first"), mapped("load", LENGTH, "first"), task("sum", "load")))

    run.fail("first")

    assert (run.record.reason, run.count("upstream_failed")) == ("task_failure", LENGTH + 1)
