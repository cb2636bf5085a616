"""`XCom` and `BaseXCom`: reaching any task's XComs by name, and the base class of backends."""

import inspect
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import Any

from tradewind.model.records import UNMAPPED
from tradewind.protocol.requests import FindRuns, GetXComs, SetXCom, XComRow
from tradewind.protocol.runtime import ask
from tradewind.sdk import plugins, values, xcom_backends, xcoms
from tradewind.sdk.arguments import as_list
from tradewind.sdk.execution.task_instance import TaskInstance, TaskInstanceKey
from tradewind.sdk.execution.unstored import run_named
from tradewind.sdk.execution.xcom_access import rows_for
from tradewind.sdk.queryable import Queryable, stands_for
from tradewind.sdk.xcom_backends import StoredXCom


class FoundXCom:
    """A row of `get_many`. Its value is fetched from the backend only if it is read."""

    def __init__(self, dag_id: str, row: XComRow) -> None:
        self.dag_id, self.run_id, self.task_id = dag_id, row.run_id, row.task_id
        self.map_index, self.key = row.map_index, row.key
        self._row = row

    def __repr__(self) -> str:
        return f"<XCom {self.key!r} of {self.dag_id}.{self.task_id} in {self.run_id}>"

    @cached_property
    def value(self) -> Any:
        return xcoms.unpack(self.dag_id, self._row)

    @property
    def logical_date(self) -> datetime | None:
        return run_named(self.dag_id, self.run_id).logical_date

    execution_date = logical_date


class FoundXComs(list[FoundXCom]):
    """A list, with the ways in which code reads the query that Airflow gives."""

    def all(self) -> list[FoundXCom]:
        return list(self)

    def first(self) -> FoundXCom | None:
        return self[0] if self else None

    def count(self) -> int:  # type: ignore[override]
        return len(self)


@stands_for(
    "xcom",
    """dag_id dag_run dag_run_id execution_date key logical_date map_index run_id task_id timestamp
    value""",
)
class BaseXCom(metaclass=Queryable):
    """A backend overrides `serialize_value` and `deserialize_value`.

    Airflow 2's callers pass a `session`. Each call here is a transaction of its own.
    """

    XCOM_RETURN_KEY = xcoms.RETURN_KEY

    @staticmethod
    def serialize_value(value: Any, **whose: object) -> Any:
        """What to store. `whose` has key, task_id, dag_id, run_id and map_index."""
        return value

    @staticmethod
    def deserialize_value(result: Any) -> Any:
        return result.value

    @staticmethod
    def purge(xcom: StoredXCom, *session: object) -> None:
        """Remove what `serialize_value` saved elsewhere."""

    @classmethod
    def set(
        cls,
        key: str,
        value: Any,
        task_id: str,
        dag_id: str,
        execution_date: datetime | None = None,
        session: object = None,
        *,
        run_id: str | None = None,
        map_index: int = UNMAPPED,
    ) -> None:
        plugins.ensure_loaded()
        run = run_named(dag_id, _run_id(dag_id, run_id, execution_date))
        TaskInstance.of_run(run, task_id, map_index).xcom_push(key, value)

    @classmethod
    def get_one(
        cls,
        execution_date: datetime | None = None,
        key: str | None = None,
        task_id: str | None = None,
        dag_id: str | None = None,
        include_prior_dates: bool = False,
        session: object = None,
        *,
        run_id: str | None = None,
        map_index: int | None = None,
    ) -> Any:
        """The newest match, or None."""
        found = _find(
            dag_id, run_id, execution_date, task_id, key, map_index, include_prior_dates, limit=1
        )
        return found[0].value if found else None

    @classmethod
    def get_value(
        cls, *, ti_key: TaskInstanceKey, key: str | None = None, session: object = None
    ) -> Any:
        whose = ti_key.dag_id, ti_key.run_id, None, ti_key.task_id
        found = _find(*whose, key, ti_key.map_index, limit=1)
        return found[0].value if found else None

    @classmethod
    def get_all(
        cls, *, key: str, dag_id: str, task_id: str, run_id: str, include_prior_dates: bool = False
    ) -> list[Any] | None:
        """The value of each instance of a task, or None if there is none."""
        found = _find(dag_id, run_id, None, task_id, key, None, include_prior_dates)
        return [each.value for each in found] or None

    @classmethod
    def get_many(
        cls,
        execution_date: datetime | None = None,
        key: str | None = None,
        task_ids: str | Iterable[str] | None = None,
        dag_ids: str | Iterable[str] | None = None,
        map_indexes: int | Iterable[int] | None = None,
        include_prior_dates: bool = False,
        limit: int | None = None,
        session: object = None,
        *,
        run_id: str | None = None,
    ) -> FoundXComs:
        """The matches of each DAG, by newest run."""
        wanted = run_id, execution_date, task_ids, key, map_indexes, include_prior_dates, limit
        found = [each for dag_id in as_list(dag_ids) or [None] for each in _find(dag_id, *wanted)]
        return FoundXComs(found[:limit])

    @classmethod
    def delete(
        cls,
        key: str | FoundXCom | Iterable[FoundXCom] = (),
        task_id: Any = None,
        dag_id: str | None = None,
        run_id: str | None = None,
        map_index: int | None = None,
        *,
        xcoms: FoundXCom | Iterable[FoundXCom] = (),
        session: object = None,
    ) -> None:
        """Takes one XCom's names as on Airflow 3, or rows of `get_many` as on Airflow 2."""
        if isinstance(key, str):
            index = UNMAPPED if map_index is None else map_index
            _delete(_find(dag_id, run_id, None, _task(task_id), key, index))
        else:
            _delete([xcoms] if isinstance(xcoms, FoundXCom) else xcoms)
            _delete([key] if isinstance(key, FoundXCom) else key)

    @classmethod
    def clear(
        cls,
        execution_date: datetime | None = None,
        dag_id: str | None = None,
        task_id: str | None = None,
        session: object = None,
        *,
        run_id: str | None = None,
        map_index: int | None = None,
    ) -> None:
        """Delete all of a task's XComs in a run."""
        _delete(_find(dag_id, run_id, execution_date, _task(task_id), None, map_index))


