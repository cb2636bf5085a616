"""Ways of building a DAG that files for Airflow 1.10 and 2 have."""

import copy
import json
import os

import pytest

from tradewind import DAG, BaseOperator
from tradewind.loader.specs import describe
from tradewind.operators import EmptyOperator


class Export(BaseOperator):
    template_fields = ("table",)

    def __init__(self, table, bucket="none", *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.table, self.bucket = table, bucket

    def execute(self, context):
        return f"{self.bucket}/{self.table}"


def test_an_operator_takes_its_own_arguments_by_position(bench):
    with DAG("d", default_args={"table": "unused", "bucket": "lake"}) as dag:
        Export("sales_{{ ds }}", task_id="t")
    assert bench.value(dag, "t") == "lake/sales_2024-03-05"


def test_a_positional_argument_too_many_or_given_twice_is_refused():
    with pytest.raises(TypeError, match=r"only after bucket\. Name the argument 't'"):
        Export("sales", "lake", "t")
    with pytest.raises(TypeError, match="'table' by position and by name"):
        Export("sales", table="costs", task_id="t")


def test_a_setting_turns_an_unknown_argument_into_a_warning(bench):
    with pytest.raises(TypeError, match="takes no argument 'colour'"):
        EmptyOperator(task_id="t", colour="red")
    os.environ["AIRFLOW__OPERATORS__ALLOW_ILLEGAL_ARGUMENTS"] = "True"
    with DAG("d") as dag:
        EmptyOperator(task_id="t", colour="red")
    (warning,) = describe(dag).warnings
    assert warning.startswith("colour has no effect on t")


def test_an_arrow_from_the_dag_adds_the_task():
    dag = DAG("d")
    dag >> EmptyOperator(task_id="a") >> EmptyOperator(task_id="b")
    assert dag.get_task("b").upstream_task_ids == {"a"}


def test_a_task_can_be_copied_although_a_macro_is_a_module():
    dag = DAG("d", user_defined_macros={"json": json})
    twin = copy.deepcopy(EmptyOperator(task_id="t", dag=dag))
    assert twin.dag is not dag
    assert twin.dag.get_task("t") is twin
    assert twin.render_template("{{ json.dumps(none) }}", {}) == "null"


def test_concurrency_can_be_assigned(bench):
    dag = DAG("d")
    dag.concurrency = 3
    assert describe(dag).max_active_tasks == 3


def test_an_assigned_schedule_interval_changes_nothing_and_is_warned_of(bench):
    dag = DAG("d", schedule=None)
    before = describe(dag)
    dag.schedule_interval = "@daily"
    after = describe(dag)
    assert (dag.schedule_interval, after.schedule) == ("@daily", before.schedule)
    (warning,) = after.warnings
    assert warning.startswith("Assigning to schedule_interval")
