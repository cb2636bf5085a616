"""A bucket of Google Cloud Storage, through its JSON API."""

import json
import logging
import os
import time
from functools import partial
from typing import Any
from urllib.parse import quote

from tradewind.archive import lookups
from tradewind.archive.stores import CONNECT_TIMEOUT, READ_TIMEOUT, StoreError
from tradewind.config import settings

_USUAL_CONNECTION = "google_cloud_default"
_SCOPES = ["https://www.googleapis.com/auth/devstorage.read_write"]
_BETWEEN_WRITES = 1.1  # Google takes one write a second to an object's name
_OLD_PREFIX = "extra__google_cloud_platform__"
# To pass over one of these would be to ask as someone else.
_REFUSED = ("credential_config_file", "idp_issuer_url", "impersonation_chain", "key_secret_name")
_CURES = {
    401: "Correct or renew the credentials.",
    403: "Grant the account roles/storage.objectUser on the bucket.",
    404: "Check the bucket's name.",
}

log = logging.getLogger(__name__)


class GoogleBucket:
    def __init__(self, name: str) -> None:
        self._name, self._session = name, lookups.Renewed(_new_session)
        self._server = (_emulator() or "https://storage.googleapis.com").rstrip("/")
        self._objects = f"/storage/v1/b/{quote(name, safe='')}/o"

    def put(self, key: str, data: bytes) -> None:
        query, headers = {"uploadType": "media", "name": key}, {"Content-Type": "text/plain"}
        self._ask("POST", f"/upload{self._objects}", params=query, headers=headers, data=data)

    def sizes(self, prefix: str) -> list[tuple[str, int]]:
        query, found = {"prefix": prefix, "fields": "items(name,size),nextPageToken"}, []
        while True:
            try:
                page = json.loads(self._ask("GET", self._objects, params=query))
            except ValueError:
                raise StoreError(
                    f"gs://{self._name} fails: its listing is not JSON. Check any proxy."
                ) from None
            found += [(item["name"], int(item["size"])) for item in page.get("items", ())]
            if not (token := page.get("nextPageToken")):
                return found
            query["pageToken"] = token

    def get(self, key: str, start: int, end: int) -> bytes:
        path, headers = (
            f"{self._objects}/{quote(key, safe='')}",
            {"Range": f"bytes={start}-{end - 1}"},
        )
        return self._ask("GET", path, params={"alt": "media"}, headers=headers)

    def _ask(self, method: str, path: str, **options: Any) -> bytes:
        from google.auth.exceptions import GoogleAuthError

        timeout = CONNECT_TIMEOUT, READ_TIMEOUT
        send = partial(self._session.get().request, method, self._server + path, timeout=timeout)
        try:
            if (reply := send(**options)).status_code == 429:
                # A shipper's last turn may closely follow another, and no later one would mend it.
                time.sleep(_BETWEEN_WRITES)
                reply = send(**options)
        except (OSError, GoogleAuthError) as error:  # those of `requests` are of the first kind
            why = f"{error}. Check the network and the credentials."
        else:
            if reply.ok:
                return bytes(reply.content)
            why = f"{reply.status_code} {_complaint(reply)}. {_CURES.get(reply.status_code, '')}"
        self._session.doubt()
        raise StoreError(f"gs://{self._name} fails: {why}".rstrip())


def _complaint(reply: Any) -> str:
    try:
        return str(reply.json()["error"]["message"]).rstrip(".")
    except (ValueError, KeyError, TypeError):
        return str(reply.reason)


def _emulator() -> str | None:
    """The variable that Google's own libraries obey."""
    return os.environ.get("STORAGE_EMULATOR_HOST")


def _new_session() -> Any:
    from google.auth.exceptions import GoogleAuthError
    from google.auth.transport.requests import AuthorizedSession

    conn_id = settings.REMOTE_LOG_CONN_ID.get() or _USUAL_CONNECTION
    try:
        return AuthorizedSession(_credentials(conn_id))
    except (OSError, ValueError, TypeError, GoogleAuthError) as error:
        raise StoreError(
            f"There are no credentials for Google Cloud Storage: {str(error).rstrip('.')}. Give a "
            f"service account's key in {settings.GOOGLE_KEY_PATH}, or in Connection {conn_id!r}."
        ) from None


def _credentials(conn_id: str) -> Any:
    import google.auth
    from google.auth.credentials import AnonymousCredentials
    from google.oauth2.service_account import Credentials

    extra = {"key_path": settings.GOOGLE_KEY_PATH.get()}
    if not extra["key_path"]:
        extra = _extra_of(conn_id)
    if path := extra.get("key_path"):
        return Credentials.from_service_account_file(path, scopes=_SCOPES)
    if key := extra.get("keyfile_dict"):
        info = json.loads(key) if isinstance(key, str) else key
        return Credentials.from_service_account_info(info, scopes=_SCOPES)
    return AnonymousCredentials() if _emulator() else google.auth.default(_SCOPES)[0]


def _extra_of(conn_id: str) -> dict[str, Any]:
    if not (connection := lookups.connection(conn_id)):
        if conn_id != _USUAL_CONNECTION:
            log.warning("Connection %r does not exist, so this machine's account is used.", conn_id)
        return {}
    extra = {k.removeprefix(_OLD_PREFIX): v for k, v in connection.extra_dejson.items() if v}
    if name := min(extra.keys() & _REFUSED, default=None):
        raise ValueError(f"{name} is not supported")
    return extra