XCom = BaseXCom  # whose methods go through whichever backend is set


class LegacyBaseXCom(BaseXCom):
    """`airflow.models.xcom.BaseXCom`, whose subclasses expect values to be stored as bytes."""

    @staticmethod
    def serialize_value(value: Any, **whose: object) -> Any:
        return values.encode(value)

    @staticmethod
    def deserialize_value(result: Any) -> Any:
        is_encoded = isinstance(result.value, bytes) and not isinstance(result, FoundXCom)
        return values.decode(result.value) if is_encoded else result.value


def resolve_xcom_backend() -> Any:
    plugins.ensure_loaded()
    return xcom_backends.current() or BaseXCom


def _find(
    dag_id: str | None,
    run_id: str | None,
    date: datetime | None,
    task_ids: str | Iterable[str] | None,
    key: str | None,
    map_indexes: int | Iterable[int] | None,
    include_prior_dates: bool = False,
    limit: int | None = None,
) -> list[FoundXCom]:
    if not dag_id:
        raise TypeError("XComs are looked up within a DAG. Give its id.")
    plugins.ensure_loaded()
    run_id = _run_id(dag_id, run_id, date, or_earlier=include_prior_dates)
    request = GetXComs(
        dag_id=dag_id,
        run_id=run_id,
        task_ids=_tuple(task_ids),
        key=key,
        map_indexes=_tuple(map_indexes),
        include_prior_dates=include_prior_dates,
        limit=limit,
    )
    return [FoundXCom(dag_id, row) for row in (rows_for if limit == 1 else ask)(request)]


def _run_id(
    dag_id: str, run_id: str | None, date: datetime | None, *, or_earlier: bool = False
) -> str:
    if (run_id is None) == (date is None):
        raise TypeError("Say which run the XCom is of: give either run_id or execution_date.")
    if run_id is not None:
        return run_id
    run = run_named(dag_id, logical_date=date)
    if or_earlier and not run.id:
        earlier = ask(FindRuns(dag_id=dag_id, before=run._record.logical_date, limit=1))
        return earlier[0].run_id if earlier else run.run_id
    return run.run_id


def _delete(found: Iterable[FoundXCom]) -> None:
    for each in found:
        stored = StoredXCom.of_row(each.dag_id, each._row)
        resolve_xcom_backend().purge(stored, *_session_for(resolve_xcom_backend()))
        names = {name: fact for name, fact in vars(stored).items() if name != "value"}
        ask(SetXCom(**names, value=None))


def _session_for(backend: type[BaseXCom]) -> list[None]:
    return [None] if "session" in inspect.getfullargspec(backend.purge).args else []


def _task(task_id: str | None) -> str:
    if not task_id:
        raise TypeError("Say whose XComs are to be deleted: give task_id.")
    return task_id


def _tuple(value: Any) -> tuple[Any, ...] | None:
    if value is None:
        return None
    return (value,) if isinstance(value, str | int) else tuple(value)
