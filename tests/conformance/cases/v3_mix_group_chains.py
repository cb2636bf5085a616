"""One mapped group feeds another, with multiple outputs inside and a product of inputs."""

from datetime import datetime

from airflow.sdk import DAG, task, task_group
from journal import note


@task
def days():
    return ["mon", "tue"]


@task
def split(day, shop) -> dict[str, str]:
    return {"path": f"{shop}/{day}", "shop": shop}


@task
def read(path, shop, settings):
    return f"{path} of {shop} as {settings['format']}"


@task
def settings():
    return {"format": "csv"}


@task_group
def extract(day, shop, options):
    parts = split(day, shop)
    return read(parts["path"], parts["shop"], options)


@task
def shout(text):
    return text.upper()


@task_group
def publish(text):
    return shout(shout(text))


@task
def listed(texts):
    return sorted(texts)


@task
def collect(texts, first):
    note("collect", texts=list(texts), first=list(first))


with DAG("v3_mix_group_chains", start_date=datetime(2024, 1, 1)):
    texts = extract.partial(options=settings()).expand(day=days(), shop=["north", "south"])
    collect(publish.expand(text=listed(texts)), texts)
