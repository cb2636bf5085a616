"""run_if and skip_if: stacked, mapped, overridden, and on other kinds of task."""

# check: run {"conf": {"env": "prod"}}
# check: run {"date": "2024-03-06T00:00:00+00:00"}
from datetime import datetime

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, task
from journal import note


def asking(name, answer):
    def condition(context):
        note("asked", name=name, task=context["ti"].task_id)
        return answer(context)

    return condition


def in_prod(context):
    return context["params"]["env"] == "prod"


@task.run_if(asking("outer", in_prod))
@task.skip_if(asking("inner", lambda context: context["ds"] == "2024-03-06"))
@task(pre_execute=lambda context: note("own hook"), on_skipped_callback=lambda _: note("skipped"))
def deploy():
    note("deploy")


@task.skip_if(lambda context: context["ti"].map_index == 1, skip_message="odd one out")
@task
def shard(n):
    return n


@task.run_if(in_prod)
@task.bash
def announce():
    return "echo live"


@task.skip_if(in_prod)
@task.branch
def choose():
    return "left"


@task(trigger_rule="none_failed")
def end(shards, said):
    note("end", shards=list(shards), said=said)


with DAG("v3_mix_conditions", start_date=datetime(2024, 1, 1), params={"env": "dev"}):
    deploy()
    deploy.override(task_id="redeploy")()
    end(shard.expand(n=[10, 11, 12]), announce())
    choose() >> [EmptyOperator(task_id="left"), EmptyOperator(task_id="right")]
