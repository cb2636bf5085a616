"""Passing XComs through the class that `[core] xcom_backend` names."""

import inspect
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Self

from tradewind.config import settings
from tradewind.protocol.requests import XComRow
from tradewind.sdk import tracebacks, values
from tradewind.sdk.exceptions import AirflowConfigException

_OURS = "tradewind.sdk.xcom_model"
_NOT_CALLED = ("set", "get_one", "get_many", "get_all", "get_value", "delete", "clear")

_backend: Any = None
_fault: str | None = None


@dataclass
class StoredXCom:
    """What `deserialize_value` and `purge` get. `value` is what `serialize_value` gave."""

    dag_id: str
    run_id: str
    task_id: str
    map_index: int
    key: str
    value: Any

    @classmethod
    def of_row(cls, dag_id: str, row: XComRow) -> Self:
        value = values.decode(row.value)
        return cls(dag_id, row.run_id, row.task_id, row.map_index, row.key, value)


def load() -> list[str]:
    """Returns warnings. If the class cannot be loaded, only the tasks that use XComs fail."""
    global _backend, _fault
    _backend = _fault = None
    if not (path := settings.XCOM_BACKEND.get()):
        return []
    try:
        found = resolve_name(":".join(path.rsplit(".", 1)))
        if not any(base.__module__ == _OURS for base in getattr(found, "__mro__", ())):
            raise TypeError("It is not a subclass of BaseXCom")
    except (Exception, SystemExit) as error:
        _fault = (
            f"No XCom can be pushed or pulled, as {settings.XCOM_BACKEND}, {path}, cannot be "
            f"loaded. {tracebacks.summary(error)}. Correct the class or the setting."
        )
        return [_fault]
    own = {name for base in found.__mro__[:-1] if base.__module__ != _OURS for name in vars(base)}
    _backend = found if own else None
    warnings = []
    if "purge" in own:
        warnings.append(
            f"{path}.purge is called only by XCom.delete and XCom.clear, not when a task is "
            "retried or cleared. Have its storage expire old objects."
        )
    if idle := [name for name in _NOT_CALLED if name in own]:
        warnings.append(
            f"Pushing and pulling do not call {', '.join(idle)} of {path}. Move that work into "
            "serialize_value and deserialize_value."
        )
    return warnings


def is_broken() -> bool:
    return _fault is not None


def current() -> Any:
    """The backend's class, or None."""
    if _fault:
        raise AirflowConfigException(_fault)
    return _backend


def to_store(value: Any, **whose: object) -> Any:
    if not (backend := current()):
        return value
    # Before Airflow 2.3 it took the value alone.
    parameters = inspect.signature(backend.serialize_value).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        whose = {name: fact for name, fact in whose.items() if name in parameters}
    return backend.serialize_value(value, **whose)


def from_store(stored: StoredXCom) -> Any:
    backend = current()
    return backend.deserialize_value(stored) if backend else stored.value
