"""What queries give: subclasses of the classes that DAG code imports, mapped to Airflow's tables.

Mapping those classes themselves would change the instances that a running task already has.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any, NoReturn

import msgspec
import sqlalchemy as sa
from sqlalchemy import orm
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm.attributes import set_committed_value

from tradewind.compat.legacy import LegacyVariable
from tradewind.model.records import RunRecord
from tradewind.model.spec import DagSpec
from tradewind.protocol.requests import GetConnection, GetVariable, XComRow
from tradewind.sdk import refusals, secret_sources, values, xcoms
from tradewind.sdk.connections import Connection, secrets_of
from tradewind.sdk.dag_model import DagModel, DagTag, columns_of
from tradewind.sdk.exceptions import UnsupportedFeature
from tradewind.sdk.execution.dag_run import DagRun
from tradewind.sdk.execution.task_instance import TaskInstance
from tradewind.sdk.masking import mask_secret
from tradewind.sdk.pool_model import Pool
from tradewind.sdk.queryable import Queryable, absent, stands_for
from tradewind.sdk.timezone import plain_utc
from tradewind.sdk.xcom_model import FoundXCom, XCom
from tradewind.store.metadata import tables

BY_TABLE: dict[str, type] = {}

_registry = orm.registry()


def model_of(instance: object) -> Queryable | None:
    """The class that DAG code knows it by, if that stands for one of Airflow's tables."""
    kinds = type(instance).__mro__
    return next((kind for kind in kinds if isinstance(kind, Queryable) and kind._table), None)


def refuse_change(instance: object, value: object = None) -> None:
    if model := model_of(instance):
        raise refusals.of_change(str(model._table))


def _lacks(row: object, name: str) -> NoReturn:
    error, model = AttributeError(f"{type(row).__name__} has no {name}"), model_of(row)
    raise absent(model, name, error) if model else error


class _Computed(sa.TypeDecorator[Any]):
    """A value that is made from a column's, once that has left the database."""

    impl = sa.types.NullType
    cache_ok = True

    def __init__(self, compute: Callable[[Any], Any]) -> None:
        super().__init__()
        self.compute = compute

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Any:
        return None if value is None else self.compute(value)


class _OnlySelected(sa.Label[Any]):
    """In a filter, a function or an order, the database would use the column that it comes from."""

    inherit_cache = True


@compiles(_OnlySelected)
def _spell(label: _OnlySelected, compiler: Any, **options: Any) -> Any:
    if options.get("within_label_clause") or not options.get("within_columns_clause"):
        raise UnsupportedFeature(
            f"Tradewind's database holds `{label.name}` encoded or encrypted, so a query can only "
            "select it. Filter, sort or compute in Python."
        )
    return compiler.visit_label(label, **options)


def _computed(name: str, column: str, compute: Callable[[Any], Any]) -> Any:
    """An attribute that can be selected, and that an instance works out when it is read."""

    def get(row: Any) -> Any:
        return compute(getattr(row, column))

    def select(model: Any) -> Any:
        return _OnlySelected(name, sa.type_coerce(getattr(model, column), _Computed(compute)))

    get.__name__ = name
    return hybrid_property(get, refuse_change, expr=select)


def _fill(row: object, fields: Mapping[str, Any]) -> None:
    """Without its counting as a change."""
    for name, value in fields.items():
        set_committed_value(row, name, value)


def _fields(source: object, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names}


@stands_for(None)
class DagRunRow(DagRun):
    dag = None

    @property
    def _record(self) -> RunRecord:  # type: ignore[override]
        names = set(RunRecord.__struct_fields__) & set(tables.dag_run.c.keys())
        fields: dict[str, Any] = _fields(self, names) | {"conf": json.dumps(self.conf).encode()}
        dates: dict[str, Any] = {
            k: plain_utc(v) for k, v in fields.items() if isinstance(v, datetime)
        }
        return RunRecord(**fields | dates)

    def refresh_from_db(self, session: object = None) -> None:
        (stored,) = DagRun.find(self.dag_id, self.run_id)
        _fill(self, _fields(stored, ["state", "conf", "queued_at", "start_date", "end_date"]))


