"""SLAs and deadline alerts. It is noon on 10 April when each scenario begins."""

from datetime import timedelta

import pytest
from core.specs import april, chain, dag, mapped, minutes, task
from msgspec.structs import replace

from tradewind.model.events import DagChanged, DeleteRuns, ResetDag
from tradewind.model.report import Report
from tradewind.model.schedule import (
    Continuous,
    CronInterval,
    DeltaInterval,
    DeltaTrigger,
    Restriction,
)
from tradewind.model.spec import DeadlineSpec, Reference
from tradewind.model.states import CallbackKind, Outcome

HOURLY = CronInterval("0 * * * *")


def etl(*tasks, **options):
    tasks = tasks or [task("load", sla=600)]
    return dag(*tasks, callbacks=(CallbackKind.SLA_MISS,), **options)


def hourly(schedule=HOURLY, start=None, catchup=True, **options):
    """By default its first run is due at 13:00."""
    restriction = Restriction(start or april(10, 12), catchup=catchup)
    return etl(schedule=schedule, restriction=restriction, rules=2, **options)


def alerting(reference, seconds, **options):
    return dag(task("load"), deadlines=(DeadlineSpec("deadline x", reference, seconds, **options),))


def missed(sim):
    rows = (row for row in sim.store.slas if not row.is_warning)
    return [f"{row.subject} {row.deadline:%H:%M}" for row in rows]


def alerts(sim, kind="sla_missed"):
    return [alert for alert in sim.store.alerts if alert.kind == kind]


def callbacks(sim):
    return [attempt for attempt in sim.store.attempts.values() if attempt.callback]


def be_away(sim, time):
    sim.stop()
    sim.now += time


def test_tasks_that_miss_together_share_one_alert_and_one_callback_at_the_deadline(sim):
    sim.set_pool("spark", 0)
    first = task("extract", pool="spark", sla=600, emails=("a@bank.test",))
    run = sim.trigger(etl(first, task("load", "extract", sla=600, emails=("b@bank.test",))))
    sim.advance(minutes(9.99))
    assert missed(sim) == []

    sim.advance(minutes(60))
    (alert,), (callback,) = alerts(sim), callbacks(sim)
    assert missed(sim) == ["extract 12:10", "load 12:10"]
    assert (alert.at, alert.emails) == (april(10, 12, 10), ("a@bank.test", "b@bank.test"))
    assert (alert.run_id, alert.task_id) == (run.record.run_id, "extract")
    assert {row.attempt for row in sim.store.slas} == {callback.id}


@pytest.mark.parametrize(
    ("outcome", "misses"),
    [(Outcome.SUCCESS, []), (Outcome.SKIPPED, []), (Outcome.FAILED, ["load 12:10"])],
)
def test_of_the_tasks_that_end_in_time_only_a_failed_one_misses(sim, outcome, misses):
    sim.trigger(etl()).end("load", outcome)
    assert missed(sim) == []
    sim.advance(minutes(11))
    assert (missed(sim), sim.store.watches, sim.next_timer()) == (misses, {}, None)


def test_a_task_that_a_timeout_skips_has_not_met_its_sla(sim):
    sim.trigger(etl(dagrun_timeout=60))
    sim.advance(minutes(11))
    assert missed(sim) == ["load 12:10"]


def test_a_failure_that_is_repaired_in_time_is_no_miss(sim):
    run = sim.trigger(etl())
    run.fail("load")
    sim.advance(minutes(5))
    run.clear()
    run.succeed("load")
    sim.advance(minutes(60))
    assert missed(sim) == []


def test_a_mapped_task_needs_all_its_instances(sim):
    run = sim.trigger(etl(mapped("load", 2, sla=600)))
    run.succeed("load[0]")
    sim.advance(minutes(11))
    assert missed(sim) == ["load 12:10"]


