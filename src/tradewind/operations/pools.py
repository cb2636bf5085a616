"""Pools."""

from pathlib import Path
from typing import Any

import msgspec

from tradewind.model.errors import Clash, NotFound, TradewindError, did_you_mean
from tradewind.model.events import DeletePool, SetPool
from tradewind.model.records import Pool
from tradewind.model.text import storable
from tradewind.operations import audit, inputs
from tradewind.store import pools
from tradewind.store.database import Database

MOST_SLOTS = 2**31 - 1


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    """A pool as Airflow exports it."""

    slots: int
    description: str | None = ""
    include_deferred: bool = False


def listed(database: Database) -> list[Pool]:
    with database.read() as connection:
        return pools.every(connection)


def find(database: Database, name: str) -> Pool:
    known = {pool.name: pool for pool in listed(database)}
    if name not in known:
        raise NotFound(f"There is no pool {name!r}.{did_you_mean(name, known)}")
    return known[name]


def exists(database: Database, name: str) -> bool:
    return any(pool.name == name for pool in listed(database))


def add(database: Database, new: Pool) -> None:
    if exists(database, new.name):
        raise Clash(f"Pool {new.name!r} exists. Change it, or choose another name.")
    put(database, new)


def put(database: Database, *wanted: Pool) -> None:
    for pool in wanted:
        inputs.name(pool.name, "a pool's name")
        if not -1 <= pool.slots <= MOST_SLOTS:
            raise TradewindError(
                f"Pool {pool.name!r} cannot have {pool.slots} slots. Give it from 0 to "
                f"{MOST_SLOTS}, or -1 for no limit."
            )
    clean = (msgspec.structs.replace(p, description=storable(p.description)) for p in wanted)
    audit.order(database, *map(SetPool, clean))


def delete(database: Database, name: str) -> Pool:
    pool = find(database, name)
    audit.order(database, DeletePool(name))
    return pool


def import_file(database: Database, path: Path) -> int:
    """All of the file's pools or, if any is wrong, none."""
    wanted = []
    for name, fields in inputs.json_file(path).items():
        try:
            entry = msgspec.convert(fields, _Entry, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise TradewindError(
                f"Pool {name!r} in {path} is wrong: {error}. Write each as "
                '"name": {"slots": 4, "description": "...", "include_deferred": false}.'
            ) from None
        wanted.append(Pool(name, entry.slots, entry.description or "", entry.include_deferred))
    put(database, *wanted)
    return len(wanted)


def export(database: Database) -> dict[str, Any]:
    return {
        pool.name: msgspec.to_builtins(_Entry(pool.slots, pool.description, pool.include_deferred))
        for pool in listed(database)
    }
