"""The values that tasks pass to each other."""

import time
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import sqlalchemy as sa
from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Connection

from tradewind.model.records import MAIN_SHARD, UNMAPPED, TaskKey
from tradewind.protocol.requests import RETURN_KEY, CountXComs, GetItem, GetXComs, Item, XComRow
from tradewind.store import bulk
from tradewind.store.rows import columns_of
from tradewind.store.statements import Statement, among
from tradewind.store.tables import item, run, xcom
from tradewind.store.upsert import overwriting
from tradewind.store.writers import Writer

_DATE = sa.func.coalesce(run.c.logical_date, run.c.run_after)
_SMALL_ITEM, _SOURCES_AT_ONCE = 4096, 4
# Of the whole. It is NULL for an item that is left over from an earlier result.
_LENGTH = (
    sa.select(xcom.c.length)
    .where(xcom.c.run == item.c.run, xcom.c.task_id == item.c.task_id)
    .where(xcom.c.key == RETURN_KEY, xcom.c.map_index == UNMAPPED)
    .where(xcom.c.length > item.c.position)
    .scalar_subquery()
)
_ITEM = Statement(
    sa.select(item.c.value, _LENGTH).where(
        *(item.c[name] == sa.bindparam(name) for name in GetItem.__struct_fields__)
    )
)
_SMALL_ITEMS = Statement(
    lambda dialect: (
        sa.select(item.c.position, item.c.task_id, item.c.value, _LENGTH)
        .where(item.c.run == sa.bindparam("run"), among(dialect, item.c.position, "positions"))
        .where(sa.func.length(item.c.value) <= _SMALL_ITEM)
        .limit(sa.bindparam("most", type_=sa.Integer))
    )
)
_PUT = Statement(
    lambda dialect: overwriting(dialect, xcom).values({c: sa.bindparam(c.name) for c in xcom.c})
)


class _Item(Struct, gc=False):
    run: int
    task_id: str
    position: int
    value: bytes


# To delete the old ones first would scan the run's items, and InnoDB would wait at each new one.
_ITEMS = Writer(item, _Item, overwrites=True)


def put(
    connection: Connection, task: TaskKey, values: Mapping[str, bytes], items: Sequence[bytes] = ()
) -> None:
    """`items` are those of the returned value."""
    owner = columns_of(task)
    lengths = {RETURN_KEY: len(items) or None}
    rows = [
        owner | {"key": key, "value": value, "length": lengths.get(key), "at": time.time()}
        for key, value in values.items()
    ]
    bulk.allow_for(connection, [*values.values(), *items])
    _PUT.send(connection, *rows)
    _ITEMS.write(connection, [_Item(*task[:2], *each) for each in enumerate(items)])


def find_item(connection: Connection, request: GetItem) -> Item | None:
    rows = _ITEM.rows(connection, **asdict(request))
    return next((Item(value, length) for value, length in rows if length), None)


def small_items(
    connection: Connection, run_id: int, positions: Collection[int]
) -> dict[int, dict[str, Item]]:
    """Some of a run's items at those positions, by the task that returned them."""
    found: dict[int, dict[str, Item]] = {position: {} for position in positions}
    most = _SOURCES_AT_ONCE * len(found)
    rows = _SMALL_ITEMS.rows(connection, run=run_id, positions=[*found], most=most)
    for position, task_id, value, length in rows:
        if length:
            found[position][task_id] = Item(value, length)
    return found


def get(connection: Connection, task: TaskKey, key: str) -> bytes | None:
    query = sa.select(xcom.c.value).filter_by(**columns_of(task), key=key)
    value: bytes | None = connection.scalar(query)
    return value


def delete(connection: Connection, task: TaskKey, key: str) -> None:
    connection.execute(xcom.delete().filter_by(**columns_of(task), key=key))


def find(connection: Connection, request: GetXComs) -> list[XComRow]:
    query = (
        (_up_to_run if request.include_prior_dates else _of_run)(request.dag_id, request.run_id)
        .add_columns(xcom.c.task_id, xcom.c.map_index, xcom.c.key, xcom.c.value)
        .order_by(xcom.c.task_id, xcom.c.map_index, xcom.c.key)
        .offset(request.offset or None)
        .limit(request.limit)
    )
    if request.task_ids is not None:
        query = query.where(xcom.c.task_id.in_(request.task_ids))
    if request.key is not None:
        query = query.where(xcom.c.key == request.key)
    if request.map_indexes is not None:
        query = query.where(xcom.c.map_index.in_(request.map_indexes))
    return [XComRow(*row) for row in connection.execute(query)]


def count(connection: Connection, request: CountXComs) -> int:
    query = (
        sa.select(sa.func.count())
        .select_from(xcom.join(run, run.c.id == xcom.c.run))
        .where(run.c.dag_id == request.dag_id, run.c.run_id == request.run_id)
        .where(xcom.c.task_id == request.task_id, xcom.c.key == request.key)
    )
    return connection.execute(query).scalar_one()


def _of_run(dag_id: str, run_id: str) -> sa.Select[Any]:
    """With no join, the index gives a mapped task's results in order, and nothing is sorted."""
    its_id = sa.select(run.c.id).filter_by(dag_id=dag_id, run_id=run_id).scalar_subquery()
    return sa.select(sa.literal(run_id)).where(xcom.c.run == its_id)


def _up_to_run(dag_id: str, run_id: str) -> sa.Select[Any]:
    this = run.alias()
    date = sa.select(sa.func.coalesce(this.c.logical_date, this.c.run_after)).where(
        this.c.dag_id == dag_id, this.c.run_id == run_id
    )
    is_earlier = (date.scalar_subquery() >= _DATE) & (run.c.shard == MAIN_SHARD)
    return (
        sa.select(run.c.run_id)
        .join(xcom, run.c.id == xcom.c.run)
        .where(run.c.dag_id == dag_id, (run.c.run_id == run_id) | is_earlier)
        .order_by(_DATE.desc(), run.c.id.desc())
    )
