"""The calls to the execution API."""

import ssl
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

import httpx
import msgspec

from tradewind.config import settings
from tradewind.processes.framing import encode
from tradewind.protocol.exchange import MEDIA_TYPE
from tradewind.protocol.runtime import RequestFailed
from tradewind.store.database import Unavailable

T = TypeVar("T")

_LONGEST_WAIT = 15.0
_SLOWEST = 2**20  # bytes a second


class Spent(RequestFailed):
    def __init__(self) -> None:
        super().__init__("This attempt has ended, or has been given up for lost.")


class TooLarge(RequestFailed):
    pass


class _Refusal(msgspec.Struct):
    detail: str


class Link:
    def __init__(self) -> None:
        url = httpx.URL(settings.execution_url())
        self.address = str(url.copy_with(username=None, password=None))
        # So that a connection which has died in silence is replaced well within a lease.
        self._wait = min(settings.WORKER_LEASE.get() / 3, _LONGEST_WAIT)
        self._client = httpx.Client(
            base_url=self.address,
            headers={"User-Agent": f"tradewind/{version('tradewind')}"},
            verify=url.scheme != "https" or _trusting(),
        )

    def post(self, path: str, token: str, message: object, reply_type: type[T]) -> T:
        """Raises `Unavailable` unless it is known what the server has done."""
        content = encode(message)
        headers = {"Authorization": f"Bearer {token}", "Content-Type": MEDIA_TYPE}
        timeout = self._wait + len(content) / _SLOWEST
        try:
            response = self._client.post(path, content=content, headers=headers, timeout=timeout)
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            raise Unavailable(f"Cannot reach the API server at {self.address}: {cause}") from None
        return self._read(response, len(content), reply_type)

    def _read(self, response: httpx.Response, sent: int, reply_type: type[T]) -> T:
        status = response.status_code
        if status == HTTPStatus.GONE:
            raise Spent
        if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            raise TooLarge(
                f"The API server, or a proxy before it, refuses a body of {sent:,} bytes. "
                "Store less, or raise the proxy's limit."
            )
        if response.is_success and response.headers.get("content-type") == MEDIA_TYPE:
            try:
                return msgspec.msgpack.decode(response.content, type=reply_type)
            except msgspec.DecodeError as error:
                raise Unavailable(
                    f"The API server's reply cannot be read: {error}. Upgrade this worker"
                ) from None
        said = f"The API server at {self.address} answers {status} {response.reason_phrase}"
        if response.is_server_error:
            raise Unavailable(f"{said}. Its database may be away: see `tradewind health`")
        if status == HTTPStatus.BAD_REQUEST and (detail := _detail_in(response)):
            raise Unavailable(f"{said}. {detail.rstrip('.')}")
        raise Unavailable(f"{said}. Check that {settings.EXECUTION_URL} leads to its /execution/")


def _detail_in(response: httpx.Response) -> str | None:
    """None if it is not the API server's own answer, but a proxy's or another server's."""
    try:
        return msgspec.json.decode(response.content, type=_Refusal).detail
    except (msgspec.DecodeError, UnicodeError):
        return None


def _trusting() -> ssl.SSLContext:
    """The system's authorities and, as it may have signed itself, the server's certificate."""
    context = ssl.create_default_context()
    if (certificate := settings.API_CERTIFICATE.get()) and Path(certificate).is_file():
        context.load_verify_locations(certificate)
    return context
