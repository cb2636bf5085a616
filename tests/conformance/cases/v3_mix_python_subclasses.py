"""Subclasses of the Python and Bash operators, plain and mapped."""

from datetime import datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import BranchPythonOperator, PythonOperator
from airflow.sdk import DAG, get_current_context, task
from journal import note


class Twice(PythonOperator):
    def execute_callable(self):
        return [self.python_callable(*self.op_args, **self.op_kwargs) for _ in range(2)]


class WithTable(PythonOperator):
    template_fields = (*PythonOperator.template_fields, "table")

    def __init__(self, *, table, **kwargs):
        super().__init__(**kwargs)
        self.table = table

    def execute(self, context):
        self.op_kwargs = {**self.op_kwargs, "table": self.table}
        context["source"] = "subclass"
        return super().execute(context)


class Script(BashOperator):
    template_fields = (*BashOperator.template_fields, "word")

    def __init__(self, *, word, **kwargs):
        super().__init__(bash_command="unset", **kwargs)
        self.word = word

    def execute(self, context):
        self.bash_command = f"echo {self.word}"
        return super().execute(context).upper()


class Fallback(BranchPythonOperator):
    def execute_callable(self):
        return super().execute_callable() or "default"


def stamp(prefix, ds, ti):
    return f"{prefix} {ds} {ti.task_id}"


def load(table, source, ds="not given"):
    return [table, source, ds, get_current_context().get("table")]


@task
def show(value):
    note("show", value=value)


with DAG("v3_mix_python_subclasses", start_date=datetime(2024, 1, 1)):
    show(Twice(task_id="twice", python_callable=stamp, op_args=["at"]).output)
    loads = WithTable.partial(task_id="load", python_callable=load, op_kwargs={"ds": "mine"})
    show(loads.expand(table=["a_{{ ds_nodash }}", "b"]).output)
    show(Script.partial(task_id="script").expand(word=["x", "{{ task.task_id }}"]).output)
    choice = Fallback(task_id="choose", python_callable=lambda: None)
    choice >> [EmptyOperator(task_id="default"), EmptyOperator(task_id="special")]
