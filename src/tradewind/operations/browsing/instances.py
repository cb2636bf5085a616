"""Task instances, their tries, and their notes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import groupby
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection

from tradewind.model.errors import NotFound
from tradewind.model.query import Page, Query, Test
from tradewind.model.records import UNMAPPED, AttemptRecord, TaskKey
from tradewind.model.report import Account
from tradewind.model.states import Outcome, TaskState
from tradewind.operations import audit
from tradewind.operations.browsing import runs
from tradewind.operations.browsing.view import View
from tradewind.store import attempts, bulletins, notes
from tradewind.store.bulk import in_parts
from tradewind.store.listings import INDEXED_DATES, INSTANCES, Instance

__all__ = [
    "Instance",
    "Place",
    "get",
    "of_keys",
    "of_try",
    "page",
    "set_notes",
    "tasks_in",
    "tries",
]

_ENDINGS = {Outcome.SUCCESS: TaskState.SUCCESS, Outcome.SKIPPED: TaskState.SKIPPED}


class Place(NamedTuple):
    """Where a task instance is."""

    dag_id: str
    run_id: str
    task_id: str
    map_index: int = UNMAPPED


def page(view: View, dag_id: str | None, run_id: str | None, query: Query) -> Page[Instance]:
    """With no order: by index within one run, and else in the order that costs least to find."""
    query = _with_groups_spelt_out(view, dag_id, query)
    if dag_id is None or run_id is None:
        query = view.narrowed(query, dag_id).having(run_id=run_id)
        bounded = tuple(each.field for each in query.criteria if each.field in INDEXED_DATES)
        query = replace(query, order=query.order or bounded[:1])
        return view.database.listing(lambda connection: _page(connection, query))
    query = query.having(run=runs.find(view, dag_id, run_id).id)
    with view.database.read() as connection:
        return _page(connection, replace(query, order=query.order or ("map_index",)))


def get(view: View, place: Place) -> Instance:
    of_task = Query(limit=1).having(task_id=place.task_id)
    if found := page(view, *place[:2], of_task.having(map_index=place.map_index)).items:
        return found[0]
    name = f"task {place.task_id!r}"
    if not (others := page(view, *place[:2], of_task)).items:
        raise NotFound(f"Run {place.run_id!r} has no {name}.")
    if others.items[0].map_index == UNMAPPED:
        raise NotFound(f"The {name} has no mapped instances. Leave out map_index.")
    raise NotFound(f"The {name} is mapped. Give a map_index from 0 to {others.total - 1}.")


def of_keys(view: View, keys: Iterable[TaskKey]) -> list[Instance]:
    found: list[Instance] = []
    with view.database.read() as connection:
        for some in in_parts(sorted(set(keys))):
            query, wanted = view.confined(Query()), set(some)
            for n, field in enumerate(("run", "task_id", "map_index")):
                query = query.where(field, Test.IN, {key[n] for key in some})
            batch = [each for each in INSTANCES.page(connection, query).items if each.key in wanted]
            _complete(connection, batch)
            found += batch
    return found


def tries(view: View, place: Place) -> list[Instance]:
    """Oldest first. The last is the instance as it is now, unless that has been cleared since."""
    now = get(view, place)
    with view.database.read() as connection:
        made = attempts.of_tasks(connection, [now.key])
    begun = (pair for pair in made if pair[0].outcome is not Outcome.NOT_STARTED)
    by_try = {n: list(its) for n, its in groupby(begun, key=lambda pair: pair[0].try_number)}
    is_past = now.state in (None, TaskState.UP_FOR_RETRY) and now.try_number in by_try
    earlier = [_as_in(now, its) for n, its in by_try.items() if n < now.try_number or is_past]
    return earlier if is_past else [*earlier, now]


def of_try(view: View, place: Place, number: int) -> Instance:
    for each in tries(view, place):
        if each.try_number == number:
            return each
    raise NotFound(f"Task {place.task_id!r} has no try {number}. List its tries.")


def set_notes(view: View, keys: Sequence[TaskKey], text: str) -> None:
    def store(connection: Connection) -> None:
        notes.put(connection, keys, text)
        for run, its in groupby(sorted(keys), key=lambda key: key[0]):
            task_ids = {key[1] for key in its}
            for names in bulletins.names_of(connection, [run]).values():
                audit.note(
                    connection, "set_note", text, *names, *task_ids if len(task_ids) == 1 else ()
                )

    view.database.transact(store)


def _page(connection: Connection, query: Query) -> Page[Instance]:
    found = INSTANCES.page(connection, query)
    _complete(connection, found.items)
    return found


def _complete(connection: Connection, instances: Sequence[Instance]) -> None:
    by_key = {each.key: each for each in instances}
    written = notes.of(connection, by_key)
    for key, instance in by_key.items():
        instance.note = written.get(key)
    for record, account in attempts.of_tasks(connection, by_key):
        its = by_key.get((record.run, record.task_id, record.map_index))
        if its and its.try_number == record.try_number and its.state:
            its.queued_at = its.queued_at or record.queued_at
            its.account = _continued(its.account, account)


def _continued(earlier: Account | None, later: Account | None) -> Account | None:
    """After a deferral, a task may no longer know what it made a link from."""
    if earlier and later:
        return msgspec.structs.replace(later, links=earlier.links | later.links)
    return later or earlier


def _as_in(now: Instance, made: list[tuple[AttemptRecord, Account | None]]) -> Instance:
    (first, _), (last, _) = made[0], made[-1]
    return msgspec.structs.replace(
        now,
        try_number=first.try_number,
        tries_before_clear=first.max_tries - (now.retries or 0),
        state=_ENDINGS.get(last.outcome or Outcome.FAILED, TaskState.FAILED),
        ready_at=None,
        error=last.error,
        marked_by=None,
        queued_at=first.queued_at,
        start_date=first.started_at,
        end_date=last.ended_at,
        account=reduce(_continued, (account for _, account in made)),
    )


def _with_groups_spelt_out(view: View, dag_id: str | None, query: Query) -> Query:
    plain = replace(query, criteria=tuple(c for c in query.criteria if c.field != "group"))
    for group in (each.value for each in query.criteria if each.field == "group"):
        plain = plain.where("task_id", Test.IN, tasks_in(view, dag_id, group))
    return plain


def tasks_in(view: View, dag_id: str | None, group_id: str) -> list[str]:
    if dag_id is None:
        raise NotFound("A task group is found only within one DAG. Name the DAG.")
    if not (found := [t.task_id for t in view.dag(dag_id).spec.tasks if group_id in t.groups]):
        raise NotFound(f"DAG {dag_id!r} has no task group {group_id!r}.")
    return found
