"""The arguments of a @dag function, in tasks, groups, mapped tasks and branches."""

# check: run {}
# check: run {"date": "2024-03-06T00:00:00+00:00", "conf": {"shops": ["x"], "factor": 0}}
from datetime import datetime

from airflow.decorators import dag, task, task_group
from airflow.models.param import Param
from airflow.operators.bash import BashOperator
from airflow.operators.python import get_current_context
from journal import note


@task
def listed(shops):
    return shops


@task
def scale(shop, factor):
    context = get_current_context()
    note("scale", shop=shop, factor=factor, params=dict(context["params"]))


@task.short_circuit
def wanted(factor):
    return factor


@task
def show(line):
    note("show", line=line)


@task_group
def per_shop(shop, factor):
    scale(shop, factor)


@dag(start_date=datetime(2024, 1, 1), schedule=None, params={"mode": Param("a", enum=["a", "b"])})
def v2_mix_dag_arguments(shops=["north", "south"], factor=2, label="default"):  # noqa: B006
    names = listed(shops)
    scale.partial(factor=factor).expand(shop=names)
    per_shop.partial(factor=factor).expand(shop=names)
    echo = BashOperator(
        task_id="echo", bash_command="echo $LABEL {{ params.factor }}", env={"LABEL": label}
    )
    wanted(factor) >> echo
    show(echo.output)


v2_mix_dag_arguments(label="given")
