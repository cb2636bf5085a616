"""DBOS: a chain is a workflow's steps, and a fan-out goes through a queue. Both run in threads."""

from dbos import DBOS
from orders import DATABASE_URL, SLOTS, record, serve

POLL_S = 0.01  # by default, a queue is read once a second

step = DBOS.step()(record)


@DBOS.workflow()
def queued(dag_id: str, number: int) -> None:
    record(dag_id, number)  # its end is the checkpoint, and a step would add another


@DBOS.workflow()
def wide(dag_id: str, size: int) -> None:
    handles = [DBOS.enqueue_workflow("tasks", queued, dag_id, number) for number in range(size)]
    for handle in handles:
        handle.get_result()


@DBOS.workflow()
def chain(dag_id: str, size: int) -> None:
    for number in range(size):
        step(dag_id, number)


if __name__ == "__main__":
    DBOS(
        config={
            "name": "race",
            "system_database_url": DATABASE_URL,
            "sys_db_pool_size": SLOTS + 8,
            "enable_otlp": False,
            "log_level": "WARNING",
        }
    )
    DBOS.launch()
    DBOS.register_queue("tasks", worker_concurrency=SLOTS, polling_interval_sec=POLL_S)
    serve(wide=wide, chain=chain)
