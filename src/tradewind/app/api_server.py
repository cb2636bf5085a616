"""Getting the API server going. Its code takes 17 MB, so is imported only where one runs."""

import asyncio
import gc
import ipaddress
import logging
import socket
import ssl
import sys
from contextlib import suppress
from importlib import import_module

from tradewind.config import settings
from tradewind.model.errors import TradewindError
from tradewind.operations import users
from tradewind.store import services
from tradewind.store.database import Database
from tradewind.watchdog import forks, ports

NAME = services.API_SERVER

_OBJECTS_BETWEEN_COLLECTIONS = 30_000  # at the usual 700, one large reply sets off a full one

log = logging.getLogger(__name__)


def import_ahead() -> None:
    """Before the forks. To import in one copies a third of the pages that it would share."""
    with suppress(Exception):  # the server will meet it again, and the other services run on
        for name in ("api.server", "web.application"):
            import_module(f"tradewind.{name}")


async def serve(database: Database, probes_url: str, stop: asyncio.Event) -> None:
    gc.disable()
    asyncio.get_running_loop().call_soon(_settle)  # at the first wait, when the routes are built
    from tradewind.api import server
    from tradewind.api.site import Site
    from tradewind.web.application import with_pages

    site = Site(database, probes_url, stop)
    await server.serve(with_pages(site), site, socket.socket(fileno=forks.LISTENER))


def _settle() -> None:
    """What the start has made lasts, and each look through it would hold a request for 45 ms."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()


def url_of(listener: socket.socket) -> str:
    return ports.url_of(listener, "https" if settings.API_CERTIFICATE.get() else "http")


def check_settings(listener: socket.socket) -> None:
    certificate, key = settings.API_CERTIFICATE.get(), settings.API_KEY.get()
    if certificate or key:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key or None, "")
        except OSError as error:
            raise TradewindError(
                f"Cannot serve HTTPS: {error}. {settings.API_CERTIFICATE} and {settings.API_KEY} "
                "must name PEM files that belong together, with no passphrase."
            ) from None
    elif not (
        ipaddress.ip_address(listener.getsockname()[0]).is_loopback
        or settings.TRUSTED_PROXIES.get()
    ):
        log.warning(
            "Other machines can reach the API, and passwords would come unencrypted. Set %s, or "
            "put a proxy with HTTPS in front and set %s.",
            *(settings.API_CERTIFICATE, settings.TRUSTED_PROXIES),
        )
    if bool(settings.OIDC_ISSUER.get()) != bool(settings.OIDC_CLIENT_ID.get()):
        raise TradewindError(
            f"Single sign-on needs both {settings.OIDC_ISSUER} and {settings.OIDC_CLIENT_ID}."
        )


def admit_first_user(database: Database) -> None:
    if password := users.create_first_admin(database):
        # Not logged, so that no level can hide it.
        print(
            f"Sign in as {users.FIRST_ADMIN}, with the password {password}\n"
            "It is shown only this once. For another, run: "
            f"tradewind users reset-password --username {users.FIRST_ADMIN}",
            file=sys.stderr,
            flush=True,
        )


def warn_of_no_users(database: Database) -> None:
    if not (settings.OIDC_ISSUER.get() or users.listed(database)):
        log.warning(
            "Nobody can sign in yet. Run: tradewind users create --username NAME --role Admin"
        )
