from datetime import UTC, datetime

import pytest
from sdk.bench import DATE, a_run

from tradewind import DAG, TaskGroup
from tradewind.model.records import TaskRecord
from tradewind.operators import EmptyOperator


def day(number, hour=0):
    return datetime(2024, 1, number, hour, tzinfo=UTC)


@pytest.fixture
def dag(bench):
    daily = {"schedule": "@daily", "start_date": day(1), "end_date": day(3), "airflow_rules": 2}
    with DAG("d", **daily) as made:
        up, a, down = (EmptyOperator(task_id=name) for name in ("up", "a", "down"))
        with TaskGroup("g"):
            b, c = EmptyOperator(task_id="b"), EmptyOperator(task_id="c")
        up >> a >> b >> c
        b >> down.as_teardown(setups=up)
    return made


@pytest.mark.parametrize(
    ("wanted", "options", "expected"),
    [
        ("^g.b", {}, "up a down g.b"),
        (["g.b"], {"include_upstream": False}, "up down g.b"),
        (["g.c"], {"include_upstream": False}, "g.c"),
        (["g.c"], {"include_upstream": False, "include_direct_upstream": True}, "g.b g.c"),
        (["a"], {"include_upstream": False, "include_downstream": True}, "up a down g.b g.c"),
        (["a"], {"include_downstream": True, "depth": 1}, "up a down g.b"),
    ],
)
def test_a_subset_has_the_tasks_asked_for_with_their_setups(dag, wanted, options, expected):
    subset = dag.partial_subset(wanted, **options)

    assert subset.task_ids == expected.split()
    assert sorted(task.task_id for task in subset.task_group) == sorted(subset.task_ids)
    assert all(above.dag is subset for task in subset.tasks for above in task.upstream_list)
    assert dag.get_task("g.c").upstream_task_ids == {"g.b"}


def test_the_tree_has_a_line_for_each_way_to_a_task(dag):
    lines = dag.get_tree_view().replace("<Task(EmptyOperator): ", "").replace(">", "")
    assert lines.replace("    ", "-").split() == ["up", "-a", "--g.b", "---down", "---g.c", "-down"]


def test_runs_are_foreseen_within_the_dates_of_the_dag(dag):
    first = dag.next_dagrun_info(None)
    assert (first.data_interval, first.run_after) == ((day(1), day(2)), day(2))
    assert dag.next_dagrun_info(first.data_interval).logical_date == day(2)
    assert dag.next_dagrun_info(day(3)) is None
    assert dag.next_dagrun_info(day(3), restricted=False).logical_date == day(4)
    assert dag.get_run_dates(day(1, 12), day(3)) == [day(2), day(3)]
    assert dag.date_range(day(1, 12), end_date=day(3)) == [day(1, 12), day(2), day(3)]
    assert dag.date_range(day(5), num=2) == [day(5), day(6)]
    assert dag.date_range(day(5), num=-2) == [day(4), day(5)]


def test_task_instances_are_those_of_the_runs_in_range(bench, dag):
    bench.earlier_runs = [a_run(), a_run(run_id="old", logical_date=day(1))]
    bench.tasks = [TaskRecord(run=1, task_id="a", state="failed"), TaskRecord(run=1, task_id="up")]

    found = dag.get_task_instances(day(2), DATE, state="failed")

    assert [(ti.run_id, ti.task) for ti in found] == [("run", dag.get_task("a"))]


def test_the_dags_own_decorator_adds_to_it(dag):
    dag.task(task_id="late")(lambda: 1)()
    assert dag.has_task("late")


def test_a_method_that_we_lack_says_what_to_use(dag):
    with pytest.raises(AttributeError, match=r"DAG.run is not supported .* Use dag.test"):
        dag.run()
    assert not hasattr(dag, "nonsense")
