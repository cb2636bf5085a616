"""The watchdog's probes, for callers who have not signed in: verdicts, without hosts or causes."""

from datetime import UTC, datetime, timedelta
from http import HTTPStatus

import msgspec
from fastapi import HTTPException, Request, Response

from tradewind.api.replies import Reply, as_json
from tradewind.api.routing import Open, Routes
from tradewind.api.site import Here, Site
from tradewind.operations.health import Canary, Health
from tradewind.operations.services import is_up

_SILENT = "This server's watchdog does not answer. Restart the command that runs it."

routes = Routes("", "Probes")
for_scrapers = Routes("", "Metrics")


class ServiceStatus(Reply):
    name: str
    status: str


class Verdict(Reply):
    status: str
    services: list[ServiceStatus]
    canaries: list[Canary]


class Parts(Reply):
    """As Airflow tells of its health."""

    metadatabase: dict[str, str]
    scheduler: dict[str, str | None]
    triggerer: dict[str, str | None]
    dag_processor: dict[str, str | None]


class WholeVerdict(Parts, kw_only=True):
    status: str
    services: list[ServiceStatus]
    canaries: list[Canary]


@routes.get("/livez", Open.TO_ALL)
async def get_liveness(site: Here) -> Verdict | Response:
    """503 for what a restart may cure."""
    return _with_status(_verdict(await ask(site, "/livez")))


@routes.get("/readyz", Open.TO_ALL)
async def get_readiness(site: Here) -> Verdict | Response:
    """503 also while the database is away and, beside a scheduler, while work cannot flow."""
    return _with_status(_verdict(await ask(site, "/readyz")))


@routes.get("/health", Open.TO_ALL)
async def get_verdict(site: Here) -> WholeVerdict | Response:
    """Of the whole installation. 503 while work cannot flow."""
    health = await ask(site, "/health")
    both = msgspec.structs.asdict(_verdict(health)) | msgspec.structs.asdict(parts_of(health))
    return _with_status(WholeVerdict(**both))


@for_scrapers.get("/metrics", Open.TO_ALL)
async def get_metrics(site: Here, request: Request) -> Response:
    """The watchdog has the numbers of all this command's processes, and checks the token."""
    given = [(name, value) for name, value in request.headers.raw if name == b"authorization"]
    try:
        answer = await site.scrapes.get("/metrics", given)
    except OSError:
        raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, _SILENT) from None
    passed_on = ("content-type", "www-authenticate")
    headers = {name: answer.headers[name] for name in passed_on if name in answer.headers}
    return Response(answer.content, answer.status, headers)


async def ask(site: Site, path: str) -> Health:
    try:
        answer = await site.probes.get(path)
        return msgspec.json.decode(answer.content, type=Health)
    except (OSError, msgspec.DecodeError):
        raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, _SILENT) from None


def parts_of(health: Health) -> Parts:
    """Unlike a heartbeat, the scheduler's status here means that a task could run."""

    def part(name: str, flows: bool = True) -> dict[str, str | None]:
        its = [each for each in health.services if each["name"] == name.replace("_", "-")]
        ages = [each["seconds_since_heard"] for each in its if "seconds_since_heard" in each]
        heard = (datetime.now(UTC) - timedelta(seconds=min(ages))).isoformat() if ages else None
        return {"status": _word(flows and any(map(is_up, its))), f"latest_{name}_heartbeat": heard}

    return Parts(
        metadatabase={"status": _word(bool(health.canaries))},
        scheduler=part("scheduler", not any(each.stopped_at for each in health.canaries[:1])),
        triggerer=part("triggerer"),
        dag_processor=part("dag_processor"),
    )


def _verdict(health: Health) -> Verdict:
    services = [ServiceStatus(name=s["name"], status=s["status"]) for s in health.services]
    return Verdict(status=health.status, services=services, canaries=health.canaries)


def _with_status(verdict: Verdict | WholeVerdict) -> Response:
    is_well = verdict.status != "unhealthy"
    return as_json(verdict, HTTPStatus.OK if is_well else HTTPStatus.SERVICE_UNAVAILABLE)


def _word(is_well: bool) -> str:
    return "healthy" if is_well else "unhealthy"
