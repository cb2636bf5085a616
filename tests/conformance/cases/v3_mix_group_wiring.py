"""Groups that are empty, wired before they are filled, or end in teardowns."""

from datetime import datetime

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Label, TaskGroup, chain, chain_linear, task, task_group
from journal import edges, note


def step(name):
    return EmptyOperator(task_id=name)


@task_group
def with_cluster():
    up, down = step("up"), step("down")
    load, work = step("load"), step("work")
    up >> load >> work
    [load, work] >> down.as_teardown(setups=up)


@task_group
def returns_two():
    first = step("first")
    return [first >> step("left"), first >> step("right")]


@task
def describe(dag=None):
    note("edges", edges=edges(dag))


with DAG("v3_mix_group_wiring", start_date=datetime(2024, 1, 1)):
    with TaskGroup("nothing") as nothing:
        pass
    step("before_nothing") >> nothing >> step("after_nothing")
    nothing >> Label("also") >> step("labelled")
    step("not_reached") << nothing
    chain(with_cluster.override(group_id="a")(), TaskGroup("b"), TaskGroup("c"), step("d"))

    with TaskGroup("late") as late:
        step("early")
    step("before_late") >> late
    with late:
        step("added")
    late >> step("after_late")

    with TaskGroup("inside") as inside:
        head = step("head")
    outside = step("outside")
    head >> Label("out") >> outside

    chain_linear(step("start"), [with_cluster(), with_cluster()], [step("m"), step("n")])
    chain(step("open"), returns_two(), step("close"))
    describe()
