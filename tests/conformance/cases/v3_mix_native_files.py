"""Params and conf reach template files, natively rendered, in plain and mapped tasks."""

# check: run {}
# check: run {"date": "2024-03-06T00:00:00+00:00", "conf": {"limit": 7, "columns": ["x"]}}
from datetime import datetime
from pathlib import Path

from airflow.sdk import DAG, BaseOperator, Param, literal, task
from journal import note


class Query(BaseOperator):
    template_fields = ("sql", "options")
    template_ext = (".sql", ".json")

    def __init__(self, sql, options=None, **kwargs):
        super().__init__(**kwargs)
        self.sql, self.options = sql, options

    def execute(self, context):
        note(self.task_id, sql=self.sql, options=self.options)


@task
def columns(names):
    return names


@task(templates_dict={"query": "select.sql"}, templates_exts=[".sql"])
def per_column(name, limit, templates_dict=None):
    note("per_column", name=name, limit=limit, query=templates_dict["query"])


with DAG(
    "v3_mix_native_files",
    start_date=datetime(2024, 1, 1),
    render_template_as_native_obj=True,
    template_searchpath=[str(Path(__file__).with_name("mix_sql"))],
    user_defined_filters={"halved": lambda n: n / 2},
    params={
        "table": "orders",
        "limit": Param(5, type="integer", minimum=1),
        "columns": Param(["id", "total"], type="array"),
    },
):
    Query(task_id="plain", sql="select.sql", options="options.json")
    Query(
        task_id="nested",
        sql=["select.sql", "007", "{{ params.limit | halved }}", literal("kept.sql")],
        options={"file": "options.json", "none": "{{ none }}", "pair": "{{ 1, 2 }}"},
        params={"table": "users"},
    )
    Query.partial(task_id="mapped", options="options.json").expand(
        sql=["select.sql", "{{ params.columns }}"]
    )
    per_column.partial(limit="{{ params.limit }}").expand(name=columns("{{ params.columns }}"))
