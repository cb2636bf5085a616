"""A task's own guards against getting stuck: its network timeouts and its rules for a stall."""

import logging

from tradewind.protocol.handoff import NetworkTimeouts
from tradewind.protocol.notices import StallRules
from tradewind.protocol.runtime import tell
from tradewind.sdk.arguments import duration
from tradewind.sdk.options import TaskOptions

log = logging.getLogger("airflow.task")


def network_timeouts(task: TaskOptions) -> NetworkTimeouts:
    return NetworkTimeouts(
        _seconds(task, "network_connect_timeout"), _seconds(task, "network_read_timeout")
    )


def announce_stall_rules(task: TaskOptions) -> None:
    kills = None if task.kill_on_stall is None else bool(task.kill_on_stall)
    rules = StallRules(_seconds(task, "task_stall_timeout"), kills)
    if rules != StallRules() and not tell(rules):
        log.info("Stalls are not watched for here. They are under `tradewind dags test`.")


def _seconds(task: TaskOptions, name: str) -> float | None:
    value = getattr(task, name)  # a cluster policy may have put a number there
    return None if value is None else duration(name, value).total_seconds()
