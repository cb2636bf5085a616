"""Insert or overwrite, which each database spells in its own way."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.store import bulk


def upsert(connection: Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        bulk.allow_for(connection, (value for row in rows for value in row.values()))
        connection.execute(overwriting(connection.dialect.name, table), rows)


@cache
def overwriting(dialect: str, table: sa.Table) -> sa.Insert:
    insert = import_module(f"sqlalchemy.dialects.{dialect}").insert(table)
    new = insert.inserted if dialect == "mysql" else insert.excluded
    values = {c.name: new[c.name] for c in table.columns if not c.primary_key}
    statement: sa.Insert = (
        insert.on_duplicate_key_update(values)
        if dialect == "mysql"
        else insert.on_conflict_do_update(index_elements=table.primary_key.columns, set_=values)
    )
    return statement
