"""Posting a message as JSON: a `text` for chat tools, and fields for programs."""

import logging
import re
import ssl
from http import HTTPStatus
from urllib.parse import unquote

import httpx
import msgspec

from tradewind.alerts.refusals import Busy, Refused
from tradewind.alerts.wording import MOST_LISTED, Notice
from tradewind.config import settings
from tradewind.model.alerts import Alert
from tradewind.model.errors import TradewindError
from tradewind.model.text import storable

_TIMEOUT = httpx.Timeout(15, connect=5)
_PASSING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_ANSWER_READ, _ANSWER_SHOWN = 4096, 200
_SHORTEST_SECRET = 6  # so that the likes of `api` stay readable
_FIELDS = (
    *("kind", "at", "cause", "dag_id", "run_id", "logical_date"),
    *("task_id", "task_ids", "map_index", "try_number", "deadline", "incident"),
)
_CURE = f"Check {settings.WEBHOOK_URL} and {settings.WEBHOOK_HEADER.key}."

for name in ("httpx", "httpcore"):  # they would log the URL
    logging.getLogger(name).setLevel(logging.WARNING)


def lack() -> str | None:
    if settings.WEBHOOK_URL.is_given():
        return None
    return f"No webhook is configured. Set {settings.WEBHOOK_URL} for every service."


def send(notice: Notice) -> None:
    url, own_header = settings.WEBHOOK_URL.get(), settings.WEBHOOK_HEADER.get()
    headers = {"Content-Type": "application/json", "Idempotency-Key": notice.id, **own_header}
    secrets, content = [url, *own_header.values()], msgspec.json.encode(_payload(notice))
    try:
        # The system's certificates, not httpx's own, so that a company's authority counts.
        with (
            httpx.Client(verify=ssl.create_default_context(), timeout=_TIMEOUT) as client,
            client.stream("POST", url, content=content, headers=headers) as response,
        ):
            if response.is_success:
                return
            answer = next(response.iter_text(_ANSWER_READ), "")
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
        cause = f"{type(error).__name__}: {_without(secrets, str(error))}"
        raise TradewindError(f"The webhook cannot be reached: {cause}. {_CURE}") from None
    status, said = response.status_code, _without(secrets, answer)[:_ANSWER_SHOWN]
    why = f"The webhook answered {status}{f': {said}' if said else ''}."
    if response.is_redirect:
        raise Refused(f"{why} Redirects are not followed. Give {settings.WEBHOOK_URL} the new URL.")
    if not response.is_server_error and status not in _PASSING:
        raise Refused(f"{why} {_CURE}")
    wait = response.headers.get("Retry-After", "")
    raise Busy(why, float(wait) if wait.isdecimal() else 0)


def _payload(notice: Notice) -> dict[str, object]:
    return {
        "text": f"{_inert(notice.title)}\n```\n{_inert(notice.text)}\n```",
        "id": notice.id,
        "title": notice.title,
        **_fields(notice, notice.alerts[0]),
        "log_tail": notice.tail or None,
        "count": len(notice.alerts),
        "alerts": [_fields(notice, each) for each in notice.alerts[:MOST_LISTED]],
    }


def _fields(notice: Notice, alert: Alert) -> dict[str, object]:
    blocker = notice.blockers.get(alert)
    fields = {name: getattr(alert, name) for name in _FIELDS}
    return fields | {"blocker": storable(blocker.text) if blocker else None}


def _inert(text: str) -> str:
    """A space of no width keeps a log from ending the code block, or calling the whole channel."""
    return re.sub(r"<(?=[!@#]|\w+:)|`(?=`)|(?<!\w)@", "\\g<0>\u200b", text)


def _without(secrets: list[str], text: str) -> str:
    """A receiver may quote a part of the URL, such as its path."""
    parts = {part for secret in secrets for part in re.split(r"[/?&=:@\s]", secret)}
    parts = {part for part in parts if len(part) >= _SHORTEST_SECRET}
    for secret in sorted({*secrets, *parts, *map(unquote, parts)} - {""}, key=len, reverse=True):
        text = text.replace(secret, "***")
    return " ".join(text.split()).rstrip(".")
