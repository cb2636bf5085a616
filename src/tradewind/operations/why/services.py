"""A service that is missing."""

from datetime import timedelta

from tradewind.model.records import MAIN_SHARD, AttemptRecord
from tradewind.model.routing import DEFAULT_QUEUE, ExecutorKind
from tradewind.model.states import AttemptState
from tradewind.operations import remote_health
from tradewind.operations.services import at_work
from tradewind.operations.why.case import Case
from tradewind.operations.why.reason import Reason
from tradewind.operations.why.words import span
from tradewind.scheduler.shards import lease_of
from tradewind.store import handovers, leases, services

_SEE_HEALTH = "If one has been started, see: tradewind health"


def of_scheduler(case: Case) -> list[Reason]:
    if leases.holder(case.connection, lease_of(MAIN_SHARD)):
        return []
    text = "No scheduler is running, so nothing starts."
    return [Reason("no_scheduler", text, _start("scheduler"), needs_person=True)]


def of_worker(case: Case, attempt: AttemptRecord | None) -> list[Reason]:
    if attempt and attempt.executor is not ExecutorKind.LOCAL:
        return _of_remote(case, attempt)
    if at_work(case.listed, "worker"):
        return []
    text = f"No worker takes tasks from queue {attempt.queue if attempt else DEFAULT_QUEUE!r}."
    return [Reason("no_worker", text, _start("scheduler"), needs_person=True)]


def of_queue(case: Case, queue: str) -> Reason:
    """One of Celery's that has no slots. Workers are not heard of while the broker is away."""
    if in_the_way := _of_executor(case, ExecutorKind.CELERY):
        return in_the_way[0]
    return Reason(
        "no_worker", *remote_health.without_workers(case.listed, queue), needs_person=True
    )


def of_triggerer(case: Case) -> list[Reason]:
    if at_work(case.listed, "triggerer"):
        return []
    text = "No triggerer is running, so nobody is watching for that."
    return [Reason("no_triggerer", text, _start("triggerer"), needs_person=True)]


def _of_remote(case: Case, attempt: AttemptRecord) -> list[Reason]:
    if attempt.state is AttemptState.QUEUED:
        is_celery = attempt.executor is ExecutorKind.CELERY
        if is_celery and not remote_health.is_served(case.listed, attempt.queue):
            return [of_queue(case, attempt.queue)]
        if is_celery and remote_health.is_full(case.listed, attempt.queue):
            text = f"The workers of queue {attempt.queue!r} are busy with their other queues."
            return [Reason("queue_full", text, "Wait, or give the queue a worker of its own.")]
        return _of_executor(case, attempt.executor)
    handover = handovers.get(case.connection, attempt.id)
    if not (handover and handover.patience and handover.silent_for > services.SILENT_AFTER):
        return []
    silence, patience = (
        span(timedelta(seconds=s)) for s in (handover.silent_for, handover.patience)
    )
    text = f"Its worker has been silent for {silence}. After {patience}, the try fails as lost."
    return [Reason("worker_silent", text, "See: tradewind health", because=_of_api_server(case))]


def _of_executor(case: Case, executor: ExecutorKind) -> list[Reason]:
    if trouble := remote_health.troubles_of_executors(case.listed).get(executor):
        return [Reason("executor_trouble", trouble, needs_person=True)]
    return _of_api_server(case)


def _of_api_server(case: Case) -> list[Reason]:
    if not remote_health.lacks_api_server(case.listed):
        return []
    text = remote_health.NO_API_SERVER
    return [Reason("no_api_server", text, _start("api-server"), needs_person=True)]


def _start(command: str) -> str:
    return f"Start `tradewind standalone`, or `tradewind {command}`. {_SEE_HEALTH}"
