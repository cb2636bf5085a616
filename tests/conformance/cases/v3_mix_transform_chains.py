"""zip, map and concat, stacked on each other and on the outputs of mapped tasks."""

from datetime import datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, task
from airflow.sdk.exceptions import AirflowSkipException
from journal import note


@task
def give(value):
    return value


@task
def show(item, ti=None):
    note(ti.task_id, index=ti.map_index, item=item)


@task
def show_all(items, ti=None):
    note(ti.task_id, items=list(items), count=len(items), second=items[1])


def only_csv(name):
    if not name.endswith(".csv"):
        raise AirflowSkipException(name)
    return name


def as_command(pair):
    return {"bash_command": f"echo {pair[0]} $SIZE", "env": {"SIZE": str(pair[1])}}


with DAG("v3_mix_transform_chains", start_date=datetime(2024, 1, 1)):
    old = give.override(task_id="old")(["a.csv", "b.tmp"])
    new = give.override(task_id="new")(["c.csv"])
    sizes = give.override(task_id="sizes").expand(value=[10, 20])
    names = old.concat(new)

    show.override(task_id="filtered").expand(
        item=names.map(only_csv).map(lambda name: name.upper())
    )
    show.override(task_id="padded").expand(item=names.zip(sizes, new, fillvalue=0))
    show.override(task_id="nested").expand(item=old.zip(sizes).zip(new))
    copies = BashOperator.partial(task_id="copy").expand_kwargs(names.zip(sizes).map(as_command))
    show_all.override(task_id="copied")(copies.output)
    show_all.override(task_id="unmapped")(sizes.map(lambda size: size + 1).concat(new))
