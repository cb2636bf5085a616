"""Nested groups wired with labels, chain and chain_linear, below a branch."""

from datetime import datetime

from airflow import DAG
from airflow.decorators import task, task_group
from airflow.models.baseoperator import chain, chain_linear
from airflow.operators.empty import EmptyOperator
from airflow.utils.edgemodifier import Label
from airflow.utils.task_group import TaskGroup
from journal import edges, note


def step(name, **options):
    return EmptyOperator(task_id=name, **options)


@task_group(default_args={"owner": "inner"})
def stage():
    chain_linear([step("a"), step("b")], [step("c"), step("d"), step("e")])


@task.branch
def choose():
    return ["full.stage", "light"]


@task(trigger_rule="all_done")
def describe(dag=None):
    note("edges", edges=edges(dag))
    note("owners", owners={t.task_id: t.owner for t in dag.tasks})
    note("groups", groups=sorted(dag.task_group_dict))


with DAG("v2_mix_nested_groups", start_date=datetime(2024, 1, 1), schedule=None):
    with TaskGroup("full", default_args={"owner": "outer"}) as full:
        stage()
        stage.override(group_id="again")() >> Label("then") >> step("seal")
    with TaskGroup("light") as light:
        with TaskGroup("flat", prefix_group_id=False) as flat:
            step("x") >> step("y")
        last = step("z")
        flat >> last
    with TaskGroup("unused") as unused:
        chain(step("p"), [step("q"), step("r")], [step("s"), step("t")])
    decision = choose()
    decision >> Label("everything") >> full
    decision >> [light, unused]
    join = step("join", trigger_rule="none_failed_min_one_success")
    chain([full, light, unused], Label("done"), join)
    chain(join, [Label("one"), Label("two")], [step("mail"), step("page")], describe())
    step("audit") << Label("backwards") << last
