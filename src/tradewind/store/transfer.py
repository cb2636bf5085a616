"""Copying every row from SQLite to a server, and reading it back to be sure."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec
import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.model.errors import TradewindError
from tradewind.store import bulk, rewinding, tables
from tradewind.store.schema import VERSION_TABLE

_ROWS_AT_ONCE, _BYTES_AT_ONCE = 5000, 8 * 2**20


@dataclass
class _Tally:
    """The same for the same rows in any order, as each database sorts names in its own way."""

    rows: int = 0
    checksum: int = 0
    largest: int = field(default=1, compare=False)

    def add(self, row: Iterable[object]) -> int:
        """Gives the row's size."""
        encoded = msgspec.msgpack.encode(tuple(row))
        self.rows, self.largest = self.rows + 1, max(self.largest, len(encoded))
        self.checksum += int.from_bytes(hashlib.blake2b(encoded, digest_size=16).digest())
        return len(encoded)


def every_table() -> list[sa.Table]:
    return tables.metadata.sorted_tables


def foreign_tables(connection: Connection) -> list[str]:
    """And views."""
    found, ours = sa.inspect(connection), {VERSION_TABLE, *tables.metadata.tables}
    return sorted({*found.get_table_names(), *found.get_view_names()} - ours)


def table_with_rows(connection: Connection) -> str | None:
    present = set(sa.inspect(connection).get_table_names())
    for table in every_table():
        if table.name in present and connection.scalar(sa.select(1).select_from(table).limit(1)):
            return table.name
    return None


def carry_counters(source: Connection, target: Connection) -> None:
    """Past all that was ever given out, not only what is left: a lease's epoch makes ids.

    On MariaDB and MySQL this ends the transaction, so it comes before any row.
    """
    given = rewinding.last_numbers(source)
    for table in every_table():
        if (key := table.autoincrement_column) is None:
            continue
        highest = source.scalar(sa.select(sa.func.max(key))) or 0
        following = max(highest, given.get(table.name, 0)) + 1
        if target.dialect.name == "postgresql":
            sequence = f"pg_get_serial_sequence('{table.name}', '{key.name}')"
            target.exec_driver_sql(f"SELECT setval({sequence}, {following}, false)")
        else:
            target.exec_driver_sql(f"ALTER TABLE {table.name} AUTO_INCREMENT = {following}")


def copy(source: Connection, target: Connection, table: sa.Table) -> int:
    """Gives the number of rows."""
    table, sent, found = _undecoded(table), _Tally(), _Tally()
    for rows in _in_batches(source.execute(sa.select(table)), sent):
        bulk.insert(target, table, rows)
    at_once = max(min(_BYTES_AT_ONCE // sent.largest, _ROWS_AT_ONCE), 1)
    for row in target.execute(sa.select(table).execution_options(yield_per=at_once)):
        found.add(row)
    if found != sent:
        raise TradewindError(
            f"The {found.rows:,} rows of {table.name} on the server differ from the {sent.rows:,} "
            "that were sent. See that nothing else uses that database."
        )
    if target.dialect.name == "postgresql":  # or the first queries are planned for empty tables
        target.exec_driver_sql(f"ANALYZE {table.name}")
    return sent.rows


def _undecoded(table: sa.Table) -> sa.Table:
    """A row that cannot be read is moved as it is, to be set aside there as it was here."""
    coded = tables.Names, tables.Cursor
    kinds = {c.name: sa.Text() if isinstance(c.type, coded) else c.type for c in table.c}
    return sa.Table(table.name, sa.MetaData(), *map(sa.Column, kinds, kinds.values()))


def _in_batches(result: sa.Result[Any], tally: _Tally) -> Iterator[list[dict[str, Any]]]:
    names, batch, size = list(result.keys()), [], 0
    for row in result:
        batch.append(dict(zip(names, row, strict=True)))
        size += tally.add(row)
        if len(batch) == _ROWS_AT_ONCE or size >= _BYTES_AT_ONCE:
            yield batch
            batch, size = [], 0
    yield batch