@pytest.mark.parametrize(("took", "misses"), [(9, []), (11, ["load 12:10"])])
def test_after_an_outage_the_results_in_the_inbox_decide(sim, took, misses):
    spec = replace(etl(), deadlines=alerting(Reference.QUEUED_AT, 720).deadlines)
    run = sim.trigger(spec)
    be_away(sim, minutes(took))
    news = sim.complete(run.attempt("load"), Report(Outcome.SUCCESS))
    be_away(sim, minutes(60))
    sim.send(*news)
    assert missed(sim) == misses


@pytest.mark.parametrize("has_others", [False, True])
def test_a_clear_after_the_deadline_does_not_undo_having_met_it(sim, has_others):
    run = sim.trigger(etl(task("load", sla=600), *[task("other")] * has_others))
    run.succeed("load")
    be_away(sim, minutes(20))
    run.clear("load")
    sim.advance(minutes(60))
    assert missed(sim) == []


def test_a_clear_before_the_deadline_has_to_meet_it_again(sim):
    run = sim.trigger(etl())
    run.succeed("load")
    sim.advance(minutes(5))
    run.clear()
    sim.advance(minutes(60))
    assert missed(sim) == ["load 12:10"]


def test_a_mark_after_the_deadline_does_not_hide_the_miss(sim):
    run = sim.trigger(etl())
    run.fail("load")
    be_away(sim, minutes(20))
    run.mark("load", "success")
    assert missed(sim) == ["load 12:10"]


def test_a_miss_is_not_repeated_after_a_clear_or_under_a_longer_sla(sim):
    run = sim.trigger(etl())
    sim.advance(minutes(11))
    run.fail("load")
    run.clear()
    sim.load(etl(task("load", sla=1800), task("new")))
    sim.advance(minutes(60))
    assert (missed(sim), len(alerts(sim)), len(callbacks(sim))) == (["load 12:10"], 1, 1)


def test_a_run_under_way_takes_up_and_gives_up_the_slas_of_new_versions(sim):
    sim.trigger(dag(task("load"), task("send")))
    assert (sim.store.watches, sim.store.dags["etl"].sla_cursor) == ({}, None)
    sim.load(etl(task("load", sla=600), task("send", sla=1200)))
    sim.advance(minutes(15))
    sim.load(dag(task("load"), task("send")))
    sim.advance(minutes(60))
    assert (missed(sim), sim.store.watches) == (["load 12:10"], {})


def test_a_manual_run_counts_from_when_it_was_due_whatever_its_date_or_a_pause(sim):
    sim.load(etl(), paused=True)
    sim.trigger(etl(), april(1), run_after=april(10, 13))
    sim.advance(minutes(120))
    assert missed(sim) == ["load 13:10"]


def test_a_run_held_back_by_max_active_runs_is_missed_once_although_it_is_made_later(sim):
    sim.load(hourly(max_active_runs=1))
    sim.advance_to(april(10, 14, 30))
    assert missed(sim) == ["load 13:10", "load 14:10"]
    alert = alerts(sim)[1]
    assert ("max_active_runs of 1" in alert.cause, alert.logical_date) == (True, april(10, 13))

    sim.runs()[0].succeed("load")
    sim.advance(minutes(20))
    assert (sim.runs()[1].record.run_id, len(callbacks(sim))) == (alert.run_id, 2)


def test_a_late_run_that_is_still_in_time_misses_nothing(sim):
    sim.load(hourly(max_active_runs=1))
    sim.advance_to(april(10, 14, 5))
    sim.drain()
    sim.advance(minutes(30))
    assert missed(sim) == ["load 13:10"]


def test_the_dates_that_an_outage_passes_over_are_missed_on_return(sim):
    sim.load(hourly(catchup=False))
    be_away(sim, minutes(185))
    sim.send()
    assert missed(sim) == ["load 13:10", "load 14:10"]
    assert all("catch-up is off" in alert.cause for alert in alerts(sim))
    sim.drain()
    sim.advance(minutes(30))
    assert len(missed(sim)) == 2


