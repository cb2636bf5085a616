"""The execution API, for Celery workers and pods. `protocol.exchange` has its messages."""

from http import HTTPStatus
from importlib.metadata import version
from typing import Any

import msgspec
from anyio import CapacityLimiter, to_thread
from fastapi import HTTPException, Request, Response

from tradewind.api import gate
from tradewind.api.routing import Open, Routes
from tradewind.api.site import Here
from tradewind.executors import desk
from tradewind.processes.framing import encode
from tradewind.protocol import wire
from tradewind.protocol.exchange import EXCHANGE, MEDIA_TYPE, REQUESTS, Call

_CALLS, _REQUESTS = msgspec.msgpack.Decoder(Call), wire.requests_or()
# Threads of their own, so that no number of slow pages or requests keeps a lease from renewal.
_EXCHANGING = CapacityLimiter(4)

routes = Routes("/execution/", "Execution")


@routes.post(EXCHANGE, Open.TO_ATTEMPTS)
async def exchange(site: Here, request: Request) -> Response:
    call = _decoded(request, await request.body(), _CALLS)
    return _encoded(
        await to_thread.run_sync(desk.exchange, site.database, call, limiter=_EXCHANGING)
    )


@routes.post(REQUESTS, Open.TO_ATTEMPTS)
async def answer(site: Here, request: Request) -> Response:
    token, content = gate.pass_of(request), await request.body()

    def reply() -> Response:
        holder = site.gate.holder_of(token)
        return _encoded(desk.answer(site.database, holder, _decoded(request, content, _REQUESTS)))

    return await to_thread.run_sync(reply)


def _decoded(request: Request, content: bytes, decoder: "msgspec.msgpack.Decoder[Any]") -> Any:
    try:
        return decoder.decode(content)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        sender = request.headers.get("user-agent", "a client with no name")
        raise HTTPException(
            HTTPStatus.BAD_REQUEST,
            f"Tradewind {version('tradewind')} cannot read this call from {sender}: {error}. "
            "Upgrade the API servers to the workers' release, or a later one.",
        ) from None


def _encoded(reply: object) -> Response:
    return Response(encode(reply), media_type=MEDIA_TYPE)
