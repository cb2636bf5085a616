"""Connections: the address and credentials of an outside system, and the hooks that use them."""

import json
import logging
import re
from collections.abc import Mapping
from dataclasses import InitVar, asdict, dataclass, field
from pkgutil import resolve_name
from typing import Any, ClassVar, Self
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from tradewind.model.errors import did_you_mean
from tradewind.protocol.requests import GetConnection
from tradewind.sdk import providers, secret_sources
from tradewind.sdk.exceptions import AirflowException, AirflowNotFoundException
from tradewind.sdk.logs import LoggingMixin
from tradewind.sdk.masking import mask_secret, parsed, secrets_in
from tradewind.sdk.queryable import Queryable, stands_for

log = logging.getLogger(__name__)

_OUR_HOOKS = {
    "fs": "tradewind.operators.files.FSHook",
    "package_index": "tradewind.operators.interpreters.package_index.PackageIndexHook",
}
_FIELDS = "conn_type", "description", "host", "login", "password", "schema", "port", "extra"
# What an export or a listing of Airflow's has besides, which says nothing more.
_DERIVED = "conn_id", "id", "is_encrypted", "is_extra_encrypted", "get_uri"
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

    @classmethod
    def from_given(cls, given: Any, conn_id: str) -> Self:
        """From what a person has written. The `ValueError` for a slip quotes none of it."""
        if isinstance(given, list) and len(given) == 1:
            given = given[0]
        if isinstance(given, str):
            given = parsed(given) if given.lstrip().startswith("{") else {"uri": given.strip()}
        try:
            return cls._from_fields(given, conn_id)
        except ValueError as error:
            raise ValueError(f"Connection {conn_id!r} {error}") from None

    @classmethod
    def _from_fields(cls, given: Any, conn_id: str) -> Self:
        if not isinstance(given, dict):
            raise ValueError("must be one URI, or one JSON object of fields.")
        if given.get("extra") and given.get("extra_dejson"):
            raise ValueError("has both extra and extra_dejson. Keep one of them.")
        fields = {
            "extra" if name == "extra_dejson" else name: value
            for name, value in given.items()
            if value not in (None, "", {}) and name not in _DERIVED
        }
        try:
            if "#" in (uri := str(fields.pop("uri", ""))):  # all after it would be dropped
                raise ValueError
            found = cls(conn_id, uri=uri)
        except ValueError:
            raise ValueError(
                "has no valid URI. Write TYPE://LOGIN:PASSWORD@HOST:PORT/SCHEMA, and "
                "percent-encode the login and the password."
            ) from None
        for name, value in fields.items():
            setattr(found, name, _checked(name, value))
        if not found.conn_type:
            raise ValueError("has no conn_type. Give one, such as postgres, http or generic.")
        found.conn_type = _normal_type(found.conn_type.lower())
        return found

    def fields(self) -> dict[str, Any]:
        """All but the id, with the extra as its text."""
        return {name: getattr(self, name) for name in _FIELDS}

    def as_stored(self) -> str:
        return json.dumps({k: v for k, v in self.fields().items() if v is not None})

    @classmethod
    def from_uri(cls, uri: str, conn_id: str) -> Self:
        return cls(conn_id, uri=uri)

    @classmethod
    def from_json(cls, value: str, conn_id: str | None = None) -> Self:
        found = cls(**json.loads(value) | ({"conn_id": conn_id} if conn_id else {}))
        found.conn_type = found.conn_type and _normal_type(found.conn_type)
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
        self.conn_type = _normal_type(scheme.lower())
        self.host = protocol + unquote(host)
        self.login = parts.username and unquote(parts.username)
        self.password = parts.password and unquote(parts.password)
        self.port = parts.port
        self.schema = unquote(parts.path[1:])
        if query := dict(parse_qsl(parts.query, keep_blank_values=True)):
            self.set_extra(query.get(self.EXTRA_KEY, query))


class BaseHook(LoggingMixin):
    """A client of an outside system, made from a Connection."""

    def __init__(self, logger_name: str | None = None, *, source: object = None) -> None:
        """`source` is what Airflow 1.10 demanded, and never used."""
        super().__init__()
        self._logger_name = logger_name

    @classmethod
    def get_connection(cls, conn_id: str) -> Connection:
        return Connection.get(conn_id)

    @classmethod
    async def aget_connection(cls, conn_id: str) -> Connection:
        return cls.get_connection(conn_id)

    @classmethod
    def get_connections(cls, conn_id: str) -> list[Connection]:
        return [cls.get_connection(conn_id)]

    @classmethod
    def get_hook(cls, conn_id: str, hook_params: Mapping[str, Any] | None = None) -> Any:
        return cls.get_connection(conn_id).get_hook(hook_params=hook_params)

    @classmethod
    async def aget_hook(cls, conn_id: str, hook_params: Mapping[str, Any] | None = None) -> Any:
        return cls.get_hook(conn_id, hook_params)

    # A subclass describes the form for its kind of Connection by adding to these two.

    @classmethod
    def get_connection_form_widgets(cls) -> dict[str, Any]:
        return {}

    @classmethod
    def get_ui_field_behaviour(cls) -> dict[str, Any]:
        return {}

    def get_conn(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define get_conn(self).")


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


def _checked(name: str, value: Any) -> Any:
    if name not in _FIELDS:
        nearest = did_you_mean(name, _FIELDS) or f" Its fields are {', '.join(_FIELDS)}."
        raise ValueError(f"cannot have a field {name[:40]!r}.{nearest}")
    if name == "port":
        if not str(value).strip().isdecimal() or int(value) >= 2**16:
            raise ValueError("must have a port from 0 to 65535.")
        return int(value)
    if name == "extra":
        if not isinstance(parsed(value), dict):
            raise ValueError("must have a JSON object as its extra.")
        return value if isinstance(value, str) else json.dumps(value)
    if type(value) not in (str, int, float):
        raise ValueError(f"must have text as its {name}. Put it in quotes.")
    return str(value).strip() if name in ("conn_type", "host") else str(value)


def _normal_type(scheme: str) -> str:
    return "postgres" if scheme == "postgresql" else scheme.replace("-", "_")
