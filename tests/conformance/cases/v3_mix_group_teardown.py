"""Each index of a mapped group has its own setup and teardown."""

from datetime import datetime

from airflow.sdk import DAG, setup, task, task_group, teardown
from airflow.sdk.exceptions import AirflowSkipException
from journal import note


@task
def regions():
    return ["ok", "no_quota", "bad_query", "disabled", "leaks"]


@setup
def create(region):
    if region == "no_quota":
        raise RuntimeError(region)
    if region == "disabled":
        raise AirflowSkipException(region)
    return f"cluster-{region}"


@task
def query(cluster):
    if "bad" in cluster:
        raise RuntimeError(cluster)
    return cluster.upper()


@teardown
def delete(cluster, ti=None):
    note("delete", index=ti.map_index, cluster=cluster)
    if "leaks" in cluster:
        raise RuntimeError(cluster)


@task_group
def in_region(region):
    cluster = create(region)
    rows = query(cluster)
    rows >> delete(cluster)
    return rows


@task(trigger_rule="all_done")
def collect(rows):
    note("collect", rows=list(rows))


with DAG("v3_mix_group_teardown", start_date=datetime(2024, 1, 1)):
    collect(in_region.expand(region=regions()))
