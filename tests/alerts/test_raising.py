"""Which changes of state raise an alert."""

import pytest
from core.sim import Sim
from core.specs import dag, task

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
