"""What is counted, and how many series it may take."""

from copy import deepcopy
from unittest.mock import Mock

import msgspec
import pytest
from core.sim import Sim
from core.specs import dag, task
from prometheus_client.parser import text_string_to_metric_families

from tradewind.model.states import Outcome, RunType
from tradewind.scheduler.leadership import Leadership
from tradewind.scheduler.observers import prometheus
from tradewind.scheduler.observers.observation import Observers
from tradewind.scheduler.observers.statsd import AirflowNames
from tradewind.scheduler.shards import MainShard
from tradewind.scheduler.storage import Storage
from tradewind.scheduler.term import Batch, Conduct
from tradewind.telemetry import exposition, metrics, recording
from tradewind.telemetry.series import MOST_VALUES
from tradewind.telemetry.totals import Totals
from tradewind.watchdog.lifeline import Signs, Vitals


@pytest.fixture(autouse=True)
def afresh(monkeypatch, tmp_path):
    monkeypatch.setenv("TRADEWIND_HOME", str(tmp_path))
    recording.take()
    yield
    recording.keep_to(None)


def lines_of(totals):
    page = exposition.text_of(totals.series()).decode()
    return [line.removeprefix("tradewind_") for line in page.splitlines() if line[0] != "#"]


def test_names_past_the_bound_share_a_series_and_sums_stay_right(monkeypatch):
    monkeypatch.setenv("TRADEWIND__METRICS__MAX_DAG_LABELS", "2")
    totals = Totals()
    for dag_id in "abcda":
        recording.count(metrics.TASKS_SCHEDULED, dag_id)
        totals.tick([recording.take()])
    recording.set_gauges((metrics.POOL_SLOTS, 2, f'"{n}"\n') for n in range(MOST_VALUES + 50))
    totals.tick([recording.take()])

    *pools, other, a, b = lines_of(totals)
    assert (other, a, b) == (
        'tasks_scheduled_total{dag_id="(other)"} 2.0',
        'tasks_scheduled_total{dag_id="a"} 2.0',
        'tasks_scheduled_total{dag_id="b"} 1.0',
    )
    assert (len(pools), pools[-1]) == (MOST_VALUES + 1, 'pool_slots{pool="(other)"} 100.0')


def test_a_service_sends_no_more_series_than_are_kept_also_after_a_restart(monkeypatch):
    monkeypatch.setenv("TRADEWIND__METRICS__MAX_DAG_LABELS", "2")
    totals = Totals()
    for dag_ids in ("a", "zyxwva"):
        recording.keep_to(deepcopy(totals.bounds))  # as a fork has them
        for dag_id in dag_ids:
            recording.count(metrics.TASKS_SCHEDULED, dag_id)
        totals.tick([update := recording.take()])

    assert [key[1] for key, _ in update.increments] == ["z", "(other)", "a"]
    assert [line.split()[1] for line in lines_of(totals)] == ["4.0", "2.0", "1.0"]


def test_any_name_is_read_back_as_it_was():
    name = 'a\\n "b",c="d"} 1\n# é'
    recording.observe(metrics.TASK_DELAY, 1, name)
    (family,) = text_string_to_metric_families(
        exposition.text_of(recording.take().increments).decode()
    )
    assert (family.type, {each.labels["pool"] for each in family.samples}) == ("histogram", {name})


class WatchedSim(Sim):
    def __init__(self):
        self.statsd = Mock()
        self._observe = Observers(
            None, lambda: None, [prometheus.record, AirflowNames(self.statsd)]
        )
        super().__init__()

    def step(self, *messages):
        super().step(*messages)
        self._observe(Batch(changes=self.last_batch))

    def sent(self, prefix):
        return [c.args[0] for c in self.statsd.method_calls if c.args[0].startswith(prefix)]

    def page(self):
        (totals := Totals()).tick([recording.take()])
        return set(lines_of(totals))


def test_a_task_that_is_cleared_or_marked_a_success_has_not_failed_but_a_trigger_can():
    sim = WatchedSim()
    run = sim.trigger(dag(task("a"), task("b"), task("c")))
    for name in "abc":
        run.start(name)
    run.clear("a")
    run.mark("b", "success")
    run.fail("a")
    run.fail("b")
    run.end("c", Outcome.DEFERRED)
    assert sim.sent("ti_failures") == []

    run.fail("c")
    assert sim.sent("ti_failures") == ["ti_failures"]
    ends = [name.removeprefix("ti.finish.etl.") for name in sim.sent("ti.finish.etl.")]
    assert ends == ["a.restarting", "b.success", "c.deferred", "c.failed"]
    assert {
        'attempts_ended_total{outcome="stopped"} 2.0',
        'attempts_ended_total{outcome="failed"} 1.0',
    } < sim.page()


def test_a_run_that_is_cleared_is_not_late_again():
    sim = WatchedSim()
    run = sim.trigger(dag(task("a")), run_type=RunType.SCHEDULED)
    for _ in range(2):
        run.start("a")
        run.succeed("a")
        run.clear("a")

    assert len(sim.sent("dagrun.duration.success.etl")) == 2
    assert len(sim.sent("dagrun.schedule_delay.etl")) == 1
    assert len(sim.sent("dagrun.etl.first_task_scheduling_delay")) == 1
    assert "run_scheduling_delay_seconds_count 1.0" in sim.page()


def test_no_update_is_lost_however_the_lifeline_cuts_them():
    sent = b""
    for seconds in (0.1, 0.2, 99):
        recording.observe(metrics.PARSE_DURATION, seconds)
        sent += msgspec.json.encode(Signs({}, 0, metrics=recording.take())) + b"\n"
    vitals, totals = Vitals(), Totals()
    for part in (sent[:10], sent[10:-10], b"", sent[-10:]):
        vitals.take(part)
        totals.tick(vitals.updates)

    assert {
        'parse_duration_seconds_bucket{le="0.05"} 0.0',
        'parse_duration_seconds_bucket{le="0.1"} 1.0',
        'parse_duration_seconds_bucket{le="60.0"} 2.0',
        'parse_duration_seconds_bucket{le="+Inf"} 3.0',
        "parse_duration_seconds_sum 99.3",
    } < set(lines_of(totals))


def test_a_replayed_batch_counts_once_and_a_faulty_observer_hurts_only_itself(sqlite_home, caplog):
    sqlite_home.write("with DAG('d'): BashOperator(task_id='t', bash_command='true')")
    sqlite_home.call("db", "migrate")
    sqlite_home.trigger()
    faults = [OSError("The disk is full.")]

    def fail_once(turn):
        if faults:
            raise faults.pop()

    database = sqlite_home.database
    leader = Leadership(Storage(database, MainShard()), Conduct(duties=[fail_once]))
    observe = Observers(database, leader.take_census, [lambda _: 1 / 0, prometheus.record])
    for _ in range(3):
        if leader.take() and (batch := leader.step()):
            observe(batch)

    (totals := Totals()).tick([recording.take()])
    assert {
        'tasks_scheduled_total{dag_id="d"} 1.0',
        'tasks{state="queued"} 1.0',
        "batch_duration_seconds_count 2.0",
    } < set(lines_of(totals))
    assert caplog.text.count("could not be measured") == 1