@pytest.mark.parametrize("schedule", [HOURLY, DeltaInterval(3600.0), DeltaTrigger(3600.0)])
def test_catching_up_on_years_misses_only_the_dates_that_come_due_meanwhile(sim, schedule):
    sim.advance(minutes(30))
    sim.load(hourly(schedule, april(10) - timedelta(days=3000), max_active_runs=2))
    sim.runs()[0].succeed("load")
    sim.advance_to(april(10, 13, 30))
    assert missed(sim) == ["load 13:10"]


@pytest.mark.parametrize("schedule", [HOURLY, DeltaInterval(3600.0), DeltaTrigger(3600.0)])
def test_a_schedule_that_is_kept_misses_nothing(sim, schedule):
    sim.advance(minutes(7))
    sim.load(etl(schedule=schedule))
    for _ in range(60):
        sim.drain()
        sim.advance(minutes(5))
    assert (missed(sim), len(sim.runs()) >= 5) == ([], True)


def test_a_continuous_dag_is_owed_no_run_while_one_is_under_way(sim):
    sim.load(etl(schedule=Continuous(), max_active_runs=1))
    sim.advance(minutes(60))
    assert missed(sim) == ["load 12:10"]


def test_a_paused_dag_owes_no_runs_then_or_afterwards(sim):
    sim.load(hourly())
    sim.pause()
    sim.advance_to(april(10, 17, 30))
    sim.unpause()
    sim.advance(minutes(20))
    assert (missed(sim), len(sim.runs())) == ([], 5)


@pytest.mark.parametrize("before", [CronInterval("0 0 1 1 *"), None])
def test_a_new_schedule_owes_nothing_for_the_past(sim, before):
    sim.load(hourly(before, catchup=False) if before else etl())
    sim.advance_to(april(10, 17, 30))
    sim.load(hourly(catchup=False))
    sim.advance(minutes(20))
    assert missed(sim) == []


def test_a_file_that_vanishes_is_missed_once(sim):
    sim.load(hourly())
    sim.store.without_file.add("etl")
    sim.send(DagChanged("etl"))
    sim.advance_to(april(11))
    assert (missed(sim), sim.store.dags["etl"].sla_cursor) == (["load 13:10"], None)
    assert "file has gone" in alerts(sim)[0].cause


def test_a_schedule_that_breaks_misses_the_run_that_it_had_foretold(sim):
    sim.load(hourly())
    sim.load(hourly(CronInterval("nonsense")))
    sim.advance_to(april(11))
    assert missed(sim) == ["load 13:10"]
    assert "schedule cannot be followed" in alerts(sim)[0].cause


def test_a_manual_run_that_takes_a_scheduled_date_stands_for_it(sim):
    sim.trigger(hourly(), april(10, 12)).succeed("load")
    sim.advance_to(april(10, 13, 30))
    assert missed(sim) == []


def test_a_backfill_has_no_deadlines(sim):
    sim.load(etl())
    sim.backfill(april(1), april(2))
    sim.advance(minutes(60))
    assert (missed(sim), len(sim.runs())) == ([], 1)


def test_a_deleted_run_or_dag_is_watched_no_longer(sim):
    run = sim.trigger(hourly())
    run.fail("load")
    sim.order(DeleteRuns("etl", (run.id,)))
    sim.order(ResetDag("etl", "ada"))
    sim.advance_to(april(11))
    assert (missed(sim), sim.store.watches) == ([], {})


@pytest.mark.parametrize(
    ("spec", "misses"),
    [
        (alerting(Reference.QUEUED_AT, 600), ["deadline x 12:10"]),
        (alerting(Reference.LOGICAL_DATE, 7200), ["deadline x 13:00"]),
        (alerting(Reference.FIXED, -1800, moment=april(10, 13)), ["deadline x 12:30"]),
        (alerting(Reference.FIXED, 0, moment=april(1, 9)), ["deadline x 09:00"]),
        (alerting(Reference.AVERAGE_RUNTIME, 0, max_runs=2, min_runs=1), []),
    ],
)
def test_each_reference_gives_its_deadline(sim, spec, misses):
    sim.trigger(spec, april(10, 11))
    sim.advance(minutes(120))
    assert missed(sim) == misses
    assert [attempt.callback for attempt in callbacks(sim)] == ["deadline_alert"] * len(misses)


