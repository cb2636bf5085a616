"""The settings that each engine is raced with."""

from __future__ import annotations

import argparse
import os

from .workloads import Workload

# Fast polling buys latency with CPU, so Airflow does it only where latency is the measure.
IDLE_SLEEP_S = {"chain": 0.01, "cron": 0.01, "fair": 0.01, "idle": 1, "parse": 1}

Settings = dict[str, object]  # "section.key" -> value


def add_set_option(parser: argparse.ArgumentParser) -> None:
    """`dict(args.set)` is then the settings that were given."""

    def override(text: str) -> tuple[str, str]:
        name, equals, value = text.partition("=")
        if not equals or "." not in name:
            raise argparse.ArgumentTypeError("it takes SECTION.KEY=VALUE")
        return name, value

    parser.add_argument(
        "--set",
        type=override,
        action="append",
        default=[],
        metavar="SECTION.KEY=VALUE",
        help="override a setting",
    )


def settings(engine: str, workload: Workload, slots: int, db_url: str | None) -> Settings:
    """The limits every engine is given, plus the tuning that only Airflow gets."""
    chosen: Settings = {
        "core.parallelism": slots,
        "core.max_active_tasks_per_dag": slots,
        "core.default_pool_task_slot_count": max(slots, 128),
        "core.max_map_length": max(workload.size, 1024),
    }
    if db_url:
        chosen["database.sql_alchemy_conn"] = db_url
    if engine == "tradewind":
        return chosen
    parser = "scheduler" if engine == "airflow2" else "dag_processor"
    sequential = engine == "airflow2" and not db_url  # all that Airflow 2 allows on SQLite
    idle_sleep_s = IDLE_SLEEP_S.get(workload.kind, 0.5)
    chosen |= {
        "core.executor": "SequentialExecutor" if sequential else "LocalExecutor",
        "core.dagbag_import_timeout": 600,
        "database.sql_alchemy_pool_size": max(slots, 5),
        "scheduler.max_tis_per_query": slots,
        "scheduler.max_dagruns_per_loop_to_schedule": max(2, slots // 16),
        "scheduler.scheduler_idle_sleep_time": idle_sleep_s,
        f"{parser}.min_file_process_interval": 86400,
    }
    if engine == "airflow2":
        return chosen | {"scheduler.schedule_after_task_execution": False}
    cores = os.cpu_count() or 1
    if workload.kind == "cold":  # many runs of one task, where the others have few of many
        chosen["scheduler.max_dagruns_to_create_per_loop"] = 2 * slots
        chosen["scheduler.max_dagruns_per_loop_to_schedule"] = 2 * slots
    return chosen | {
        "core.min_serialized_dag_update_interval": 0,
        "dag_processor.parsing_processes": 2 * cores,
        "dag_processor.refresh_interval": 86400,  # see `Engine.announce_files`
        "api.workers": max(1, cores // 4),
        "workers.execution_api_timeout": 60,
        "workers.execution_api_retries": 60,
        "workers.execution_api_retry_wait_max": 1,
    }


def celery_settings(broker_url: str, slots: int) -> Settings:
    return {
        "core.executor": "CeleryExecutor",
        "celery.broker_url": broker_url,
        "celery.worker_concurrency": slots,
    }
