"""Rendering a page for one reader."""

import gzip
import json
from collections.abc import Callable
from functools import cache, partial
from http import HTTPStatus
from typing import TYPE_CHECKING, Annotated, Any, TypeVar
from urllib.parse import quote, unquote

from fastapi import Depends, Request, Response
from fastapi.responses import RedirectResponse

from tradewind.api.fields import Count
from tradewind.api.replies import PRIVATE, Reply, of_extra, of_user
from tradewind.api.routing import Method
from tradewind.model.access import Right
from tradewind.model.query import Query
from tradewind.operations import callers
from tradewind.operations.browsing.view import View
from tradewind.timetables.words import counted
from tradewind.web import clock, links, prose, states
from tradewind.web.admin.sections import sections_for

if TYPE_CHECKING:
    from jinja2 import Environment

F = TypeVar("F", bound=Callable[..., Any])

PAGE_SIZE = 50

_HEADERS = PRIVATE | {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
}


class Done(Reply):
    """What an action answers. The page says it, and goes on or looks again."""

    said: str
    warnings: list[str]
    goto: str | None = None


class Reader:
    def __init__(self, request: Request) -> None:
        self.request, self.clock = request, clock.Clock(unquote(request.cookies.get("zone", "")))

    @property
    def view(self) -> View:
        view: View = self.request.state.visitor.view
        return view

    def render(self, template: str, status: int = HTTPStatus.OK, **values: Any) -> Response:
        request, visitor = self.request, getattr(self.request.state, "visitor", None)
        theme = request.cookies.get("theme")
        html = (
            _environment()
            .get_template(f"{template}.html")
            .render(
                clock=self.clock,
                here=self.here,
                path=request.scope["path"],
                theme=theme if theme in ("light", "dark") else "auto",
                is_fragment="x-fragment" in request.headers,
                view=visitor.view if visitor else None,
                warnings=callers.take_warnings(),
                **values,
            )
        )
        content, headers = html.encode(errors="backslashreplace"), _HEADERS
        if "gzip" in request.headers.get("accept-encoding", ""):
            content, headers = gzip.compress(content, 1), headers | {"Content-Encoding": "gzip"}
        return Response(content, status, headers, "text/html")

    def here(self, **changes: Any) -> str:
        """This page's address, with some of its parameters changed."""
        given = self.request.query_params
        query = links.query_of({name: given.getlist(name) for name in given} | changes)
        return links.root() + quote(self.request.scope["path"], safe="/:") + query


async def _reader(request: Request) -> Reader:
    return Reader(request)


async def _paged(offset: Count = 0) -> Query:
    return Query(limit=PAGE_SIZE, offset=offset)


Reading = Annotated[Reader, Depends(_reader)]
Paged = Annotated[Query, Depends(_paged)]


def done(said: str, goto: str | None = None) -> Done:
    return Done(said, of_user(callers.take_warnings()), goto)


def of_a_task(declare: Method, suffix: str, needs: Right) -> Callable[[F], F]:
    """Declares a route at both addresses that a task instance may have."""

    def at_both(handler: F) -> F:
        return declare(links.TASK + suffix, needs)(declare(links.MAPPED + suffix, needs)(handler))

    return at_both


def show_error(request: Request, status: int, text: str) -> Response:
    reader = Reader(request)
    is_a_visit = request.method == "GET" and "x-fragment" not in request.headers
    if status == HTTPStatus.UNAUTHORIZED and is_a_visit:
        then = reader.here().removeprefix(links.root())
        return RedirectResponse(links.page("auth", "login", next=then), HTTPStatus.SEE_OTHER)
    return reader.render("error", status, code=HTTPStatus(status), text=text)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("tradewind.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {
        "to": links,
        "states": states,
        "sections_for": sections_for,
        "PAGE_SIZE": PAGE_SIZE,
    }
    environment.filters |= {
        "length_of_time": clock.length,
        "document": prose.document,
        "with_commands": prose.with_commands,
        "value": prose.value,
        "as_json": partial(json.dumps, indent=2, ensure_ascii=False),
        "masked_extra": lambda text: json.dumps(of_extra(text)),
        "thousands": "{:,}".format,
        "counted": counted,
    }
    return environment
