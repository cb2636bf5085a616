"""XComs, as plain data."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection

from tradewind.config import settings
from tradewind.model.access import Right
from tradewind.model.errors import Clash, NotFound, TradewindError
from tradewind.model.query import Page, Query, Test
from tradewind.model.records import RunRecord, TaskKey
from tradewind.model.text import storable
from tradewind.operations import audit, inputs
from tradewind.operations.browsing import instances, runs
from tradewind.operations.browsing.instances import Place
from tradewind.operations.browsing.view import View
from tradewind.sdk import values
from tradewind.store import xcoms
from tradewind.store.listings import XCOMS, XCom

__all__ = ["XCom", "delete", "get", "has_backend", "page", "put", "results"]


def page(view: View, dag_id: str | None, run_id: str | None, query: Query) -> Page[XCom]:
    query = view.by_display_name(query)
    if dag_id is None or run_id is None:
        query = view.narrowed(query, dag_id).having(run_id=run_id)
        return view.database.listing(lambda connection: XCOMS.page(connection, query))
    query = query.having(run=runs.find(view, dag_id, run_id).id)
    with view.database.read() as connection:
        return XCOMS.page(connection, query)


def has_backend() -> bool:
    backend = settings.XCOM_BACKEND.get()
    return bool(backend) and not backend.endswith(".BaseXCom")


def get(view: View, place: Place, key: str, room: int | None = None) -> tuple[XCom, Any]:
    """With an XCom backend, the value is what that has stored, such as an address."""
    task = _key_of(view, place, Right.READ)
    which = Query().having(run=task[0], task_id=task[1], map_index=task[2], key=key)
    with view.database.read() as connection:
        found, stored = XCOMS.page(connection, which), xcoms.get(connection, task, storable(key))
    if not found.items or stored is None:
        raise _no_such_xcom(place, key)
    if room is not None and len(stored) > room:
        raise TradewindError(f"It has {len(stored):,} bytes, too many to show. The API gives it.")
    try:
        return found.items[0], values.decode_plainly(stored)
    except RecursionError:
        raise TradewindError(f"The XCom {key!r} is nested too deeply to be shown.") from None


def results(view: View, run: RunRecord, task_ids: Collection[str]) -> dict[str, Any]:
    """What those tasks have returned. That of a mapped one is a list."""
    wanted = Query().having(key="return_value").where("task_id", Test.IN, task_ids)
    found: dict[str, Any] = {}
    for each in page(view, run.dag_id, run.run_id, wanted).items:
        _, value = get(view, Place(run.dag_id, run.run_id, each.task_id, each.map_index), each.key)
        if each.map_index < 0:
            found[each.task_id] = value
        else:
            found.setdefault(each.task_id, []).append(value)
    return found


def put(view: View, place: Place, key: str, value: object, *, is_new: bool) -> None:
    view.demand(Right.EDIT, place.dag_id)
    task, encoded = instances.get(view, place).key, values.encode(value)
    inputs.name(key, "an XCom's key")
    if len(encoded) > settings.MAX_XCOM_BYTES.get():
        raise TradewindError(f"The value is larger than {settings.MAX_XCOM_BYTES} allows.")

    def store(connection: Connection) -> None:
        exists = xcoms.get(connection, task, key) is not None
        if exists and is_new:
            raise Clash(f"Task {place.task_id!r} has an XCom {key!r}. Change it with PATCH.")
        if not exists and not is_new:
            raise _no_such_xcom(place, key)
        xcoms.put(connection, task, {key: encoded})
        audit.note(connection, "set_xcom", key, *place[:3])

    view.database.transact(store)


def delete(view: View, place: Place, key: str) -> None:
    task = _key_of(view, place, Right.EDIT)

    def remove(connection: Connection) -> None:
        if xcoms.get(connection, task, storable(key)) is None:
            raise _no_such_xcom(place, key)
        xcoms.delete(connection, task, storable(key))
        audit.note(connection, "delete_xcom", key, *place[:3])

    view.database.transact(remove)


def _key_of(view: View, place: Place, right: Right) -> TaskKey:
    return runs.find(view, *place[:2], right).id, storable(place.task_id), place.map_index


def _no_such_xcom(place: Place, key: str) -> NotFound:
    index = f" at map_index {place.map_index}" if place.map_index >= 0 else ""
    return NotFound(f"Task {place.task_id!r} has no XCom {key!r}{index} in that run.")
