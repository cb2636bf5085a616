"""The forecast by itself. Times are minutes after noon."""

from core.specs import april, dag, mapped, minutes, task

from tradewind.core.forecast import forecast
from tradewind.core.history import summarize
from tradewind.model.records import RunRecord, TaskRecord
from tradewind.model.slas import PastRun, Span
from tradewind.model.states import TaskState, TriggerRule

NOON = april(10, 12)
DIAMOND = dag(task("a"), task("quick", "a"), task("slow", "a"), task("z", "quick slow"))


def at(count):
    return NOON + minutes(count)


def past(**spans):
    """Each is a start and an end or, if mapped, a start, two ends and a number of instances."""
    whole = {name: s if len(s) == 4 else (*s, s[1], 1) for name, s in spans.items()}
    return PastRun(NOON, NOON, {n: Span(*map(at, s[:3]), s[3]) for n, s in whole.items()})


def foresee(spec, runs, now, *begun):
    run = RunRecord(dag_id="etl", run_id="r", run_type="manual", run_after=NOON, start_date=NOON)
    waiting = {each.task_id for each in spec.tasks} - {record.task_id for record in begun}
    records = [*begun, *(TaskRecord(run=0, task_id=name) for name in waiting)]
    found = forecast(spec, run, records, summarize(spec, runs).usual, at(now))
    return found, (found.whole.end - NOON.timestamp()) / 60


def record(name, state, start=None, end=None, **fields):
    start, end = (None if moment is None else at(moment) for moment in (start, end))
    return TaskRecord(
        run=0, task_id=name, state=TaskState(state), start_date=start, end_date=end, **fields
    )


USUAL = past(a=(0, 10), quick=(10, 15), slow=(12, 42), z=(42, 47))


def test_the_longest_path_decides_and_one_odd_run_does_not():
    odd = past(a=(0, 10), quick=(10, 300), slow=(12, 42), z=(300, 305))
    found, end = foresee(DIAMOND, [USUAL, odd, USUAL], 0)
    assert (found.critical_path(), end) == (["a", "slow", "z"], 47)


def test_time_that_is_spent_counts_and_an_overrun_moves_the_end():
    done = record("a", "success", 0, 20), record("quick", "success", 20, 25)
    ends = [
        foresee(DIAMOND, [USUAL], now, *done, record("slow", "running", 20))[1] for now in (30, 60)
    ]
    assert ends == [55, 65]


def test_the_moment_of_slipping_is_when_a_forecast_first_reaches_the_deadline():
    blocked = record("a", "scheduled")
    assert foresee(DIAMOND, [USUAL], 0, blocked)[0].slips_at(None, at(60)) == at(13).timestamp()
    assert foresee(DIAMOND, [USUAL], 13, blocked)[1] == 60


def test_a_retry_waits_out_its_delay():
    failed = record("a", "up_for_retry", 0, 5, wake_at=at(35))
    assert foresee(DIAMOND, [USUAL], 6, failed)[1] == 82


def test_a_task_that_needs_one_upstream_follows_the_quickest():
    spec = dag(
        task("quick"), task("slow"), task("z", "quick slow", trigger_rule=TriggerRule.ONE_SUCCESS)
    )
    found, _ = foresee(spec, [past(quick=(0, 5), slow=(0, 30), z=(5, 10))], 0)
    assert (found.critical_path("z"), found.of("z").end) == (["quick", "z"], at(10).timestamp())


def test_more_instances_take_longer_only_if_they_have_had_to_take_turns():
    spec, many = dag(mapped("m", 8)), [record("m", "scheduled", map_index=n) for n in range(8)]
    assert foresee(spec, [past(m=(0, 10, 10, 4))], 0, *many)[1] == 10
    assert foresee(spec, [past(m=(0, 10, 40, 4))], 0, *many)[1] == 70
