"""Connections: the address and credentials of an outside system."""

import json
import logging
import re
from collections.abc import Mapping
from dataclasses import InitVar, asdict, dataclass, field
from pkgutil import resolve_name
from typing import Any, ClassVar, Self
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from tradewind.protocol.requests import GetConnection
from tradewind.sdk import providers, secret_sources
from tradewind.sdk.exceptions import AirflowException, AirflowNotFoundException
from tradewind.sdk.masking import mask_secret, parsed, secrets_in
from tradewind.sdk.queryable import Queryable, stands_for

log = logging.getLogger(__name__)

_OUR_HOOKS = {
    "fs": "tradewind.operators.files.FSHook",
    "package_index": "tradewind.operators.interpreters.package_index.PackageIndexHook",
}
FIELDS = "conn_type", "description", "host", "login", "password", "schema", "port", "extra"
# A host may bring a protocol of its own, as in `http://https://example.org`.
_PROTOCOL = re.compile(r"(?:(?:jdbc:(?:\w+:)*)?[\w+.-]+://)?")

# Those of Airflow's default Connections that are of use as they are. The others are samples.
DEFAULTS: dict[str, dict[str, Any]] = {
    "aws_default": {"conn_type": "aws"},
    "azure_default": {"conn_type": "azure"},
    "fs_default": {"conn_type": "fs", "extra": {"path": "/"}},
    "google_cloud_default": {"conn_type": "google_cloud_platform", "schema": "default"},
    "kubernetes_default": {"conn_type": "kubernetes"},
    "spark_default": {"conn_type": "spark", "host": "yarn", "extra": {"queue": "root.default"}},
}


