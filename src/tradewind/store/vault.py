"""Variables and Connections, which are stored only as Fernet tokens."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.config import settings
from tradewind.model.text import storable
from tradewind.store import keys, tables, variables
from tradewind.store.keys import KeyTrouble
from tradewind.store.upsert import upsert
from tradewind.store.variables import Variable

if TYPE_CHECKING:
    from cryptography.fernet import MultiFernet

_TABLES = {"Variable": tables.variable, "Connection": tables.connection}


def names(connection: Connection, kind: str) -> list[str]:
    """Needs no key."""
    return sorted(connection.scalars(sa.select(_TABLES[kind].c.key)))


def has(connection: Connection, kind: str, name: str) -> bool:
    key = _TABLES[kind].c.key
    return connection.scalar(sa.select(key).where(key == storable(name))) is not None


def read(connection: Connection, kind: str, wanted: Sequence[str]) -> dict[str, bytes | None]:
    table = _TABLES[kind]
    query = sa.select(table.c.key, table.c.value).where(table.c.key.in_(map(storable, wanted)))
    found = {key: unseal(token, f"{kind} {key!r}") for key, token in connection.execute(query)}
    return {key: found.get(key) for key in wanted}


def tokens(connection: Connection, kind: str) -> dict[str, bytes]:
    """As they are stored. Each write makes another, also of the same value."""
    table = _TABLES[kind]
    return dict(connection.execute(sa.select(table.c.key, table.c.value)).tuples().all())


def every_variable(connection: Connection) -> list[Variable]:
    return [
        each._replace(value=unseal(each.value, f"Variable {each.key!r}"))
        for each in variables.every(connection)
    ]


def every_connection(connection: Connection) -> dict[str, bytes]:
    rows = sorted(map(tuple, connection.execute(sa.select(tables.connection))))
    return {key: unseal(token, f"Connection {key!r}") for key, token in rows}


def put_variables(connection: Connection, new: Iterable[Variable]) -> None:
    cipher = for_writing(connection)
    for variable in new:
        variables.put(connection, variable._replace(value=cipher.encrypt(variable.value)))


def put_connections(connection: Connection, new: Mapping[str, bytes]) -> None:
    cipher = for_writing(connection)
    rows = [{"key": key, "value": cipher.encrypt(value)} for key, value in new.items()]
    upsert(connection, tables.connection, rows)


def delete_connection(connection: Connection, key: str) -> bool:
    return connection.execute(tables.connection.delete().filter_by(key=key)).rowcount > 0


def encrypt_anew(connection: Connection) -> dict[str, int]:
    """With the first key. Gives how many there are of each kind."""
    cipher, counts = for_writing(connection), {}
    for kind, table in _TABLES.items():
        rows = [row._asdict() for row in connection.execute(sa.select(table).with_for_update())]
        for row in rows:
            row["value"] = cipher.encrypt(unseal(row["value"], f"{kind} {row['key']!r}"))
        upsert(connection, table, rows)
        counts[kind] = len(rows)
    return counts


def for_writing(connection: Connection) -> "MultiFernet":
    """Refuses a machine that cannot read what is there: no other could read what it wrote."""
    for kind, table in _TABLES.items():
        if row := connection.execute(sa.select(table.c.key, table.c.value).limit(1)).first():
            unseal(row.value, f"Nothing was stored, as {kind} {row.key!r}")
            break
    if not keys.cipher():
        keys.generate()
    cipher = keys.cipher()
    assert cipher
    return cipher


def unseal(token: bytes, what: str) -> bytes:
    from cryptography.fernet import InvalidToken

    if not (cipher := keys.cipher()):
        raise KeyTrouble(
            f"{what} is encrypted, and this machine has no key. Copy {keys.file().name} from the "
            f"home that stored it to {keys.file()}, or set {settings.FERNET_KEY} to its key."
        )
    try:
        return cipher.decrypt(bytes(token))
    except InvalidToken:
        raise KeyTrouble(
            f"{what} is encrypted with another key than this machine's. Add that key to "
            f"{settings.FERNET_KEY}, after a comma, or to {keys.file()}. If it is lost, delete "
            "what it encrypted, and enter that again."
        ) from None
