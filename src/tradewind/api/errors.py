"""Errors, with the statuses and in the shapes that Airflow's clients expect."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from tradewind.api.gate import is_v1
from tradewind.api.oidc import ProviderFailed
from tradewind.api.replies import PRIVATE, Reply, as_json, of_user, prefers
from tradewind.archive.stores import StoreError
from tradewind.model.errors import Clash, Forbidden, NotFound, TradewindError
from tradewind.operations.passwords import SlowDown
from tradewind.operations.tokens import NotSignedIn
from tradewind.scheduler.orders import Unanswered
from tradewind.store.database import Unavailable

_STATUSES = {
    NotSignedIn: HTTPStatus.UNAUTHORIZED,
    Forbidden: HTTPStatus.FORBIDDEN,
    NotFound: HTTPStatus.NOT_FOUND,
    Clash: HTTPStatus.CONFLICT,
    SlowDown: HTTPStatus.TOO_MANY_REQUESTS,
    ProviderFailed: HTTPStatus.BAD_GATEWAY,
    Unavailable: HTTPStatus.SERVICE_UNAVAILABLE,
    StoreError: HTTPStatus.SERVICE_UNAVAILABLE,
    Unanswered: HTTPStatus.SERVICE_UNAVAILABLE,
}
_MOST_FAULTS = 20

log = logging.getLogger(__name__)


class Fault(Reply):
    type: str
    loc: list[str | int]
    msg: str


class Refusal(Reply):
    """`detail` is a list in a 422."""

    detail: str | list[Fault]


class Problem(Reply):
    """An error of `/api/v1`."""

    detail: str
    status: int
    title: str
    type: str = "about:blank"


def handle_in(app: FastAPI) -> None:
    app.exception_handler(TradewindError)(_of_ours)
    app.exception_handler(HTTPException)(_of_http)
    app.exception_handler(RequestValidationError)(_of_validation)
    app.exception_handler(Exception)(_of_a_bug)


def status_of(error: TradewindError) -> int:
    statuses = (status for kind, status in _STATUSES.items() if isinstance(error, kind))
    return next(statuses, HTTPStatus.BAD_REQUEST)


async def _of_ours(request: Request, error: TradewindError) -> Response:
    text, headers = str(error), {}
    if isinstance(error, NotSignedIn):
        basic = 'Basic realm="Tradewind", charset="UTF-8"'
        headers["WWW-Authenticate"] = basic if is_v1(request) else "Bearer"
    if isinstance(error, SlowDown):
        headers["Retry-After"] = str(error.seconds)
    if isinstance(error, Unavailable):  # which names the database, maybe to a stranger
        log.warning("%s", error)
        text = "The database is busy or out of reach. Try again, and see `tradewind health`."
        headers["Retry-After"] = "5"
    return _refusal(request, status_of(error), text, headers)


async def _of_http(request: Request, error: HTTPException) -> Response:
    text = error.detail
    if error.status_code in (404, 405) and text == HTTPStatus(error.status_code).phrase:
        text = f"There is no route for {request.method} at this path. /openapi.json lists them."
    return _refusal(request, error.status_code, text, error.headers)


async def _of_validation(request: Request, error: RequestValidationError) -> Response:
    faults = [_fault(each) for each in error.errors()[:_MOST_FAULTS]]
    if is_v1(request) or _wants_a_page(request):
        text = "; ".join(f"{'.'.join(map(str, each.loc))}: {each.msg}" for each in faults)
        return _refusal(request, HTTPStatus.BAD_REQUEST, text)
    return as_json(Refusal(detail=faults), HTTPStatus.UNPROCESSABLE_ENTITY, PRIVATE)


async def _of_a_bug(request: Request, _: Exception) -> Response:
    text = "This is a fault of Tradewind's. The API server's log has the details."
    return _refusal(request, HTTPStatus.INTERNAL_SERVER_ERROR, text)


def _wants_a_page(request: Request) -> bool:
    return prefers(request, "text/html") and not request.scope["path"].startswith("/api/")


def _fault(found: Mapping[str, Any]) -> Fault:
    """Without the input, which may be a password."""
    text = found["ctx"]["error"] if found["type"] == "json_invalid" else found["msg"]
    return Fault(type=found["type"], loc=list(found["loc"]), msg=str(text))


def _refusal(
    request: Request, status: int, text: str, headers: Mapping[str, str] | None = None
) -> Response:
    text, headers = of_user(text), {**PRIVATE, **(headers or {})}
    if (show := getattr(request.app.state, "show_error", None)) and _wants_a_page(request):
        page: Response = show(request, status, text)
        return page
    if is_v1(request):
        problem = Problem(detail=text, status=status, title=HTTPStatus(status).phrase)
        return as_json(problem, status, {"Content-Type": "application/problem+json", **headers})
    return as_json(Refusal(detail=text), status, headers)
