"""The base class of hooks."""

from collections.abc import Mapping
from typing import Any

from tradewind.sdk.connections import Connection
from tradewind.sdk.logs import LoggingMixin


class BaseHook(LoggingMixin):
    """A client of an outside system, made from a Connection."""

    def __init__(self, logger_name: str | None = None, *, source: object = None) -> None:
        """`source` is what Airflow 1.10 demanded, and never used."""
        super().__init__()
        self._logger_name = logger_name

    @classmethod
    def get_connection(cls, conn_id: str) -> Connection:
        return Connection.get(conn_id)

    @classmethod
    async def aget_connection(cls, conn_id: str) -> Connection:
        return cls.get_connection(conn_id)

    @classmethod
    def get_connections(cls, conn_id: str) -> list[Connection]:
        return [cls.get_connection(conn_id)]

    @classmethod
    def get_hook(cls, conn_id: str, hook_params: Mapping[str, Any] | None = None) -> Any:
        return cls.get_connection(conn_id).get_hook(hook_params=hook_params)

    @classmethod
    async def aget_hook(cls, conn_id: str, hook_params: Mapping[str, Any] | None = None) -> Any:
        return cls.get_hook(conn_id, hook_params)

    # A subclass describes the form for its kind of Connection by adding to these two.

    @classmethod
    def get_connection_form_widgets(cls) -> dict[str, Any]:
        return {}

    @classmethod
    def get_ui_field_behaviour(cls) -> dict[str, Any]:
        return {}

    def get_conn(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define get_conn(self).")
