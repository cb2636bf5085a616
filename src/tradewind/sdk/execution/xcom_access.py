"""`ti.xcom_push` and `ti.xcom_pull`."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from tradewind.model.records import UNMAPPED
from tradewind.model.schedule import Rules
from tradewind.protocol.requests import GetXComs, SetXCom, XComRow
from tradewind.protocol.runtime import ask
from tradewind.sdk import xcoms
from tradewind.sdk.context import get_current_context
from tradewind.sdk.exceptions import AirflowException
from tradewind.sdk.execution import links
from tradewind.sdk.timezone import convert_to_utc
from tradewind.sdk.xcoms import RETURN_KEY

if TYPE_CHECKING:
    from tradewind.sdk.execution.dag_run import DagRun


class XComAccess:
    """A base of `TaskInstance`, which sets these attributes."""

    dag_run: "DagRun"
    dag_id: str
    run_id: str
    task_id: str
    map_index: int
    returned: dict[str, bytes]  # XComs that are stored together with the result

    def xcom_push(
        self, key: str, value: Any, execution_date: datetime | None = None, session: object = None
    ) -> None:
        if execution_date and convert_to_utc(execution_date) != self.dag_run.logical_date:
            raise AirflowException(
                f"An XCom belongs to its run, so {key!r} cannot be pushed for {execution_date}. "
                "Remove execution_date, and pull with include_prior_dates=True."
            )
        data = xcoms.pack(key, value, self)
        ask(
            SetXCom(
                dag_id=self.dag_id,
                run_id=self.run_id,
                task_id=self.task_id,
                map_index=self.map_index,
                key=key,
                value=data,
            )
        )
        links.refresh()

    def xcom_pull(
        self,
        task_ids: str | Iterable[str] | None = None,
        dag_id: str | None = None,
        key: str | None = RETURN_KEY,
        include_prior_dates: bool = False,
        session: object = None,
        *,
        map_indexes: int | Iterable[int] | None = None,
        default: Any = None,
        run_id: str | None = None,
    ) -> Any:
        """One value for one task, and a list for several or for a mapped one.

        Without `task_ids`, rule set 2 looks at every task and rule set 3 at this one. In a list,
        rule set 2 leaves out what was never pushed and rule set 3 gives `default`.
        """
        if task_ids is None and self._rules == 3:
            task_ids = self.task_id
        names = (task_ids,) if isinstance(task_ids, str) else _tuple(task_ids)
        indexes = (map_indexes,) if isinstance(map_indexes, int) else _tuple(map_indexes)
        request = GetXComs(
            dag_id=dag_id or self.dag_id,
            run_id=run_id or self.run_id,
            task_ids=names,
            key=key,
            map_indexes=indexes,
            include_prior_dates=include_prior_dates,
        )
        rows = self._unstored_rows(request) or rows_for(request)
        values_of = partial(_values_of, request.dag_id, rows)
        if isinstance(task_ids, str | None) and isinstance(map_indexes, int | None):
            found = values_of(rows[0].task_id, indexes, []) if rows else [default]
            mapped = bool(rows) and indexes is None and rows[0].map_index != UNMAPPED
            return found if mapped else found[0]
        gap = [default] if self._rules == 3 else []
        names = tuple(dict.fromkeys(row.task_id for row in rows)) if names is None else names
        return [value for name in names for value in values_of(name, indexes, gap)]

    @property
    def _rules(self) -> Rules:
        return self.dag_run.dag.airflow_rules if self.dag_run.dag else 3

    def _unstored_rows(self, request: GetXComs) -> list[XComRow]:
        """`post_execute`, links and callbacks read the returned value before the store has it."""
        own = (self.dag_id, self.run_id, (self.task_id,))
        if (
            request.key in self.returned
            and (request.dag_id, request.run_id, request.task_ids) == own
            and request.map_indexes in (None, (self.map_index,))
        ):
            value = self.returned[request.key]
            return [XComRow(self.run_id, self.task_id, self.map_index, request.key, value)]
        return []


def rows_for(request: GetXComs) -> list[XComRow]:
    """From the store, unless it asks for what the running task has just returned."""
    with suppress(AirflowException, KeyError):
        running = get_current_context()["ti"]
        if isinstance(running, XComAccess) and (rows := running._unstored_rows(request)):
            return rows
    return ask(request)


def _tuple(items: Iterable[Any] | None) -> tuple[Any, ...] | None:
    return None if items is None else tuple(items)


def _values_of(
    dag_id: str, rows: list[XComRow], task_id: str, indexes: tuple[int, ...] | None, gap: list[Any]
) -> list[Any]:
    """One task's values, from the newest run that has any, in the order that was asked for."""
    own = [row for row in rows if row.task_id == task_id]
    by_index = {row.map_index: row for row in reversed(own) if row.run_id == own[0].run_id}
    found = []
    for index in (sorted(by_index) or [UNMAPPED]) if indexes is None else indexes:
        found += [xcoms.unpack(dag_id, by_index[index])] if index in by_index else gap
    return found
