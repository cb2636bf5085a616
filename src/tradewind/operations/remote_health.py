"""What `health` and `why` say of Celery workers, pods, and what those depend on."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from tradewind.config import settings
from tradewind.executors.celery import roster
from tradewind.model.health import Stage
from tradewind.model.routing import ExecutorKind, Route
from tradewind.operations.services import Service, at_work, is_up
from tradewind.store import services
from tradewind.store.canaries import Sighting

NO_API_SERVER = "No API server is at work, so no Celery worker or pod can claim or report a task."

_STOPS = {
    Stage.DISPATCHED: "Its workers have free slots, but take nothing from the broker",
    Stage.FORKED: "A worker takes up tasks, but cannot start a process for them",
}


def problems(listed: Sequence[Service], sightings: Mapping[Route, Sighting]) -> Iterator[str]:
    routing, workers = settings.routing(), at_work(listed, roster.NAME)
    if troubles := troubles_of_executors(listed):
        yield from troubles.values()
    if routing.is_remote and lacks_api_server(listed):
        yield f"{NO_API_SERVER} Start `tradewind api-server`."
    if ExecutorKind.CELERY in troubles or not (leader := _leader(listed)):
        return  # which alone hears from the workers
    unserved = list(leader["details"].get("unserved_queues", ()))
    if not unserved and routing.default is ExecutorKind.CELERY and not any(map(_takes, workers)):
        unserved = [settings.TASK_QUEUE.get()]
    for queue in unserved:
        yield " ".join(without_workers(listed, queue))
    for (executor, queue), seen in sorted(sightings.items()):
        if executor is ExecutorKind.CELERY and (stage := seen.stopped_at):
            meaning = _STOPS.get(stage, "Its tasks do not come to an end")
            said = f"The canary of queue {queue!r} stops at stage '{stage}'. {meaning}."
            yield " ".join(filter(None, (said, seen.error, "See those workers' logs.")))


def warnings(listed: Sequence[Service]) -> Iterator[str]:
    for worker in at_work(listed, roster.NAME):
        said = worker["details"]
        if said["trouble"]:
            yield f"The worker {worker['node']} takes no tasks. {said['trouble']}"
        yield from (f"The worker {worker['node']} says: {each}" for each in said["remarks"])
        if files := said["differing_files"]:
            yield (
                f"On the worker {worker['node']}, these are missing or not as the parser found "
                f"them: {', '.join(files)}. Copy them there, or deliver DAGs by a Git bundle."
            )


def troubles_of_executors(listed: Sequence[Service]) -> dict[str, str]:
    leader = _leader(listed)
    return dict(leader["details"].get("troubles", {})) if leader else {}


def lacks_api_server(listed: Sequence[Service]) -> bool:
    return not at_work(listed, services.API_SERVER)


def is_served(listed: Sequence[Service], queue: str) -> bool:
    return any(_takes(each) and queue in each["queues"] for each in at_work(listed, roster.NAME))


def is_full(listed: Sequence[Service], queue: str) -> bool:
    serving = (w for w in at_work(listed, roster.NAME) if _takes(w) and queue in w["queues"])
    return all(each["details"]["running"] >= each["details"]["slots"] for each in serving)


def without_workers(listed: Sequence[Service], queue: str) -> tuple[str, str]:
    """The cause and the cure, for a queue that is not served."""
    said = [f"No worker takes tasks from queue {queue!r}."]
    workers = [each for each in listed if each["name"] == roster.NAME]
    for each in (each for each in workers if queue in each["queues"]):
        if not is_up(each):
            said.append(f"{each['node']} is {each['status']}.")
        else:
            said.append(f"{each['node']}: {each['details']['trouble'] or 'It is draining.'}")
    served = {name for each in workers if is_up(each) and _takes(each) for name in each["queues"]}
    if len(said) == 1 and served:
        said.append(f"The queues that have one are {', '.join(sorted(served))}.")
    return " ".join(said[:4]), f"Start one: tradewind celery worker --queues {shlex.quote(queue)}"


def _takes(worker: Service) -> bool:
    return not (worker["details"]["is_draining"] or worker["details"]["trouble"])


def _leader(listed: Sequence[Service]) -> Service | None:
    return next((s for s in at_work(listed, "scheduler") if s.get("role") == "leader"), None)
