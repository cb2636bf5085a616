"""XComs."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import Depends
from msgspec.structs import asdict

from tradewind.api.fields import Body, Text, Whole
from tradewind.api.filters import Sieve, fields, one, search, span
from tradewind.api.replies import Reply, of_user
from tradewind.api.routing import Routes, Seen, one_or_all
from tradewind.api.v2.common import TASK, V2, At
from tradewind.config import settings
from tradewind.model.access import Right
from tradewind.model.errors import TradewindError
from tradewind.model.query import Query
from tradewind.model.records import UNMAPPED
from tradewind.operations.browsing import xcoms
from tradewind.operations.browsing.instances import Place
from tradewind.operations.browsing.view import View

_ALL = TASK + "/xcomEntries"
_ONE = _ALL + "/{xcom_key:path}"

routes = Routes(V2, "XComs")

_XCOMS = Sieve(
    one("xcom_key", "key"),
    search("xcom_key", "key"),
    one("map_index", kind=Whole),
    one("map_index_filter", "map_index", Whole),
    search("dag_display_name", "dag_display_name"),
    *map(search, ("run_id", "task_id")),
    *map(span, ("logical_date", "run_after")),
    orders=fields("key", "dag_id", "run_id", "task_id", "map_index", "run_after", timestamp="at"),
)


class XComPatchBody(Body):
    value: Any
    map_index: Whole = UNMAPPED


class XComBody(XComPatchBody):
    key: Text


class XComEntry(Reply):
    key: str
    timestamp: datetime
    logical_date: datetime | None
    run_after: datetime
    dag_id: str
    run_id: str
    task_id: str
    map_index: int
    dag_display_name: str
    task_display_name: str


class XCom(XComEntry):
    value: Any


class XComs(Reply):
    xcom_entries: list[XComEntry]
    total_entries: int


@routes.get(_ALL, Right.READ)
def get_xcom_entries(
    view: Seen, dag_id: str, dag_run_id: str, task_id: str, query: Annotated[Query, Depends(_XCOMS)]
) -> XComs:
    """`~` stands for every DAG, run or task."""
    query = query.having(task_id=one_or_all(task_id))
    found = xcoms.page(view, one_or_all(dag_id), one_or_all(dag_run_id), query)
    return XComs(
        xcom_entries=[_entry_of(view, each) for each in found.items], total_entries=found.total
    )


@routes.get(_ONE, Right.READ)
def get_xcom_entry(
    view: Seen, place: At, xcom_key: str, deserialize: bool = False, stringify: bool = False
) -> XCom:
    """As plain JSON: no class that the value names is imported."""
    if deserialize and xcoms.has_backend():
        raise TradewindError(
            f"The server does not run {settings.XCOM_BACKEND}. Leave out `deserialize`, to get "
            "what that has stored."
        )
    entry, value = xcoms.get(view, place, xcom_key)
    value = of_user(value)
    value = str(value) if stringify and value is not None else value
    return XCom(**asdict(_entry_of(view, entry)), value=value)


@routes.post(_ALL, Right.EDIT, status=HTTPStatus.CREATED)
def create_xcom_entry(
    view: Seen, dag_id: str, dag_run_id: str, task_id: str, body: XComBody
) -> XCom:
    place = Place(dag_id, dag_run_id, task_id, body.map_index)
    xcoms.put(view, place, body.key, body.value, is_new=True)
    return get_xcom_entry(view, place, body.key)


@routes.patch(_ONE, Right.EDIT)
def update_xcom_entry(
    view: Seen, dag_id: str, dag_run_id: str, task_id: str, xcom_key: str, body: XComPatchBody
) -> XCom:
    place = Place(dag_id, dag_run_id, task_id, body.map_index)
    xcoms.put(view, place, xcom_key, body.value, is_new=False)
    return get_xcom_entry(view, place, xcom_key)


@routes.delete(_ONE, Right.EDIT)
def delete_xcom_entry(view: Seen, place: At, xcom_key: str) -> None:
    xcoms.delete(view, place, xcom_key)


def _entry_of(view: View, found: xcoms.XCom) -> XComEntry:
    entry = view.entry(found.dag_id)
    task = entry.tasks.get(found.task_id) if entry else None
    return XComEntry(
        key=found.key,
        timestamp=datetime.fromtimestamp(found.at, UTC),
        logical_date=found.logical_date,
        run_after=found.run_after,
        dag_id=found.dag_id,
        run_id=found.run_id,
        task_id=found.task_id,
        map_index=found.map_index,
        dag_display_name=view.display_name(found.dag_id),
        task_display_name=(task.display_name if task else None) or found.task_id,
    )
