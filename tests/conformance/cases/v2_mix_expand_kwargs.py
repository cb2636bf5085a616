"""Mapping classic operators over dicts, rows and other tasks' outputs, with templates."""

from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow.models import BaseOperator
from airflow.operators.python import PythonOperator
from journal import note


class Copy(BaseOperator):
    template_fields = ("source", "target")

    def __init__(self, source, target="nowhere", mode="append", **kwargs):
        super().__init__(**kwargs)
        self.source, self.target, self.mode = source, target, mode

    def execute(self, context):
        saw = {"source": self.source, "target": self.target, "mode": self.mode}
        note(self.task_id, index=context["ti"].map_index, tier=context["params"]["tier"], **saw)
        return saw


@task
def give(value):
    return value


@task
def rows():
    return [{"source": "{{ ds }}"}, {"source": "plain", "mode": "merge"}]


def add(a, b=0, *, ds):
    note("add", a=a, b=b, ds=ds)


with DAG(
    "v2_mix_expand_kwargs",
    start_date=datetime(2024, 1, 1),
    schedule=None,
    default_args={"mode": "replace"},
    params={"tier": "gold"},
):
    bucket = give.override(task_id="bucket")("s3://lake")
    written = Copy.partial(task_id="written", target=bucket).expand_kwargs(
        [{"source": "in/{{ ds }}"}, {"source": "out", "mode": "{{ ds }}"}]
    )
    Copy.partial(task_id="from_task", target="{{ ds_nodash }}").expand_kwargs(rows())
    Copy.partial(task_id="verbatim").expand(source=rows().map(lambda row: row["source"]))
    Copy.partial(task_id="again").expand_kwargs(written.output)
    Copy.partial(task_id="pairs").expand(source=give.override(task_id="table")({"a": 1, "b": 2}))
    Copy.partial(task_id="tiers", source="{{ params.tier }}").expand(
        params=[{"tier": "silver"}, {"other": 1}]
    )
    PythonOperator.partial(task_id="add", python_callable=add).expand(
        op_args=[[1], ["{{ ds }}"]], op_kwargs=[{}, {"b": 2}]
    )
