"""The OpenAPI document: FastAPI describes the requests, and msgspec the replies."""

import re
from collections.abc import Sequence
from importlib.metadata import version
from types import NoneType, UnionType
from typing import Any, get_args, get_type_hints

import msgspec
from fastapi import Response
from fastapi.openapi.utils import get_openapi

from tradewind.api.errors import Problem, Refusal
from tradewind.api.gate import COOKIE, V1
from tradewind.api.routing import Declared, Mounted, Open

_WAYS_IN = {
    "token": {"type": "http", "scheme": "bearer", "description": "From POST /auth/token."},
    "cookie": {"type": "apiKey", "in": "cookie", "name": COOKIE},
    "basic": {"type": "http", "scheme": "basic"},
}
_ABOUT = (
    "Airflow 3's `/api/v2`, Airflow 2's `/api/v1`, and Tradewind's own `/api/tradewind`. "
    "Each operation's `x-needs` is the right that it takes."
)


def describe(mounted: Sequence[Mounted]) -> dict[str, Any]:
    routes, built = [each.declared for each in mounted], [each.built for each in mounted]
    document = get_openapi(
        title="Tradewind", version=version("tradewind"), description=_ABOUT, routes=built
    )
    used = (kind for route in routes for kind in (*_kinds_of(route), route.takes) if kind)
    kinds = list(dict.fromkeys([*used, Refusal, Problem]))
    found, named = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    schemas, components = dict(zip(kinds, found, strict=True)), document["components"]
    for unused in ("HTTPValidationError", "ValidationError"):
        del components["schemas"][unused]
    shared = [name for name in named.keys() & components["schemas"] if "enum" not in named[name]]
    assert not shared, f"A body and a reply are both called {shared}."
    components["schemas"] |= named
    components["securitySchemes"] = _WAYS_IN
    for route in routes:
        operation = document["paths"][re.sub(r":\w+}", "}", route.path)][route.method.lower()]
        is_v1 = route.path.startswith(V1)
        ways = [] if route.needs is Open.TO_ALL else list(_WAYS_IN)[: 3 if is_v1 else 2]
        operation["operationId"] = f"v1_{route.name}" if is_v1 else route.name
        operation["security"] = [{way: []} for way in ways]
        operation["responses"] = _responses(route, schemas, is_v1)
        if route.takes:
            content = {"application/json": {"schema": schemas[route.takes]}}
            operation["requestBody"] = {"required": True, "content": content}
    return document


def _kinds_of(route: Declared) -> list[Any]:
    given = get_type_hints(route.handler)["return"]
    parts = get_args(given) if isinstance(given, UnionType) else [given]
    return [part for part in parts if part not in (NoneType, Response)]


def _responses(route: Declared, schemas: dict[Any, Any], is_v1: bool) -> dict[str, Any]:
    content: dict[str, Any] = {kind: {"schema": {"type": "string"}} for kind in route.also_gives}
    if shapes := [schemas[kind] for kind in _kinds_of(route)]:
        schema = shapes[0] if len(shapes) == 1 else {"anyOf": shapes}
        content = {"application/json": {"schema": schema}} | content
    media_type, shape = ("problem+json", Problem) if is_v1 else ("json", Refusal)
    refusal = {f"application/{media_type}": {"schema": schemas[shape]}}
    return {
        str(int(route.status)): {"description": "Done."}
        | ({"content": content} if content else {}),
        "default": {"description": "The cause, and its cure.", "content": refusal},
    }
