"""A bucket of S3, or of a server that speaks its API."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from tradewind.archive import lookups
from tradewind.archive.stores import CONNECT_TIMEOUT, READ_TIMEOUT, StoreError
from tradewind.config import settings
from tradewind.model.errors import TradewindError
from tradewind.operators.s3 import errors
from tradewind.operators.s3.access import DEFAULT_CONNECTION, Access, access_for
from tradewind.sdk.connections import Connection
from tradewind.sdk.exceptions import AirflowException, AirflowNotFoundException

_CONFIG = {
    "connect_timeout": CONNECT_TIMEOUT,
    "read_timeout": READ_TIMEOUT,
    "retries": {"mode": "standard", "total_max_attempts": 2},
}

log = logging.getLogger(__name__)


class S3Bucket:
    def __init__(self, name: str) -> None:
        self._name, self._access = name, lookups.Renewed(self._find_access)
        self._warnings: list[str] = []
        self._options = {"ServerSideEncryption": "AES256"} if settings.ENCRYPT_S3_LOGS.get() else {}
        # At DEBUG it prints each request's session token, and the keys that STS gives.
        logging.getLogger("botocore").setLevel(logging.WARNING)

    def put(self, key: str, data: bytes) -> None:
        with self._client() as client:
            client.put_object(
                Bucket=self._name, Key=key, Body=data, ContentType="text/plain", **self._options
            )

    def sizes(self, prefix: str) -> list[tuple[str, int]]:
        with self._client() as client:
            pages = client.get_paginator("list_objects_v2").paginate(
                Bucket=self._name, Prefix=prefix
            )
            return [(o["Key"], o["Size"]) for page in pages for o in page.get("Contents", ())]

    def get(self, key: str, start: int, end: int) -> bytes:
        with self._client() as client:
            found = client.get_object(Bucket=self._name, Key=key, Range=f"bytes={start}-{end - 1}")
            return bytes(found["Body"].read())

    @contextmanager
    def _client(self) -> Iterator[Any]:
        access = self._access.get()
        try:
            yield access.client()
        except Exception as error:
            self._access.doubt()
            raise StoreError(_explained(error, f"s3://{self._name}", access)) from None

    def _find_access(self) -> Access:
        conn_id = settings.REMOTE_LOG_CONN_ID.get() or DEFAULT_CONNECTION
        try:
            access = access_for(conn_id, None, None, None, find_connection=_connection)
        except AirflowException as error:
            raise TradewindError(str(error)) from None
        if access.warnings != self._warnings:
            self._warnings = access.warnings
            for warning in access.warnings:
                log.warning("%s", warning)
        config = _CONFIG | (access.options.get("config_kwargs") or {})
        return replace(access, options=access.options | {"config_kwargs": config})


def _connection(conn_id: str) -> Connection:
    if not (found := lookups.connection(conn_id)):
        raise AirflowNotFoundException(conn_id)
    return found


def _explained(error: Exception, url: str, access: Access) -> str:
    if errors.lacks_permission(error) and getattr(error, "operation_name", None) == "PutObject":
        return f"{access.who} may not write to {url}. Grant it s3:PutObject. {error}"
    if (explanation := errors.explained(error, url, access)) is not error:
        return str(explanation)
    return f"{url} fails: {str(error).rstrip('.')}. Check the server, and {access.who}."
