"""The name of this machine, and Kerberos principals that hold it."""

import re
import socket
from collections.abc import Sequence

from tradewind.sdk.configuration import conf


def get_hostname() -> str:
    return str(conf.getimport("core", "hostname_callable")())


def get_host_ip_address() -> str:
    return socket.gethostbyname(socket.getfqdn())


def get_fqdn(hostname_or_ip: str | None = None) -> str:
    return socket.getfqdn(hostname_or_ip or "")


def get_components(principal: str | None) -> list[str] | None:
    """`service/host@REALM` as its three parts."""
    return re.split("[/@]", principal) if principal else None


def replace_hostname_pattern(components: Sequence[str], host: str | None = None) -> str:
    service, _, realm = components
    if not host or host == "0.0.0.0":
        host = get_hostname()
    return f"{service}/{host.lower()}@{realm}"


def principal_from_username(username: str, realm: str | None) -> str:
    return f"{username}@{realm}" if realm and "@" not in username else username
