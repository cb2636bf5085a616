"""Deleting rows by their keys, without waiting for any other row."""

from collections.abc import Collection
from functools import cache

import sqlalchemy as sa
from sqlalchemy import Connection


def delete_by_key(connection: Connection, table: sa.Table, keys: Collection[int | str]) -> None:
    if keys:
        connection.execute(_statement(connection.dialect.name, table), {"keys": list(keys)})


@cache
def _statement(dialect: str, table: sa.Table) -> sa.Executable:
    (key,) = table.primary_key.columns
    keys = sa.bindparam("keys", expanding=True, type_=key.type)
    if dialect != "mysql":
        return table.delete().where(key.in_(keys))
    # InnoDB would scan a small table, and wait at each row that another has yet to commit. Only
    # this form of DELETE takes a hint.
    source = f"{table.name} FORCE INDEX (PRIMARY)"
    return sa.text(f"DELETE {table.name} FROM {source} WHERE {key.name} IN :keys").bindparams(keys)
