"""Dagster: a job whose ops each get a process, forked from a server that has Dagster loaded."""

from functools import partial

import dagster as dg
from orders import DATABASE_URL, SLOTS, record, serve

PRELOADED = ["dagster", "dagster_postgres", "with_dagster"]
RUN_CONFIG = {
    "execution": {
        "config": {
            "max_concurrent": SLOTS,
            "start_method": {"forkserver": {"preload_modules": PRELOADED}},
        }
    },
    "loggers": {"console": {"config": {"log_level": "WARNING"}}},
}
INSTANCE = {
    "telemetry": {"enabled": False},
    "storage": {"postgres": {"postgres_url": DATABASE_URL.replace("://", "+psycopg2://")}},
    # The default one starts two more processes for each op.
    "compute_logs": {
        "module": "dagster._core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    },
}


@dg.op(ins={"after": dg.In(dg.Nothing)}, out=dg.Out(dg.Nothing))
def work(context: dg.OpExecutionContext) -> None:
    record(context.job_name, int(context.op.name.removeprefix("t")))


def define(dag_id: str, size: int, chained: bool) -> dg.JobDefinition:
    @dg.job(name=dag_id, executor_def=dg.multiprocess_executor)
    def job() -> None:
        before = {}
        for number in range(size):
            done = work.alias(f"t{number}")(**before)
            before = {"after": done} if chained else {}

    return job


def run(instance: dg.DagsterInstance, dag_id: str, size: int, *, chained: bool) -> None:
    job = dg.build_reconstructable_job("with_dagster", "define", (dag_id, size, chained))
    dg.execute_job(job, instance, run_config=RUN_CONFIG, raise_on_error=True)


if __name__ == "__main__":
    with dg.DagsterInstance.local_temp(".", overrides=INSTANCE) as made:
        serve(wide=partial(run, made, chained=False), chain=partial(run, made, chained=True))
