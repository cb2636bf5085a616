"""Short circuits inside a mapped group, above one, and mapped themselves."""

from datetime import datetime

from airflow import DAG
from airflow.decorators import task, task_group
from airflow.operators.empty import EmptyOperator
from journal import note


@task.short_circuit
def has_rows(count):
    return count


@task
def work(count, ti=None):
    note(ti.task_id, index=ti.map_index, count=count)


@task_group
def per_table(count, ignore_rules):
    gate = has_rows.override(ignore_downstream_trigger_rules=ignore_rules)(count)
    rule = "all_success" if ignore_rules else "all_done"
    gate >> work(count) >> work.override(task_id="audit", trigger_rule=rule)(count)


with DAG("v2_mix_group_short_circuit", start_date=datetime(2024, 1, 1), schedule=None):
    strict = per_table.override(group_id="strict").partial(ignore_rules=True).expand(count=[3, 0])
    strict >> EmptyOperator(task_id="after_strict", trigger_rule="all_done")
    per_table.override(group_id="lenient").partial(ignore_rules=False).expand(count=[0, 4])

    closed = has_rows.override(task_id="closed")(0)
    closed >> per_table.override(group_id="never").partial(ignore_rules=True).expand(count=[1, 2])

    gates = has_rows.override(task_id="gates").expand(count=[1, 0])
    gates >> work.override(task_id="after_gates")(9)