@stands_for(None)
class TaskInstanceRow(TaskInstance):
    task = None

    @orm.reconstructor
    def _loaded(self) -> None:
        self.skips, self.returned = set(), {}

    def refresh_from_db(self, session: object = None) -> None:
        if stored := self.dag_run.get_task_instance(self.task_id, map_index=self.map_index):
            names = "state", "try_number", "start_date", "end_date", "duration"
            _fill(self, _fields(stored, names))


def _decoded(data: bytes) -> Any:
    return values.decode(bytes(data))


@stands_for(None)
class XComRecord(FoundXCom, XCom):
    """Its `value` comes through the XCom backend. A selected column's is as it is stored."""

    _stored: bytes

    @property
    def _row(self) -> XComRow:  # type: ignore[override]
        return XComRow(self.run_id, self.task_id, self.map_index, self.key, self._stored)

    value = _computed("value", "_stored", _decoded).getter(
        lambda row: xcoms.unpack(row.dag_id, row._row)
    )


@stands_for(None)
class DagRow(DagModel):
    tw_spec: bytes

    @orm.reconstructor
    def _loaded(self) -> None:
        spec = msgspec.json.decode(self.tw_spec, type=DagSpec)
        _fill(self, columns_of(spec))
        if "tags" not in vars(self):  # unless they are joined, each DAG's would cost a query
            _fill(self, {"tags": [DagTagRow(name, self.dag_id) for name in spec.tags]})


@stands_for(None)
class DagTagRow(DagTag):
    __hash__ = object.__hash__


# Secrets come from the supervisor, as any others do, so this machine needs no key.


def _variable(key: str) -> str | None:
    text = secret_sources.from_database(GetVariable(key=key))
    mask_secret(text, key)
    return text


def _connection(conn_id: str) -> Connection:
    text = secret_sources.from_database(GetConnection(key=conn_id))
    found = Connection.from_json(text or "{}", conn_id)
    mask_secret(secrets_of(found))
    return found


@stands_for(None)
class VariableRow(LegacyVariable):
    val = _computed("val", "key", _variable)
    value = _computed("value", "key", _variable)


@stands_for(None)
class ConnectionRow(Connection):
    __hash__ = object.__hash__
    _whole: Connection

    @orm.reconstructor
    def _loaded(self) -> None:
        self._whole = _connection(str(self.conn_id))
        _fill(self, {"conn_type": self._whole.conn_type})


def _encrypted(name: str) -> Any:
    field = _computed(name, "conn_id", lambda key: getattr(_connection(key), name))
    return field.getter(lambda row: getattr(row._whole, name))


for _name in "description", "host", "login", "password", "schema", "port", "extra":
    setattr(ConnectionRow, _name, _encrypted(_name))


@stands_for(None)
class PoolRow(Pool):
    pass


def _map(model: type, table: sa.Table, filled_in: str = "", **others: Any) -> None:
    """Those `filled_in` are dear to select, so they are left out when a whole row is."""
    columns = {
        name: orm.deferred(column) if name in filled_in.split() else column
        for name, column in table.c.items()
        if not any(column is other for other in others.values())
    }
    _registry.map_imperatively(model, table, properties=columns | others)
    model.__getattr__ = _lacks  # type: ignore[attr-defined]
    BY_TABLE[table.name] = model


def _related(model: type, **options: Any) -> Any:
    return orm.relationship(model, viewonly=True, **options)


_map(DagRunRow, tables.dag_run, task_instances=_related(TaskInstanceRow))
_map(
    TaskInstanceRow,
    tables.task_instance,
    dag_run=_related(DagRunRow, lazy="joined", innerjoin=True),  # its methods need it
    dag_model=_related(
        DagRow, primaryjoin=orm.foreign(tables.task_instance.c.dag_id) == tables.dag.c.dag_id
    ),
    _try_number=orm.synonym("try_number"),
)
_map(
    XComRecord,
    tables.xcom,
    _stored=tables.xcom.c.value,
    dag_run=_related(
        DagRunRow, primaryjoin=orm.foreign(tables.xcom.c.dag_run_id) == tables.dag_run.c.id
    ),
)
_map(
    DagRow,
    tables.dag,
    """dag_display_name description owners schedule_interval timetable_summary max_active_runs
    max_active_tasks""",
    tags=_related(DagTagRow),
)
_map(DagTagRow, tables.dag_tag)
_map(VariableRow, tables.variable)
_map(ConnectionRow, tables.connection, "conn_type")
_map(PoolRow, tables.slot_pool)
