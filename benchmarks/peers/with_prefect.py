"""Prefect: a flow whose tasks run in threads, and report to a server."""

from orders import SLOTS, record, serve
from prefect import flow, task
from prefect.cache_policies import NO_CACHE
from prefect.task_runners import ThreadPoolTaskRunner

work = task(record, cache_policy=NO_CACHE, persist_result=False)


@flow(task_runner=ThreadPoolTaskRunner(max_workers=SLOTS))
def wide(dag_id: str, size: int) -> None:
    work.map(dag_id, range(size)).result()


@flow
def chain(dag_id: str, size: int) -> None:
    for number in range(size):
        work(dag_id, number)


if __name__ == "__main__":
    serve(wide=wide, chain=chain)
