"""Declaring routes. Each says who may use it, and cannot be reached past that check."""

import inspect
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from contextlib import nullcontext
from enum import StrEnum
from functools import cached_property, wraps
from http import HTTPStatus
from typing import Annotated, Any, NamedTuple, TypeVar

from fastapi import Depends, HTTPException, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from starlette.convertors import StringConvertor, register_url_convertor
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from tradewind.api import bodies
from tradewind.api.gate import Visitor
from tradewind.api.replies import PRIVATE, as_json
from tradewind.api.site import site_of
from tradewind.model.access import OVER_DAGS, Right
from tradewind.model.errors import TradewindError, did_you_mean
from tradewind.model.states import Trigger
from tradewind.operations.browsing.view import View
from tradewind.operations.callers import acting_for

F = TypeVar("F", bound=Callable[..., Any])

OWN = "/api/tradewind"
ALL = "~"  # in a path, in place of a DAG's or a run's id
NEEDS = "x-needs"
WARNING = "Tradewind-Warning"

_MOST_WARNINGS, _LONGEST_WARNING = 5, 500  # proxies give all headers as little as 4 KB


class Open(StrEnum):
    """To whom a route that needs no right is."""

    TO_ALL = "nothing"
    TO_USERS = "sign-in"
    TO_ATTEMPTS = "attempt"  # the handler checks the ticket or token of each that the call names


class Declared(NamedTuple):
    method: str
    path: str
    needs: Right | Open
    handler: Callable[..., Any]
    status: int
    also_gives: Sequence[str]  # media types
    takes: Any  # the shape of a body that the handler reads for itself
    name: str
    tag: str


class Routes:
    """A handler returns a `Reply`, which its annotation names, or nothing, or a whole response."""

    def __init__(self, prefix: str, tag: str) -> None:
        self.declared: list[Declared] = []
        self.prefix, self.tag = prefix, tag
        self.get, self.post = Method(self, "GET"), Method(self, "POST")
        self.put, self.patch = Method(self, "PUT"), Method(self, "PATCH")
        self.delete = Method(self, "DELETE", HTTPStatus.NO_CONTENT)


class Method(NamedTuple):
    routes: Routes
    method: str
    usual_status: int = HTTPStatus.OK

    def __call__(
        self,
        path: str,
        needs: Right | Open,
        *,
        status: int | None = None,
        also_gives: Sequence[str] = (),
        takes: Any = None,
        name: str = "",
    ) -> Callable[[F], F]:
        def declare(handler: F) -> F:
            route = Declared(
                self.method,
                self.routes.prefix + path,
                needs,
                handler,
                status or self.usual_status,
                also_gives,
                takes,
                name or handler.__name__,
                self.routes.tag,
            )
            self.routes.declared.append(route)
            return handler

        return declare


class Mounted(Route):
    """FastAPI's route is built at its first request: all of them take half a second and 8 MB."""

    def __init__(self, declared: Declared, *, is_described: bool = True) -> None:
        super().__init__(declared.path, declared.handler, name=declared.name)
        self.methods = {declared.method}
        self.declared, self._is_described = declared, is_described

    @cached_property
    def built(self) -> APIRoute:
        route = self.declared
        return _Guarded(
            route.path,
            _responding(route.handler, route.status),
            methods=[route.method],
            name=route.name,
            status_code=int(route.status),
            response_model=None,
            tags=[route.tag],
            include_in_schema=self._is_described,
            openapi_extra={NEEDS: route.needs},
        )

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["route"] = self.built
        await self.built.handle(scope, receive, send)


def one_or_all(name: str) -> str | None:
    return None if name == ALL else name


async def _visitor_of(request: Request) -> Visitor:
    visitor: Visitor = request.state.visitor
    return visitor


async def _view_of(request: Request) -> View:
    return (await _visitor_of(request)).view


Visiting = Annotated[Visitor, Depends(_visitor_of)]
Seen = Annotated[View, Depends(_view_of)]


class _Guarded(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        answer = super().get_route_handler()

        async def handle(request: Request) -> Response:
            return await self._guard(request, answer)

        return handle

    async def _guard(
        self, request: Request, answer: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        caller, needs = None, (self.openapi_extra or {})[NEEDS]
        if needs is Open.TO_ATTEMPTS:
            room = await (await site_of(request)).gate.room_for_attempt(request)
            return await answer(bodies.ReadRequest(request, await bodies.read(request, room)))
        if needs is not Open.TO_ALL:
            request.state.visitor = visitor = await (await site_of(request)).gate.admit(request)
            _demand(visitor.view, needs, request.path_params.get("dag_id", ALL))
            caller = visitor.as_caller(Trigger.REST_API if self.include_in_schema else Trigger.UI)
        if "\0" in request.scope["path"] or b"%00" in request.scope["query_string"]:
            raise TradewindError("The address has a NUL character in it. Leave that out.")
        warnings = self._check_parameters(request)
        room = bodies.room_of_users() if caller else bodies.ROOM_OF_STRANGERS
        if content := await bodies.read(request, room):
            if self.body_field:
                bodies.demand_json(request)
            elif needs is not Open.TO_ALL and content.strip() != b"{}":
                warnings.append("This route takes no body, so that was not read.")
        with acting_for(caller) if caller else nullcontext():
            response = await answer(bodies.ReadRequest(request, content))
        _complete(response, warnings + (caller.warnings if caller else []))
        return response

    def _check_parameters(self, request: Request) -> list[str]:
        """Airflow passes over unknown ones. On a change, a misspelt filter would widen it."""
        strays = [
            f"The parameter {name[:60]!r} is unknown here.{did_you_mean(name[:60], self._known)}"
            for name in sorted(request.query_params.keys() - self._known)[:_MOST_WARNINGS]
        ]
        if strays and request.method != "GET":
            raise HTTPException(HTTPStatus.BAD_REQUEST, strays[0])
        return strays

    @cached_property
    def _known(self) -> set[str]:
        return set(_parameters_of(self.dependant))


def _demand(view: View, needs: Right | Open, dag_id: str) -> None:
    """Where the path names no DAG, the operations check each that they come to."""
    if isinstance(needs, Open):
        return
    if needs not in OVER_DAGS:
        view.demand(needs)
    elif dag_id == ALL:
        view.demand_somewhere(needs)
    else:
        view.demand(needs, dag_id)


def _parameters_of(dependant: Dependant) -> Iterator[str]:
    yield from (field.alias for field in dependant.query_params)
    for each in dependant.dependencies:
        yield from _parameters_of(each)


def _complete(response: Response, warnings: list[str]) -> None:
    for name, value in PRIVATE.items():
        response.headers.setdefault(name, value)
    for text in list(dict.fromkeys(warnings))[:_MOST_WARNINGS]:
        escaped = " ".join(text.split()).encode("unicode_escape").decode()
        response.headers.append(WARNING, escaped[:_LONGEST_WARNING].strip())


def _responding(handler: Callable[..., Any], status: int) -> Callable[..., Any]:
    def respond(result: object) -> Response:
        if isinstance(result, Response):
            return result
        return Response(status_code=status) if result is None else as_json(result, status)

    async def in_the_loop(**arguments: Any) -> Response:
        return respond(await handler(**arguments))

    def in_a_thread(**arguments: Any) -> Response:
        return respond(handler(**arguments))

    return wraps(handler)(in_the_loop if inspect.iscoroutinefunction(handler) else in_a_thread)


class _Index(StringConvertor):
    """So that `/TASK/tries` is never taken for `/TASK/MAP_INDEX`, in whatever order they stand."""

    regex = "-?[0-9]+"


register_url_convertor("index", _Index())
