"""From an AWS Connection, read as the amazon provider reads it, to a client of S3."""

import hashlib
import json
import os
import threading
import time
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

from tradewind.config.sources import find
from tradewind.sdk.connections import Connection
from tradewind.sdk.exceptions import AirflowException, AirflowNotFoundException

DEFAULT_CONNECTION = "aws_default"

_KEYS = ("aws_access_key_id", "aws_secret_access_key", "aws_session_token")
_TABLES = ("assume_role_kwargs", "config_kwargs", "service_config", "session_kwargs")
_PLACE = ("endpoint_url", "profile_name", "region_name", "role_arn")
_HONOURED = {*_KEYS, *_TABLES, *_PLACE, "assume_role_method", "verify"}
# To pass over one of these would be to ask as someone else, or somewhere else.
_REFUSED = {
    "aws_account_id": "role_arn",
    "aws_iam_role": "role_arn",
    "external_id": "ExternalId in assume_role_kwargs",
    "host": "endpoint_url",
    "profile": "profile_name",
    "s3_config_file": "profile_name",
    "s3_config_format": "profile_name",
}
_THEIR_SENSOR = "airflow.providers.amazon.aws.sensors.s3.S3KeySensor"
# The next interval is a retry too, and a look that hangs holds up its whole folder.
_USUAL_CONFIG = {
    "connect_timeout": 10,
    "read_timeout": 30,
    "retries": {"mode": "standard", "total_max_attempts": 2},
}
_LIFE_OF_CLIENT = 600  # an assumed role lasts at least 900 s

_clients: dict[str, "_Kept"] = {}


@dataclass
class _Kept:
    expires: float
    client: Any = None
    making: threading.Lock = field(default_factory=threading.Lock)


@dataclass(frozen=True)
class Access:
    """It holds secrets, so it is made where it is used, and never stored."""

    conn_id: str | None
    who: str
    options: dict[str, Any] = field(repr=False)
    warnings: list[str]

    @property
    def identity(self) -> str:
        """A digest of who asks and where, made of nothing secret."""
        parts = [self.options.get(name) for name in ("aws_access_key_id", *_PLACE)]
        return hashlib.sha256(repr([parts, _aws_environment()]).encode()).hexdigest()

    def client(self) -> Any:
        key, now = repr([self.options, _aws_environment()]), time.monotonic()
        for other, kept in list(_clients.items()):
            if kept.expires <= now:
                _clients.pop(other, None)
        kept = _clients.setdefault(key, _Kept(now + _LIFE_OF_CLIENT))
        with kept.making:
            kept.client = kept.client or _new_client(self.options)
        return kept.client


def access_for(
    aws_conn_id: str | None,
    region_name: str | None,
    verify: bool | str | None,
    config: Any,
    *,
    find_connection: Callable[[str], Connection] = Connection.get,
) -> Access:
    """The sensor's own `region_name`, `verify` and `config` win over the Connection."""
    if not find_spec("boto3"):
        raise AirflowException("Waiting for S3 needs boto3. Run: pip install 'tradewind[s3]'")
    if (factory := find([("aws", "session_factory")])) and factory.text:
        raise AirflowException(
            f"This sensor does not use the session factory in {factory.source}. "
            f"Use {_THEIR_SENSOR}, which does."
        )
    who, options, warnings = "boto3's own configuration", {}, []
    try:
        if aws_conn_id:
            connection = find_connection(aws_conn_id)
            who = f"Connection {aws_conn_id!r}"
            options, warnings = _options_of(connection, who), _passed_over(connection, who)
    except AirflowNotFoundException:
        if aws_conn_id != DEFAULT_CONNECTION:
            warnings = [f"Connection {aws_conn_id!r} does not exist, so {who} is used."]
    own = {"region_name": region_name or None, "verify": verify, "config_kwargs": config or None}
    options |= {name: value for name, value in own.items() if value is not None}
    return Access(aws_conn_id, who, options, warnings)


def _options_of(connection: Connection, who: str) -> dict[str, Any]:
    extra = {name: value for name, value in connection.extra_dejson.items() if value != ""}
    if name := min(extra.keys() & _REFUSED, default=None):
        raise AirflowException(f"{name} in {who} is not supported. Give {_REFUSED[name]} instead.")
    if (method := extra.get("assume_role_method", "assume_role")) != "assume_role":
        raise AirflowException(
            f"assume_role_method {method!r} in {who} is not supported. Set that role up in an "
            f"AWS profile and give profile_name, or use {_THEIR_SENSOR}."
        )
    extra |= {name: _table(extra.get(name) or {}, f"{name} in {who}") for name in _TABLES}
    if name := min(extra["session_kwargs"].keys() - _KEYS, default=None):
        raise AirflowException(
            f"{name} in session_kwargs of {who} is not supported. Move it up into the extra."
        )
    options: dict[str, Any] = extra["session_kwargs"] | extra
    if connection.login and connection.password:
        options["aws_access_key_id"] = connection.login
        options["aws_secret_access_key"] = connection.password
    if endpoint := options["service_config"].get("s3", {}).get("endpoint_url"):
        options["endpoint_url"] = endpoint
    return options


def _table(value: Any, what: str) -> dict[str, Any]:
    try:
        return dict(json.loads(value) if isinstance(value, str) else value)  # a URI has only text
    except (TypeError, ValueError):
        raise AirflowException(f"{what} is not a JSON object. Correct it.") from None


def _passed_over(connection: Connection, who: str) -> list[str]:
    names = sorted(connection.extra_dejson.keys() - _HONOURED)
    warnings = [f"{name} in {who} means nothing to this sensor." for name in names]
    if connection.host:
        warnings.append(f"The host of {who} is not used. An endpoint goes in endpoint_url.")
    if bool(connection.login) != bool(connection.password):
        warnings.append(f"{who} needs both a login and a password for either to be used.")
    return warnings


def _aws_environment() -> list[tuple[str, str]]:
    return sorted(
        (name, value)
        for name, value in os.environ.items()
        if name.startswith("AWS_") and "SECRET" not in name and not name.endswith("TOKEN")
    )


def _new_client(options: dict[str, Any]) -> Any:
    from boto3 import Session  # type: ignore[import-untyped]

    verify = options.get("verify")
    verify = {"true": True, "false": False, "": None}.get(str(verify).lower(), verify)
    common = {"verify": verify, "config": _config(options.get("config_kwargs") or {})}
    named = (*_KEYS, "profile_name", "region_name")
    session = Session(**{name: options.get(name) for name in named})
    if role := options.get("role_arn"):
        # As in the provider, endpoint_url does not apply to STS.
        endpoint = options["service_config"].get("sts", {}).get("endpoint_url")
        request = {"RoleArn": role, "RoleSessionName": "tradewind"} | options["assume_role_kwargs"]
        sts = session.client("sts", endpoint_url=endpoint, **common)
        granted = sts.assume_role(**request)["Credentials"]
        keys = granted["AccessKeyId"], granted["SecretAccessKey"], granted["SessionToken"]
        common |= dict(zip(_KEYS, keys, strict=True))
    return session.client("s3", endpoint_url=options.get("endpoint_url"), **common)


def _config(given: Any) -> Any:
    from botocore import UNSIGNED  # type: ignore[import-untyped]
    from botocore.config import Config  # type: ignore[import-untyped]

    if isinstance(given, dict):
        is_unsigned = given.get("signature_version") == "unsigned"
        # A copy, as botocore edits the tables that it is given.
        given = Config(**deepcopy(given) | ({"signature_version": UNSIGNED} if is_unsigned else {}))
    return Config(**deepcopy(_USUAL_CONFIG)).merge(given)
