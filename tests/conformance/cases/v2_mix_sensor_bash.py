"""@task.sensor and @task.bash, mapped and feeding each other."""

from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow.sensors.base import PokeReturnValue
from journal import note


@task.sensor(poke_interval=0.01, timeout=60)
def arrived(name, ds=None):
    return PokeReturnValue(is_done=True, xcom_value=f"{ds}/{name}")


@task.sensor(poke_interval=0.05, timeout=0.1, soft_fail=True)
def optional():
    return False


@task.sensor
def listing():
    return PokeReturnValue(True, [0, 99, 3])


@task.bash(env={"PREFIX": "{{ params.prefix }}"}, append_env=True)
def measure(path, params=None):
    return f"echo $PREFIX {path} {params['prefix']} {{{{ ti.map_index }}}}"


@task.bash
def leave(code):
    return f"echo left; exit {code}"


@task(trigger_rule="all_done")
def show(values, ti=None):
    note(ti.task_id, values=values and list(values))


with DAG(
    "v2_mix_sensor_bash", start_date=datetime(2024, 1, 1), schedule=None, params={"prefix": "p"}
):
    show(measure.expand(path=arrived.expand(name=["a", "b"])))
    show(leave.expand(code=listing()))
    optional() >> leave.override(task_id="after_optional")(0)
    show([arrived("c"), arrived("{{ ds_nodash }}")])