@stands_for("connection", "conn_id conn_type description extra host login password port schema")
@dataclass
class Connection(metaclass=Queryable):
    # The query parameter that holds an `extra` which is not a flat dict of strings.
    EXTRA_KEY: ClassVar[str] = "__extra__"

    conn_id: str | None = None
    conn_type: str | None = None
    description: str | None = None
    host: str | None = None
    login: str | None = None
    password: str | None = field(default=None, repr=False)
    schema: str | None = None
    port: int | None = None
    extra: Any = field(default=None, repr=False)  # JSON text; a dict is turned into that
    uri: InitVar[str | None] = None

    def __post_init__(self, uri: str | None) -> None:
        parts = self.conn_type, self.host, self.login, self.password, self.schema, self.port
        if uri and (any(parts) or self.extra):
            raise AirflowException(
                f"Connection {self.conn_id!r} is given both a uri and separate parts, such as "
                "host. Give only one of the two."
            )
        if uri:
            self.parse_from_uri(uri)
        self.set_extra(self.extra)

    @classmethod
    def get(cls, conn_id: str) -> Self:
        if not isinstance(conn_id, str):  # hooks pass None, and catch this
            raise AirflowNotFoundException(f"No Connection has the id {conn_id!r}. Name one.")
        text = secret_sources.from_trial("CONN", conn_id)
        found: Self | None = (
            None if text else secret_sources.from_backend("get_connection", conn_id)
        )
        found = found or cls._of_installation(conn_id, text)
        mask_secret(secrets_of(found))
        return found

    @classmethod
    def _of_installation(cls, conn_id: str, text: str | None) -> Self:
        text = text or secret_sources.from_environment("CONN", conn_id)
        text = text or secret_sources.from_database(GetConnection(key=conn_id))
        if not text:
            raise AirflowNotFoundException(
                f"Connection {conn_id!r} does not exist. {how_to_create(conn_id)}"
            )
        try:
            return cls.from_text(text, conn_id)
        except (TypeError, ValueError):
            # Without the cause, which could quote a password.
            raise AirflowException(
                f"AIRFLOW_CONN_{conn_id.upper()} is neither a valid URI nor the JSON of a "
                "Connection. In a URI, percent-encode the login and the password."
            ) from None

    get_connection_from_secrets = get

    @classmethod
    async def async_get(cls, conn_id: str) -> Self:
        return cls.get(conn_id)

    @classmethod
    def from_text(cls, text: str, conn_id: str) -> Self:
        """From a URI or from JSON."""
        read = cls.from_json if text.lstrip().startswith("{") else cls.from_uri
        return read(text.strip(), conn_id)

    def fields(self) -> dict[str, Any]:
        """All but the id, with the extra as its text."""
        return {name: getattr(self, name) for name in FIELDS}

    def as_stored(self) -> str:
        return json.dumps({k: v for k, v in self.fields().items() if v is not None})

    @classmethod
    def from_uri(cls, uri: str, conn_id: str) -> Self:
        return cls(conn_id, uri=uri)

    @classmethod
    def from_json(cls, value: str, conn_id: str | None = None) -> Self:
        found = cls(**json.loads(value) | ({"conn_id": conn_id} if conn_id else {}))
        found.conn_type = found.conn_type and normal_type(found.conn_type)
        found.port = int(found.port) if found.port else None
        return found

    @property
    def extra_dejson(self) -> dict[str, Any]:
        return self.get_extra_dejson()

    async def aextra_dejson(self) -> dict[str, Any]:
        return self.extra_dejson

    def get_extra_dejson(self, nested: bool = False) -> dict[str, Any]:
        """With `nested`, values that are themselves JSON text are parsed too."""
        extra = parsed(self.extra or "{}")
        if not isinstance(extra, dict):
            log.error("The extra of Connection %r is not a JSON object. Correct it.", self.conn_id)
            return {}
        return {key: parsed(value) for key, value in extra.items()} if nested else extra

    def get_password(self) -> str | None:
        return self.password

    def get_extra(self) -> Any:
        return self.extra

    def set_password(self, value: str | None) -> None:
        mask_secret(value)
        self.password = value

    def set_extra(self, value: Any) -> None:
        self.extra = json.dumps(value) if isinstance(value, Mapping) else value

    def to_dict(self, *, prune_empty: bool = False, validate: bool = True) -> dict[str, Any]:
        """`validate` raises `TypeError` if a part cannot be written as JSON."""
        parts = asdict(self) | {"extra": self.extra_dejson}
        if validate:
            json.dumps(parts)
        return {k: v for k, v in parts.items() if not prune_empty or v not in (None, {})}

    def as_json(self) -> str:
        parts = self.to_dict(prune_empty=True)
        return json.dumps({name: value for name, value in parts.items() if name != "conn_id"})

    def log_info(self) -> str:
        """Without the password and the extra."""
        return repr(self)

    debug_info = log_info

    def get_hook(self, *, hook_params: Mapping[str, Any] | None = None) -> Any:
        """A hook of the installed provider that knows this `conn_type`."""
        kinds = providers.declared("connection-types")
        hooks = {kind["connection-type"].lower(): kind["hook-class-name"] for kind in kinds}
        if name := (hooks | _OUR_HOOKS).get((self.conn_type or "").lower()):
            hook_class = resolve_name(name)
            return hook_class(**{hook_class.conn_name_attr: self.conn_id, **(hook_params or {})})
        raise AirflowException(
            f"No installed provider has a hook for Connection {self.conn_id!r}, whose type is "
            f"{self.conn_type!r}. Run `tradewind providers install NAME` for its provider, or "
            "create the hook yourself."
        )

    def test_connection(self) -> tuple[bool, str]:
        try:
            if not hasattr(hook := self.get_hook(), "test_connection"):
                return False, f"{type(hook).__name__} has no way to test a Connection."
            works, message = hook.test_connection()
        except Exception as error:
            return False, str(error)
        return works, message

    async def aget_uri(self) -> str:
        return self.get_uri()

    def get_uri(self) -> str:
        scheme = (self.conn_type or "").lower().replace("_", "-")
        protocol, host = _split_protocol(self.host or "")
        if protocol.startswith(("jdbc:", f"{scheme}:")):  # Airflow reads these only if encoded
            protocol, host = "", protocol + host
        uri = f"{scheme}://{protocol}"
        if self.login or self.password:
            password = "" if self.password is None else ":" + quote(self.password, safe="")
            uri += f"{quote(self.login or '', safe='')}{password}@"
        uri += quote(host, safe="") + (f":{self.port}" if self.port else "")
        uri += f"/{quote(self.schema, safe='')}" if self.schema else ""
        if extra := parsed(self.extra):
            flat = isinstance(extra, dict) and all(isinstance(v, str) for v in extra.values())
            query = urlencode(extra if flat else {self.EXTRA_KEY: self.extra})
            uri += f"?{query}" if self.schema else f"/?{query}"
        return uri

    def parse_from_uri(self, uri: str) -> None:
        scheme, found, rest = uri.partition("://")
        if not found:
            raise ValueError(f"The uri of Connection {self.conn_id!r} must begin with TYPE://.")
        protocol, address = _split_protocol(rest)
        parts = urlsplit(f"//{address}")
        host = parts.hostname or ""
        if "%2f" in host.lower():  # a socket's path, whose case matters
            host = parts.netloc.rpartition("@")[2].partition(":")[0]
        self.conn_type = normal_type(scheme.lower())
        self.host = protocol + unquote(host)
        self.login = parts.username and unquote(parts.username)
        self.password = parts.password and unquote(parts.password)
        self.port = parts.port
        self.schema = unquote(parts.path[1:])
        if query := dict(parse_qsl(parts.query, keep_blank_values=True)):
            self.set_extra(query.get(self.EXTRA_KEY, query))


def secrets_of(connection: Connection) -> list[str]:
    rest = secrets_in(connection.host, "host") + secrets_in(connection.extra, "extra")
    return secrets_in(connection.password) + rest


def how_to_create(conn_id: str) -> str:
    add = f"`tradewind connections add {conn_id} --conn-uri URI`"
    cure = f"Create it with {add}, or set AIRFLOW_CONN_{conn_id.upper()} to its URI or its JSON."
    if conn_id in DEFAULTS:
        cure += " For Airflow's default, run `tradewind connections create-default-connections`."
    return cure


def _split_protocol(address: str) -> tuple[str, str]:
    rest = _PROTOCOL.sub("", address, count=1)
    return address.removesuffix(rest), rest


def normal_type(scheme: str) -> str:
    return "postgres" if scheme == "postgresql" else scheme.replace("-", "_")
