"""Tasks made of wrapped functions, methods and partials, and a decorator of the user's own."""

import functools
from datetime import datetime

from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, task
from airflow.sdk.bases.decorator import DecoratedOperator, task_decorator_factory
from journal import note


def logged(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        note("called", name=function.__name__, keywords=sorted(kwargs))
        return function(*args, **kwargs)

    return wrapper


@task
@logged
def add(a, b=1, ds=None):
    return [a + b, ds]


class Pipeline:
    @staticmethod
    @task
    def constant():
        return 7

    def report(self, value, run_id):
        note("report", value=value, has_run_id=bool(run_id))


class Shouting(DecoratedOperator):
    custom_operator_name = "@shouting"

    def __init__(self, *, suffix="!", **kwargs):
        super().__init__(**kwargs)
        self.suffix = suffix

    def execute(self, context):
        return self.python_callable(*self.op_args, **self.op_kwargs).upper() + self.suffix


def shouting(function=None, **kwargs):
    return task_decorator_factory(function, decorated_operator_class=Shouting, **kwargs)


@shouting(suffix="?")
def greet(name):
    return f"hello {name}"


def power(base, exponent):
    return base**exponent


with DAG("v3_mix_wrapped_functions", start_date=datetime(2024, 1, 1)):
    pipeline = Pipeline()
    cubed = PythonOperator(
        task_id="cubed", python_callable=functools.partial(power, exponent=3), op_args=[2]
    )
    results = [
        add(1),
        add.partial(b=10).expand(a=[1, 2]),
        pipeline.constant(),
        greet("{{ ds }}"),
        greet.expand(name=["a", "b"]),
        cubed.output,
    ]
    PythonOperator(task_id="report", python_callable=pipeline.report, op_args=[results])
