"""The audit log, which Airflow calls the event log."""

import json
from datetime import datetime
from typing import Annotated

from fastapi import Depends

from tradewind.api.fields import Bound, Number, Whole
from tradewind.api.filters import Sieve, among, fields, one, search
from tradewind.api.replies import Reply
from tradewind.api.routing import Routes, Seen
from tradewind.api.v2.common import V2
from tradewind.model.access import Right
from tradewind.model.errors import NotFound
from tradewind.model.query import Query, Test
from tradewind.operations.browsing import resources

_NAMES = {
    "dag_id": "dag_id",
    "run_id": "run_id",
    "task_id": "task_id",
    "owner": "author",
    "event": "action",
}

routes = Routes(V2, "Installation")

_EVENTS = Sieve(
    *(one(name, field) for name, field in _NAMES.items()),
    *(search(name, field) for name, field in _NAMES.items()),
    one("map_index", kind=Whole),
    one("try_number", kind=Whole),
    among("included_events", "action"),
    among("excluded_events", "action", test=Test.NOT_IN),
    one("before", "at", Bound, Test.LT),
    one("after", "at", Bound, Test.GT),
    orders=fields(
        "id", "logical_date", event_log_id="id", when="at", dttm="at", extra="details", **_NAMES
    ),
)


class EventLog(Reply):
    event_log_id: int
    when: datetime
    event: str
    owner: str
    extra: str  # JSON
    dag_id: str | None
    dag_display_name: str | None
    run_id: str | None
    task_id: str | None
    map_index: None = None
    try_number: None = None
    logical_date: None = None


class EventLogs(Reply):
    event_logs: list[EventLog]
    total_entries: int


@routes.get("/eventLogs", Right.AUDIT)
def get_event_logs(view: Seen, query: Annotated[Query, Depends(_EVENTS)]) -> EventLogs:
    """The audit log: what people have ordered. It has no changes of state."""
    found = resources.audit_log(view, query)
    shown = [
        EventLog(
            event_log_id=entry.id,
            when=entry.at,
            event=entry.action,
            owner=entry.author,
            extra=json.dumps(
                {"details": entry.details, "via": entry.via, "refusal": entry.refusal}
            ),
            dag_id=entry.dag_id,
            dag_display_name=entry.dag_id and view.display_name(entry.dag_id),
            run_id=entry.run_id,
            task_id=entry.task_id,
        )
        for entry in found.items
    ]
    return EventLogs(shown, found.total)


@routes.get("/eventLogs/{event_log_id}", Right.AUDIT)
def get_event_log(view: Seen, event_log_id: Number) -> EventLog:
    if not (found := get_event_logs(view, Query().having(id=event_log_id)).event_logs):
        raise NotFound(f"The audit log has no entry {event_log_id}.")
    return found[0]
