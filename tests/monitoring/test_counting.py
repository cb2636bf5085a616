"""What is counted, and how many series it may take."""

import msgspec
import pytest

from tradewind.scheduler.leadership import Leadership
from tradewind.scheduler.observers import prometheus
from tradewind.scheduler.observers.observation import Observers
from tradewind.scheduler.shards import MainShard
from tradewind.scheduler.storage import Storage
from tradewind.scheduler.term import Conduct
from tradewind.telemetry import exposition, metrics, recording
from tradewind.telemetry.series import MOST_VALUES
from tradewind.telemetry.totals import Totals
from tradewind.watchdog.lifeline import Signs, Vitals


@pytest.fixture(autouse=True)
def afresh(monkeypatch, tmp_path):
    monkeypatch.setenv("TRADEWIND_HOME", str(tmp_path))
    recording.take()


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
