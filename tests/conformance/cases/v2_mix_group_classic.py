"""Classic operators, templates and an inner group inside a mapped group."""

from datetime import datetime

from airflow import DAG
from airflow.decorators import task, task_group
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator
from airflow.utils.task_group import TaskGroup
from journal import edges, note


def check(table, line, ti, expanded_ti_count):
    note(
        "check",
        table=table,
        line=line,
        index=ti.map_index,
        of=expanded_ti_count,
        own=ti.xcom_pull(task_ids="sync.copy.dump", map_indexes=ti.map_index),
        shared=ti.xcom_pull(task_ids="tables"),
    )
    ti.xcom_push("checked", table)


@task
def tables():
    return [{"table": "users", "mode": "full"}, {"table": "orders", "mode": "delta"}]


@task_group
def sync(table, mode, target):
    with TaskGroup("copy"):
        dump = BashOperator(
            task_id="dump",
            bash_command=f"echo $TABLE $MODE {target} {{{{ ti.map_index }}}} {{{{ ds }}}}",
            env={"TABLE": table, "MODE": mode},
        )
    PythonOperator(task_id="check", python_callable=check, op_args=[table, dump.output])


@task
def finish(ti=None):
    note("finish", checked=list(ti.xcom_pull(task_ids="sync.check", key="checked")))
    note("edges", edges=edges(dag))


with DAG("v2_mix_group_classic", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    sync.partial(target="lake").expand_kwargs(tables()) >> finish()
