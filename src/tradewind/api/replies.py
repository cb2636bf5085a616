"""Turning what a route gives into a response."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec
from fastapi import Request, Response

from tradewind.sdk.masking import redact

PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}

_DEEPEST = 200
_CUT = "[nested too deeply to be shown]"


class Reply(msgspec.Struct):
    pass


def as_json(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(value), status, headers, "application/json")


def of_user(value: Any, room: int = _DEEPEST) -> Any:
    """A value that a task or a DAG file has stored, which may be more than JSON can say."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="backslashreplace").decode()
    if not isinstance(value, dict | list):
        return value
    if not room:
        return _CUT
    if isinstance(value, list):
        return [of_user(item, room - 1) for item in value]
    return {of_user(key): of_user(item, room - 1) for key, item in value.items()}


def of_stored(text: str | bytes) -> Any:
    try:
        return of_user(json.loads(text))
    except RecursionError:
        return {"": _CUT}


def of_extra(text: str) -> Any:
    """Of an asset or its event, which any Viewer may see."""
    return redact(of_stored(text))


def prefers(request: Request, media_type: str) -> bool:
    """To JSON. Generated clients name every type that a route has, with JSON first."""
    for each in request.headers.get("accept", "").lower().split(","):
        if (name := each.partition(";")[0].strip()) in (media_type, "application/json"):
            return name == media_type
    return False