def test_an_average_is_of_the_latest_successes(sim):
    for took in (30, 4, 6):
        run = sim.trigger(dag(task("load")))
        sim.advance(minutes(took))
        run.succeed("load")
    sim.trigger(alerting(Reference.AVERAGE_RUNTIME, 60, max_runs=2, min_runs=2))
    sim.advance(minutes(60))
    assert missed(sim) == ["deadline x 12:46"]


def rehearse(sim, spec, runs=3, **took):
    """Each task takes ten minutes, unless it is named. Gives a run that begins at midnight."""
    for _ in range(runs):
        run = sim.trigger(spec)
        for each in spec.tasks:
            work(sim, run, each.task_id, took.get(each.task_id, 10))
    sim.advance_to(april(11))
    return sim.trigger(spec)


def work(sim, run, name, took):
    run.start(name)
    sim.advance(minutes(took))
    run.succeed(name)


def warned(sim):
    return [f"{alert.task_id} {alert.at:%H:%M}" for alert in alerts(sim, "sla_at_risk")]


PIPELINE = etl(*chain("extract", "transform", "load", sla=3600, retries=1, retry_delay=2400))


def test_a_run_that_stands_still_is_warned_of_once_when_the_time_left_is_too_short(sim):
    rehearse(sim, PIPELINE)
    sim.advance(minutes(59))
    assert (warned(sim), missed(sim), callbacks(sim)) == (["load 00:30"], [], [])
    assert "extract > transform > load" in alerts(sim, "sla_at_risk")[0].cause
    sim.advance(minutes(1))
    assert len(missed(sim)) == 3


def test_no_warning_rests_on_too_little_history(sim):
    rehearse(sim, PIPELINE, runs=2)
    sim.advance(minutes(61))
    assert (warned(sim), len(missed(sim))) == ([], 3)


def test_a_run_that_is_slow_but_in_time_is_not_warned_of(sim):
    run = rehearse(sim, PIPELINE)
    for name in ("extract", "transform", "load"):
        work(sim, run, name, 19)
    sim.advance(minutes(60))
    assert sim.store.slas == []


def test_a_retry_delay_that_costs_the_deadline_is_warned_of_soon(sim):
    rehearse(sim, PIPELINE).fail("extract")
    sim.advance(minutes(2))
    assert warned(sim) in (["load 00:00"], ["load 00:01"])


def test_a_last_task_that_hangs_is_warned_of_while_it_could_still_be_run_again(sim):
    rehearse(sim, etl(task("load", sla=3600))).start("load")
    sim.advance(minutes(59))
    assert warned(sim) == ["load 00:50"]


def test_a_sensor_that_starts_late_is_not_expected_to_wait_as_long(sim):
    spec = etl(task("wait", is_sensor=True), task("load", "wait", sla=3600))
    run = rehearse(sim, spec, wait=40)
    sim.advance(minutes(39))
    work(sim, run, "wait", 1)
    work(sim, run, "load", 10)
    assert sim.store.slas == []


def test_a_list_that_is_longer_than_usual_is_warned_of(sim):
    spec = etl(task("list"), mapped("load", "list", sla=3600, max_active_tis_per_dag=1))
    for _ in range(3):
        run = sim.trigger(spec)
        run.succeed("list", map_length=2)
        work(sim, run, "load[0]", 10)
        work(sim, run, "load[1]", 10)
    sim.advance_to(april(11))
    sim.trigger(spec).succeed("list", map_length=20)
    sim.advance(minutes(3))
    assert len(warned(sim)) == 1
