"""Serving the application on a socket that the watchdog has opened."""

import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from tradewind.api.site import Site
from tradewind.config import settings

_TIME_TO_FINISH = 5
_KEEP_ALIVE = 65  # longer than a load balancer's usual minute, or it would reuse a closed one


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, site: Site) -> None:
        super().__init__(config)
        self._site = site

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # they are the service's

    async def main_loop(self) -> None:
        """Its own wakes ten times a second, to see whether it is to stop."""
        while not await self.on_tick(0):  # which renews the Date header
            self.should_exit = await self._site.stops_within(1)


async def serve(app: ASGIApp, site: Site, listener: socket.socket) -> None:
    is_chatty = logging.getLogger().isEnabledFor(logging.DEBUG)
    config = uvicorn.Config(
        _under(urlsplit(settings.BASE_URL.get()).path.rstrip("/"), app),
        lifespan="off",
        ws="none",
        log_config=None,
        log_level=logging.INFO if is_chatty else logging.WARNING,
        access_log=is_chatty,
        server_header=False,
        forwarded_allow_ips=list(settings.TRUSTED_PROXIES.get()),
        timeout_keep_alive=_KEEP_ALIVE,
        timeout_graceful_shutdown=_TIME_TO_FINISH,
        ssl_certfile=settings.API_CERTIFICATE.get() or None,
        ssl_keyfile=settings.API_KEY.get() or None,
    )
    await _Server(config, site).serve([listener])


def _under(prefix: str, app: ASGIApp) -> ASGIApp:
    """A proxy may pass on the path of `base_url`, or take it off."""

    async def serve_either(scope: Scope, receive: Receive, send: Send) -> None:
        if f"{scope['path']}/".startswith(f"{prefix}/"):
            scope["path"] = scope["path"].removeprefix(prefix) or "/"
        await app(scope, receive, send)

    return serve_either if prefix else app
