import pytest
from core.sim import Refused
from core.specs import april, chain, dag, minutes, task

from tradewind.model.backfills import BackfillState, Reprocess
from tradewind.model.events import SetBackfill
from tradewind.model.schedule import CronTrigger

DAYS = [april(day) for day in (1, 2, 3)]


def states(sim):
    return {run.record.logical_date.day: run.state for run in sim.runs()}


def set_state(sim, number, state):
    sim.order(SetBackfill("etl", number, BackfillState(state)))


def test_dates_are_taken_in_order_as_there_is_room(sim):
    sim.load(dag(task("t")))
    number = sim.backfill(*reversed(DAYS), max_active_runs=2, conf=b'{"a": 1}')
    assert states(sim) == {3: "running", 2: "running"}

    sim.drain()

    assert states(sim) == dict.fromkeys((1, 2, 3), "success")
    assert sim.store.backfills[number].state == "completed"
    first = sim.runs()[0].record
    assert (first.run_id, first.conf) == ("backfill__2020-04-03T00:00:00+00:00", b'{"a": 1}')


@pytest.mark.parametrize(
    ("reprocess", "expected"),
    [
        (Reprocess.NONE, ["a", "b"]),
        (Reprocess.FAILED_TASKS, ["b", "a", "b"]),
        (Reprocess.FAILED, ["a", "b", "a", "b"]),
        (Reprocess.COMPLETED, ["a", "b"] * 3),
    ],
)
def test_a_date_that_has_a_run_is_run_again_only_as_asked(sim, reprocess, expected):
    spec = dag(*chain("a", "b"))
    sim.trigger(spec, april(1))
    sim.drain()
    failing = sim.trigger(spec, april(2))
    failing.succeed("a")
    failing.fail("b")

    sim.backfill(*DAYS, reprocess=reprocess)

    assert sim.drain() == expected
    assert len(sim.runs()) == 3


def test_a_run_under_way_is_left_alone(sim):
    run = sim.trigger(dag(task("t")), april(1))
    number = sim.backfill(april(1), reprocess=Reprocess.COMPLETED)
    assert sim.store.dates[number, 0].passed_over == "its run is running"
    assert run["t"].try_number == 1


def test_the_tasks_of_a_scope_run_alone_and_decide_the_run(sim):
    sim.load(dag(*chain("a", "b", "c", "d")))
    sim.backfill(april(1), scope=("b", "c"))
    (run,) = sim.runs()
    assert run.states == {"a": "skipped", "b": "queued", "c": None, "d": "skipped"}
    run.succeed("b")
    run.fail("c")
    assert run.state == "failed"

    sim.backfill(april(1), reprocess=Reprocess.FAILED_TASKS)

    assert sorted(sim.drain()) == ["a", "c", "d"]


def test_a_new_task_is_run_for_old_dates(sim):
    run = sim.trigger(dag(task("old")), april(1))
    sim.drain()
    sim.load(dag(*chain("old", "new")))

    sim.backfill(april(1), scope=("old", "new"))

    assert (sim.drain(), run.state) == (["new"], "success")


def test_marking_success_runs_nothing(sim):
    sim.load(dag(*chain("a", "b")))
    number = sim.backfill(*DAYS, marks_success=True)
    assert states(sim) == dict.fromkeys((1, 2, 3), "success")
    assert not sim.store.attempts and sim.store.backfills[number].ended_at


def test_the_first_date_waits_for_no_past_and_the_others_do(sim):
    spec = dag(task("t", depends_on_past=True))
    sim.trigger(spec, april(1)).fail("t")
    sim.backfill(april(2), april(3), max_active_runs=2)
    assert [run.states["t"] for run in sim.runs()] == ["failed", "queued", None]


def test_a_scheduled_run_gets_the_next_slot_whatever_the_priorities(sim):
    sim.configure(parallelism=1)
    sim.load(dag(*chain("a", "b", priority=100)))
    sim.backfill(*DAYS, max_active_runs=3)
    sim.trigger(dag(task("daily"), dag_id="other"))
    assert sim.drain()[:2] == ["a", "daily"]


@pytest.mark.parametrize(("rules", "at_noon"), [(2, "queued"), (3, "running")])
def test_the_schedule_goes_on_beside_a_backfill(sim, rules, at_noon):
    sim.load(dag(task("t"), rules=rules, max_active_runs=1, schedule=CronTrigger(("30 12 * * *",))))
    sim.drain()
    sim.backfill(*DAYS)
    sim.advance(minutes(31))
    assert states(sim)[10] == at_noon

    next(run for run in sim.runs() if run.record.backfill).succeed("t")

    assert states(sim)[10] == "running"


def test_a_pause_holds_only_the_backfills_that_were_ordered_before_it(sim):
    sim.load(dag(*chain("a", "b")))
    sim.pause()
    sim.advance(minutes(1))
    sim.backfill(*DAYS)
    sim.advance(minutes(1))
    sim.pause()
    assert sim.drain() == ["a"]

    sim.unpause()
    assert len(sim.drain()) == 5


def test_a_paused_backfill_takes_no_more_dates_and_a_cancelled_one_never_will(sim):
    sim.load(dag(task("t")))
    number = sim.backfill(*DAYS)
    set_state(sim, number, "paused")
    assert sim.drain() == ["t"]
    set_state(sim, number, "running")
    set_state(sim, number, "cancelled")
    assert not sim.store.backfills[number].ended_at

    assert sim.drain() == ["t"]
    assert sim.store.backfills[number].ended_at
    with pytest.raises(Refused, match="is cancelled"):
        set_state(sim, number, "running")


def test_its_failures_do_not_pause_the_dag(sim):
    sim.load(dag(task("t"), max_consecutive_failed_dag_runs=1))
    sim.backfill(april(1))
    sim.runs()[0].fail("t")
    assert not sim.store.dags["etl"].is_paused


def test_a_cancel_leaves_no_run_that_had_succeeded_cleared_or_failed(sim):
    spec = dag(task("t"), rules=2, max_active_runs=1)
    for day in range(1, 6):
        sim.trigger(spec, april(day))
    sim.drain()
    number = sim.backfill(
        *map(april, range(1, 6)), max_active_runs=5, reprocess=Reprocess.COMPLETED
    )

    set_state(sim, number, "cancelled")

    assert len(sim.drain()) == 2
    assert set(states(sim).values()) == {"success"}
