"""The context: what a running task can know about itself and its run."""

from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from typing import Any

from tradewind.sdk.exceptions import AirflowException

# The names that rule set 2 has and rule set 3 lacks, with what takes their place.
REPLACED_KEYS = {
    "conf": "airflow.configuration.conf",
    "execution_date": "logical_date",
    "next_execution_date": "data_interval_end",
    "next_ds": "data_interval_end | ds",
    "next_ds_nodash": "data_interval_end | ds_nodash",
    "prev_execution_date": "prev_data_interval_start_success",
    "prev_execution_date_success": "prev_data_interval_start_success",
    "prev_ds": "macros.ds_add(ds, -1) on a daily schedule",
    "prev_ds_nodash": "macros.ds_add(ds, -1) on a daily schedule",
    "yesterday_ds": "macros.ds_add(ds, -1)",
    "yesterday_ds_nodash": "macros.ds_add(ds, -1)",
    "tomorrow_ds": "macros.ds_add(ds, 1)",
    "tomorrow_ds_nodash": "macros.ds_add(ds, 1)",
    "test_mode": "ti.test_mode",
    "triggering_dataset_events": "triggering_asset_events",
}
# The names that a run without a logical date lacks.
DATE_KEYS = frozenset({
    "logical_date", "data_interval_start", "data_interval_end", "ds", "ds_nodash", "ts",
    "ts_nodash", "ts_nodash_with_tz", "prev_data_interval_start_success",
    "prev_data_interval_end_success",
})  # fmt: skip
KNOWN_KEYS = DATE_KEYS | frozenset(REPLACED_KEYS) | {
    "conn", "dag", "dag_run", "exception", "expanded_ti_count", "inlet_events", "inlets", "macros",
    "map_index_template", "outlet_events", "outlets", "params", "partition_date", "partition_key",
    "prev_end_date_success", "prev_start_date_success", "reason", "run_id", "task", "task_instance",
    "task_instance_key_str", "task_reschedule_count", "task_state_store", "templates_dict", "ti",
    "triggering_asset_events", "try_number", "var", "asset_state_store",
}  # fmt: skip

_UNKNOWN = object()


class Lazy:
    """A value of the context that is worked out when it is first read."""

    __slots__ = ("_compute", "_value", "costs_a_request")

    def __init__(self, compute: Callable[[], Any], *, costs_a_request: bool = False) -> None:
        self._compute = compute
        self._value = _UNKNOWN
        self.costs_a_request = costs_a_request

    def get(self) -> Any:
        if self._value is _UNKNOWN:
            self._value = self._compute()
        return self._value


class Context(MutableMapping[str, Any]):
    """The variables of a task's templates, which its code also gets."""

    def __init__(self, values: Mapping[str, Any] | None = None, /, **more: Any) -> None:
        given = values.unevaluated() if isinstance(values, Context) else values or {}
        self._values = {**given, **more}

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Context":
        return values if isinstance(values, Context) else cls(values)

    def __getitem__(self, key: str) -> Any:
        try:
            value = self._values[key]
        except KeyError as error:
            if advice := advice_on(key):
                error.add_note(advice)
            raise
        return value.get() if isinstance(value, Lazy) else value

    def __setitem__(self, key: str, value: Any) -> None:
        self._values[key] = value

    def __delitem__(self, key: str) -> None:
        del self._values[key]

    def __contains__(self, key: object) -> bool:
        return key in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(dict(self))

    def __or__(self, other: Mapping[str, Any]) -> "Context":
        return Context(self, **other)

    def __ror__(self, other: Mapping[str, Any]) -> "Context":
        return Context(other, **self._values)

    def copy(self) -> "Context":
        return Context(self)

    __copy__ = copy

    def unevaluated(self) -> Mapping[str, Any]:
        """The values, some of which are `Lazy`."""
        return self._values


def advice_on(missing_key: str) -> str | None:
    """Why a context may lack a name that its author expected."""
    if replacement := REPLACED_KEYS.get(missing_key):
        return (
            f"Only a DAG on rule set 2 has {missing_key}. "
            f"Use {replacement}, or give the DAG airflow_rules=2."
        )
    if missing_key in DATE_KEYS:
        return "This run has no logical date. Trigger it with one, or use dag_run.run_after."
    return None


# Not a context variable: threads that a task starts must see it too.
_running: list[Context] = []


def get_current_context() -> Context:
    """The context of the task that is running, from anywhere in its code."""
    if not _running:
        raise AirflowException(
            "There is no context, because no task is running. "
            "Call get_current_context() inside a task, not at the top of the DAG file."
        )
    return _running[-1]


@contextmanager
def set_current_context(context: Context) -> Iterator[Context]:
    _running.append(context)
    try:
        yield context
    finally:
        _running.pop()
