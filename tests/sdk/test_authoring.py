import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pendulum
import pytest

from tradewind import (
    DAG,
    BaseOperator,
    Label,
    TaskGroup,
    chain,
    chain_linear,
    dag,
    task,
    task_group,
)
from tradewind.operators import BashOperator, EmptyOperator
from tradewind.sdk.arguments import keywords_of
from tradewind.sdk.exceptions import AirflowException, DuplicateTaskIdFound
from tradewind.sdk.options import OPTION_NAMES, argument_names
from tradewind.sdk.sensor import BaseSensorOperator

pytestmark = pytest.mark.usefixtures("bench")

AIRFLOW = json.loads((Path(__file__).parents[1] / "golden" / "defaults.json").read_text())


def steps(names):
    return [EmptyOperator(task_id=name) for name in names]


def edges(dag):
    return {f"{t.task_id}>{below}" for t in dag.tasks for below in t.downstream_task_ids}


@pytest.mark.parametrize("major", ["airflow2", "airflow3"])
def test_every_argument_that_airflow_takes_is_known(major):
    recorded = AIRFLOW[major]
    assert recorded["DAG"].keys() - keywords_of(DAG.__init__) <= {"task_group"}
    assert recorded["BaseOperator"].keys() <= argument_names(BaseOperator)
    assert recorded["BaseSensorOperator"].keys() <= argument_names(BaseSensorOperator)


@pytest.mark.parametrize("rules", [2, 3])
def test_a_tasks_defaults_are_those_of_its_rule_set(rules):
    with DAG("d", airflow_rules=rules):
        step = EmptyOperator(task_id="t")
    recorded = AIRFLOW[f"airflow{rules}"]["BaseOperator"]
    plain = {
        name: value
        for name in OPTION_NAMES & recorded.keys() - {"task_display_name"}
        if isinstance(
            value := recorded[name].get("effective", recorded[name]["default"]), str | int
        )
    }
    assert len(plain) > 15
    assert {name: getattr(step, name) for name in plain} == plain


def test_arrows_run_both_ways_and_through_lists():
    with DAG("d") as built:
        a, b, c, d, e = steps("abcde")
        a >> [b, c] >> d
        [a] << e
    assert edges(built) == {"a>b", "a>c", "b>d", "c>d", "e>a"}


def test_chain_pairs_lists_and_chain_linear_crosses_them():
    with DAG("d") as built:
        a, b, c, d, e, f = steps("abcdef")
        chain([a, b], [c, d])
        chain_linear([c, d], [e, f])
        with pytest.raises(AirflowException, match="chain_linear"):
            chain([a, b], [c])
    assert edges(built) == {"a>c", "b>d", "c>e", "c>f", "d>e", "d>f"}


def test_a_label_names_the_edges_that_pass_through_it():
    with DAG("d") as built:
        a, b, c = steps("abc")
        a >> Label("late") >> b
        c << Label("early") << a
    assert built.edge_info == {"a": {"b": {"label": "late"}, "c": {"label": "early"}}}


def test_a_task_without_a_dag_joins_the_one_it_is_connected_to():
    built = DAG("d")
    EmptyOperator(task_id="a", dag=built) >> EmptyOperator(task_id="b")
    assert edges(built) == {"a>b"}
    with pytest.raises(AirflowException, match="one task for each DAG"):
        built.get_task("a") >> EmptyOperator(task_id="c", dag=DAG("other"))


def test_what_follows_a_group_does_not_wait_for_its_teardown():
    with DAG("d") as built:
        with TaskGroup("g") as group:
            create, work, drop = steps(["create", "work", "drop"])
            create >> work >> drop.as_teardown(setups=create)
        group >> EmptyOperator(task_id="after")
    assert built.get_task("after").upstream_task_ids == {"g.work"}


def test_a_teardown_block_puts_its_tasks_between_setup_and_teardown():
    with DAG("d") as built:
        create, drop = steps("st")
        with drop.as_teardown(setups=create):
            chain(*steps("ab"))
    assert edges(built) == {"s>a", "a>b", "b>t", "s>t"}


def test_an_inner_teardown_block_lies_inside_the_outer_one():
    with DAG("d") as built:
        outer_setup, outer_teardown, inner_setup, inner_teardown = steps("STst")
        with outer_teardown.as_teardown(setups=outer_setup):
            steps("a")
            with inner_teardown.as_teardown(setups=inner_setup):
                steps("b")
    assert edges(built) == {"S>a", "a>T", "S>s", "s>b", "b>t", "t>T", "s>t", "S>T"}


