"""Reading and checking a Connection that a person has written, in a file, a command or a form."""

import json
from typing import Any

from tradewind.model.errors import did_you_mean
from tradewind.sdk.connections import FIELDS, Connection, normal_type
from tradewind.sdk.masking import parsed

# What an export or a listing of Airflow's has besides, which says nothing more.
_DERIVED = "conn_id", "id", "is_encrypted", "is_extra_encrypted", "get_uri"


def connection_from(given: Any, conn_id: str) -> Connection:
    """From a URI, JSON text or a dict of fields. The `ValueError` for a slip quotes no value."""
    if isinstance(given, list) and len(given) == 1:
        given = given[0]
    if isinstance(given, str):
        given = parsed(given) if given.lstrip().startswith("{") else {"uri": given.strip()}
    try:
        return _from_fields(given, conn_id)
    except ValueError as error:
        raise ValueError(f"Connection {conn_id!r} {error}") from None


def _from_fields(given: Any, conn_id: str) -> Connection:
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
        found = Connection(conn_id, uri=uri)
    except ValueError:
        raise ValueError(
            "has no valid URI. Write TYPE://LOGIN:PASSWORD@HOST:PORT/SCHEMA, and "
            "percent-encode the login and the password."
        ) from None
    for name, value in fields.items():
        setattr(found, name, _checked(name, value))
    if not found.conn_type:
        raise ValueError("has no conn_type. Give one, such as postgres, http or generic.")
    found.conn_type = normal_type(found.conn_type.lower())
    return found


def _checked(name: str, value: Any) -> Any:
    if name not in FIELDS:
        nearest = did_you_mean(name, FIELDS) or f" Its fields are {', '.join(FIELDS)}."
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
