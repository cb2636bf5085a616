"""Which changes of state raise an alert."""

import pytest
from core.sim import Sim
from core.specs import dag, task

from tradewind.model.events import FailRun

EMAILS = ("ops@bank.test",)


def raised(sim):
    return [(each.kind, each.emails) for changes in sim.last_batch for each in changes.alerts]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [("task_failed", EMAILS)]),
        ({"email_on_failure": False}, [("task_failed", ())]),
        ({"retries": 1}, [("task_retrying", EMAILS)]),
        ({"retries": 1, "email_on_retry": False}, []),
    ],
)
def test_a_failure_is_mailed_as_its_task_asks(options, expected):
    sim = Sim()
    sim.trigger(dag(task("work", emails=EMAILS, **options), task("other"))).fail("work")
    assert raised(sim) == expected


def test_tasks_that_fail_for_their_upstream_raise_nothing_but_the_run_does():
    sim = Sim()
    sim.trigger(dag(task("a"), task("b", after="a", emails=EMAILS))).fail("a")
    assert raised(sim) == [("task_failed", ()), ("run_failed", ())]


def causes(sim):
    return {each.task_id: each.cause for changes in sim.last_batch for each in changes.alerts}


def test_a_task_that_fail_fast_stops_says_so():
    sim = Sim()
    run = sim.trigger(dag(task("a"), task("b"), task("c"), fail_fast=True))
    run.start("b"), run.start("c"), run.fail("a"), run.fail("b")
    assert causes(sim) == {"b": "It was stopped, as another task has failed under fail_fast."}


def test_a_run_that_is_marked_failed_says_so_for_itself_and_its_tasks():
    sim = Sim()
    run = sim.trigger(dag(task("a")))
    run.start("a")
    sim.order(FailRun("etl", run.record.run_id))
    run.fail("a")
    of_task, of_run = (each.cause for changes in sim.last_batch for each in changes.alerts)
    assert of_task == "It was stopped with its run. The run was marked as failed."
    assert of_run == "The run was marked as failed."