def test_repeated_calls_are_numbered():
    @task_group
    def group():
        task(print)(), task(print)()

    with DAG("d") as built:
        group(), group()
    assert built.task_ids == [
        "group.print",
        "group.print__1",
        "group__1.print",
        "group__1.print__1",
    ]


def test_an_output_anywhere_in_a_templated_argument_is_a_dependency():
    with DAG("d") as built:
        (source,) = steps("a")
        BashOperator(task_id="b", bash_command="true", env={"X": [source.output["key"]]})
    assert edges(built) == {"a>b"}


def test_default_args_reach_a_subclass_and_yield_to_nearer_ones():
    class Export(BaseOperator):
        def __init__(self, *, bucket, **kwargs):
            super().__init__(**kwargs)
            self.bucket = bucket

    built = DAG("d", default_args={"bucket": "b", "retries": 1, "owner": "dag", "pool": "dag"})
    with built, TaskGroup("g", default_args={"retries": 2, "owner": "group"}):
        export = Export(task_id="t", owner="task")
    assert (export.bucket, export.pool, export.retries, export.owner) == ("b", "dag", 2, "task")


def test_a_dag_never_changes_the_default_args_that_it_was_given():
    shared = {"start_date": datetime(2024, 1, 1), "params": {"a": 1}}
    built = DAG("d", default_args=shared)
    assert shared == {"start_date": datetime(2024, 1, 1), "params": {"a": 1}}
    shared["end_date"] = datetime(2024, 2, 1)
    assert EmptyOperator(task_id="t", dag=built).end_date is None


def test_settings_give_the_defaults_of_last_resort(monkeypatch):
    monkeypatch.setenv("AIRFLOW__CORE__DEFAULT_TASK_RETRIES", "4")
    monkeypatch.setenv("AIRFLOW__CORE__DEFAULT_TASK_EXECUTION_TIMEOUT", "60")
    step = EmptyOperator(task_id="t", dag=DAG("d"))
    assert (step.retries, step.execution_timeout) == (4, timedelta(minutes=1))


def test_a_dag_takes_its_zone_from_its_start_date():
    built = DAG("d", start_date=pendulum.datetime(2024, 1, 1, tz="Europe/Paris"))
    assert built.timezone.name == "Europe/Paris"
    assert built.start_date == datetime(2023, 12, 31, 23, tzinfo=UTC)


def test_the_arguments_of_a_decorated_dag_become_its_params():
    @dag(tags=["x"])
    def pipeline(limit=5):
        """Loads things."""

    built = pipeline(limit=7)
    assert (built.dag_id, built.doc_md, built.params["limit"]) == ("pipeline", "Loads things.", 7)


@pytest.mark.parametrize(
    ("mistake", "error", "cure"),
    [
        (lambda: EmptyOperator(task_id="t", retrys=1), TypeError, "Did you mean 'retries'"),
        (lambda: EmptyOperator(task_id="t", trigger_rule="all_don"), ValueError, "'all_done'"),
        (lambda: EmptyOperator(task_id="t", retries="x"), ValueError, "whole number"),
        (lambda: EmptyOperator(task_id="a b"), ValueError, "Use letters"),
        (lambda: EmptyOperator("t"), TypeError, "keyword arguments only"),
        (lambda: steps("aa"), DuplicateTaskIdFound, "another id"),
        (lambda: DAG("x", retries=1), TypeError, "move it into default_args"),
        (lambda: DAG("x", schedule=None, schedule_interval=None), ValueError, "only schedule"),
        (lambda: steps("a")[0] >> task(print), AirflowException, "Call a decorated function"),
        (lambda: task(lambda a: a, task_id="t")(), TypeError, "needs a value for 'a'"),
        (lambda: list(task(print)()), TypeError, "expand"),
        (lambda: task.spaceship, AttributeError, "not supported"),
    ],
)
def test_a_mistake_is_refused_with_its_cure(mistake, error, cure):
    with DAG("d"), pytest.raises(error, match=cure):
        mistake()


@pytest.mark.parametrize(("rules", "upstream"), [(2, set()), (3, {"a"})])
def test_an_empty_group_passes_arrows_on_under_rule_set_3(rules, upstream):
    with DAG("d", airflow_rules=rules):
        last = EmptyOperator(task_id="a") >> TaskGroup("nothing") >> EmptyOperator(task_id="b")
    assert last.upstream_task_ids == upstream
