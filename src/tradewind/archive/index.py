"""Writing to Elasticsearch or OpenSearch, through the part of the REST API that they share."""

import ssl
import time
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote, urlsplit

import httpx
import msgspec

from tradewind.archive.documents import Dialect, settled_length
from tradewind.archive.stores import CONNECT_TIMEOUT, READ_TIMEOUT, Piece, Receipt, StoreError
from tradewind.config import settings
from tradewind.config.sources import ConfigError

_BULK_BYTES = 900_000  # and one more line. Before the cluster may be an nginx, which takes 1 MiB.
_USUAL_PORT = 9200
_CURES = {
    401: "Correct the login and the password.",
    403: "Check the user's roles.",
    413: "Let the cluster, and any proxy before it, take requests of 1 MiB.",
}


class Cluster:
    def __init__(self, dialect: Dialect) -> None:
        self._setting = dialect.setting("host")
        try:
            url, auth = _address(dialect)
            timeout = httpx.Timeout(READ_TIMEOUT, connect=CONNECT_TIMEOUT)
            self._client = httpx.Client(
                base_url=url, auth=auth, verify=_trust(dialect), timeout=timeout
            )
        except (httpx.InvalidURL, ValueError):
            raise ConfigError(
                f"{self._setting} is not one URL. Correct it, and percent-encode any password."
            ) from None

    def __str__(self) -> str:
        return f"The index at {self._client.base_url}".rstrip("/")

    def ask(
        self, path: str, body: bytes, kind: str, query: dict[str, str], delays: Sequence[float] = ()
    ) -> Any:
        """It is asked again after each of the `delays`, while it says that it is busy."""
        headers = {"Content-Type": f"application/{kind}"}
        try:
            reply = self._client.post(path, content=body, params=query, headers=headers)
            if delays and reply.status_code in (429, 503):
                time.sleep(delays[0])
                return self.ask(path, body, kind, query, delays[1:])
            if reply.is_success:
                return msgspec.json.decode(reply.content)
        except (httpx.HTTPError, msgspec.DecodeError) as error:
            raise StoreError(
                f"{self} fails: {error or type(error).__name__}. Check it, and {self._setting}."
            ) from None
        said = f"{self} answers {reply.status_code}: {_complaint(reply)}."
        raise StoreError(f"{said} {_CURES.get(reply.status_code, '')}".rstrip())


class IndexWriter:
    piece_size = 2**18

    def __init__(self, dialect: Dialect) -> None:
        self._dialect, self._cluster = dialect, Cluster(dialect)
        self._path = f"/{quote(dialect.setting('target_index').get(), safe='')}/_bulk"

    def put(self, piece: Piece) -> Receipt:
        encode, body, refusals = msgspec.json.Encoder().encode_lines, bytearray(), []
        for id_, document in self._dialect.documents(piece):
            body += encode([{"index": {"_id": id_}}, document])
            if len(body) >= _BULK_BYTES:
                refusals += self._bulk(bytes(body))
                body.clear()
        if body:
            refusals += self._bulk(bytes(body))
        refusal = (
            f"the index refuses {len(refusals)} of its lines: {refusals[0]}" if refusals else None
        )
        return Receipt(settled_length(piece.data), refusal)

    def _bulk(self, body: bytes) -> list[str]:
        """The reply is 200 even if no line is taken. Returns why any never will be."""
        wanted = "errors,items.*.status,items.*.error"
        reply = self._cluster.ask(self._path, body, "x-ndjson", {"filter_path": wanted})
        results = (each for item in reply["items"] for each in item.values())
        failures = [each for each in results if "error" in each] if reply["errors"] else []
        for failure in failures:
            # A full queue, a closed index or a missing right may be mended. A line cannot be.
            if not failure["error"].get("type", "").endswith("parsing_exception"):
                raise StoreError(
                    f"{self._cluster} answers {failure['status']}: {_reason(failure['error'])}."
                )
        return [_reason(failure["error"]) for failure in failures]


def _address(dialect: Dialect) -> tuple[httpx.URL, tuple[str, str] | None]:
    """The credentials apart, so that the URL may be shown."""
    scheme = "https" if dialect.setting("use_ssl", "_configs").get() else "http"
    has_scheme = "://" in dialect.host
    text = dialect.host if has_scheme else f"{scheme}://{dialect.host}"
    url, parts = httpx.URL(text), urlsplit(text)  # of which only the second keeps a port of 443
    if "@" in parts.path + parts.query + parts.fragment:
        raise ValueError("The login would be taken for the host, and the password be shown.")
    login, password = url.username, url.password
    port = parts.port or (None if has_scheme else _USUAL_PORT)
    if dialect.section == "opensearch":
        login = settings.OPENSEARCH_USERNAME.get() or login
        password = settings.OPENSEARCH_PASSWORD.get() or password
        port = settings.OPENSEARCH_PORT.get() or port or _USUAL_PORT
    url = url.copy_with(userinfo=b"", port=port)
    return url, (login, password) if login else None


def _trust(dialect: Dialect) -> ssl.SSLContext | bool:
    if not dialect.setting("verify_certs", "_configs").get():
        return False
    authorities = dialect.setting("ca_certs", "_configs")
    try:
        return ssl.create_default_context(cafile=authorities.get() or None)
    except OSError as error:
        raise ConfigError(f"{authorities} cannot be read: {error.strerror}. Correct it.") from None


def _complaint(reply: httpx.Response) -> str:
    try:
        error = reply.json()["error"]
        return _reason((error.get("root_cause") or [error])[0])
    except (ValueError, KeyError, TypeError, AttributeError):  # as from a proxy
        return reply.reason_phrase


def _reason(error: dict[str, Any]) -> str:
    return f"{error.get('type')}, {error.get('reason')}"[:300].rstrip(".")
