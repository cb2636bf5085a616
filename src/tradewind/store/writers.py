"""Writing records to a table whose columns are their fields, at little cost for each."""

import time
from collections.abc import Callable, Collection, Sequence
from datetime import UTC, datetime
from typing import Any, Generic, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import msgspec
import sqlalchemy as sa
from msgspec import Struct
from msgspec.structs import astuple, fields
from sqlalchemy import Connection

from tradewind.store.bulk import in_parts
from tradewind.store.statements import Statement
from tradewind.store.tables import Moment, Names
from tradewind.store.upsert import overwriting

R = TypeVar("R", bound=Struct)
_Convert = Callable[[Any], object]

_AT_ONCE = 5000  # bounds the time and the memory that one statement takes


class _Plan(NamedTuple):
    sql: str
    parameters: list[tuple[int, _Convert | None]]  # each by the number of its column


class Writer(Generic[R]):
    def __init__(
        self, table: sa.Table, kind: type[R], *, stamps: str | None = None, overwrites: bool = False
    ) -> None:
        """`stamps` names one more column, which gets the time of writing."""
        self._table, self._stamps, self._overwrites = table, stamps, overwrites
        self._fields = [table.c[name] for name in kind.__struct_fields__]
        self._defaults = {field.name: field.default for field in fields(kind)}
        self._columns = [*self._fields, *([table.c[stamps]] if stamps else [])]
        self._from_json = Statement(self._insert_from_json)
        self._plans: WeakKeyDictionary[sa.Dialect, _Plan] = WeakKeyDictionary()

    def write(self, connection: Connection, records: Collection[R]) -> None:
        """On PostgreSQL it waits, as `Statement.send` does."""
        for some in in_parts(list(records), _AT_ONCE):
            if connection.dialect.name == "postgresql":
                values = {"records": msgspec.json.encode(some), "now": time.time()}
                self._from_json.send(connection, values)
            else:
                self._write_by_driver(connection, some)

    def _write_by_driver(self, connection: Connection, records: Sequence[R]) -> None:
        if (dialect := connection.dialect) not in self._plans:
            self._plans[dialect] = self._plan_for(dialect)
        sql, parameters = self._plans[dialect]
        given = [*zip(*map(astuple, records), strict=True), [time.time()] * len(records)]
        columns = (map(convert, given[n]) if convert else given[n] for n, convert in parameters)
        connection.exec_driver_sql(sql, list(zip(*columns, strict=True)))

    def _insert(self, dialect: str) -> sa.Insert:
        return overwriting(dialect, self._table) if self._overwrites else self._table.insert()

    def _insert_from_json(self, dialect: str) -> sa.Insert:
        """One statement with one value, which msgspec makes without a step of Python for a row."""
        document = sa.func.convert_from(
            sa.bindparam("records", type_=sa.LargeBinary), _word("UTF8")
        )
        given = (
            sa.func.json_to_recordset(sa.cast(document, sa.JSON))
            .table_valued(*(sa.column(each.name, _type_in_json(each)) for each in self._fields))
            .render_derived(with_types=True)
        )
        values = [self._value_of(each, given.c[each.name]) for each in self._fields]
        values += [sa.bindparam("now", type_=sa.Double)] if self._stamps else []
        insert = self._insert(dialect).inline()
        return insert.from_select(self._columns, sa.select(*values), include_defaults=False)

    def _value_of(
        self, column: sa.Column[Any], given: sa.ColumnElement[Any]
    ) -> sa.ColumnElement[Any]:
        if isinstance(column.type, sa.LargeBinary):
            return sa.func.decode(given, _word("base64"))
        if isinstance(column.type, Names):
            return sa.func.nullif(given, _word("[]"))
        # A record may leave its defaults out, as reading JSON is much of the server's work.
        if isinstance(default := self._defaults[column.name], int | str):
            return sa.func.coalesce(given, _word(default))
        return given

    def _plan_for(self, dialect: sa.Dialect) -> _Plan:
        names, insert = [column.name for column in self._columns], self._insert(dialect.name)
        compiled = insert.inline().compile(dialect=dialect, column_keys=names)
        if compiled.positiontup:
            sql, order = compiled.string, compiled.positiontup
        else:  # PyMySQL takes values by position too
            order = list(compiled.bind_names.values())
            sql = compiled.string % dict.fromkeys(order, "%s")
        numbers = map(names.index, order)
        return _Plan(sql, [(n, _converter_of(self._columns[n].type)) for n in numbers])


def _word(text: object) -> sa.ColumnElement[str]:
    return sa.literal_column(f"'{text}'")


def _type_in_json(column: sa.Column[Any]) -> sa.types.TypeEngine[Any]:
    """Strings are text, so that one too long is refused by its column alone."""
    return sa.Text() if isinstance(column.type, sa.LargeBinary | sa.String) else column.type


def _converter_of(kind: sa.types.TypeEngine[Any]) -> _Convert | None:
    if isinstance(kind, Moment):
        return _as_text
    return Names.as_text if isinstance(kind, Names) else None


def _as_text(moment: datetime | None) -> str | None:
    """As SQLAlchemy stores one in SQLite, and as MariaDB reads one."""
    return moment.astimezone(UTC).isoformat(" ", "microseconds")[:26] if moment else None
