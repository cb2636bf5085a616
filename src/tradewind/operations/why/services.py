"""A service that is missing."""

from tradewind.model.records import MAIN_SHARD
from tradewind.operations.why.case import Case
from tradewind.operations.why.reason import Reason
from tradewind.scheduler.shards import lease_of
from tradewind.store import leases

_SEE_HEALTH = "If one has been started, see: tradewind health"


def of_scheduler(case: Case) -> list[Reason]:
    if leases.holder(case.connection, lease_of(MAIN_SHARD)):
        return []
    text = "No scheduler is running, so nothing starts."
    return [Reason("no_scheduler", text, _start("scheduler"), needs_person=True)]


def of_worker(case: Case, queue: str) -> list[Reason]:
    if case.at_work("worker"):
        return []
    text = f"No worker takes tasks from queue {queue!r}."
    return [Reason("no_worker", text, _start("scheduler"), needs_person=True)]


def of_triggerer(case: Case) -> list[Reason]:
    if case.at_work("triggerer"):
        return []
    text = "No triggerer is running, so nobody is watching for that."
    return [Reason("no_triggerer", text, _start("triggerer"), needs_person=True)]


def _start(command: str) -> str:
    return f"Start `tradewind standalone`, or `tradewind {command}`. {_SEE_HEALTH}"
