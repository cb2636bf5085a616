"""A Connection that names an index of Python packages."""

import base64
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from tradewind.sdk.exceptions import AirflowException
from tradewind.sdk.hooks import BaseHook

_TEST_TIMEOUT = 30


class PackageIndexHook(BaseHook):
    """The Connection's `host` is the whole URL of the index."""

    conn_name_attr = "pi_conn_id"
    default_conn_name = "package_index_default"
    conn_type = "package_index"
    hook_name = "Package Index (Python)"

    def __init__(self, pi_conn_id: str = default_conn_name, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pi_conn_id = pi_conn_id

    def get_conn(self) -> str:
        return self.get_connection_url()

    def get_connection_url(self) -> str:
        """The URL, with the login and the password in it."""
        connection = self.get_connection(self.pi_conn_id)
        if "://" not in (url := connection.host or ""):
            raise AirflowException(
                f"Connection {self.pi_conn_id!r} names no package index. "
                "Set its host to a whole URL, such as https://packages.example.com/simple."
            )
        if not connection.login:
            return url
        user = ":".join(
            quote(part, safe="") for part in (connection.login, connection.password) if part
        )
        return without_credentials(url).replace("://", f"://{user}@", 1)

    def test_connection(self) -> tuple[bool, str]:
        """Whether the index answers and accepts the credentials, and a line that says so."""
        from urllib.request import Request, urlopen

        url = self.get_connection_url()
        parts, address = urlsplit(url), without_credentials(url)
        request = Request(address)
        if parts.username:
            pair = unquote(f"{parts.username}:{parts.password or ''}").encode()
            request.add_unredirected_header(
                "Authorization", f"Basic {base64.b64encode(pair).decode()}"
            )
        try:
            urlopen(request, timeout=_TEST_TIMEOUT).close()
        except OSError as error:
            return False, f"{address} cannot be read: {error}"
        return True, f"{address} answers."


def without_credentials(url: str) -> str:
    user, at, _ = urlsplit(url).netloc.rpartition("@")
    return url.replace(user + at, "", 1)
