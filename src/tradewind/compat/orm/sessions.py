"""The session behind `settings.Session()`, once that is used."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import orm

from tradewind.compat.orm import engines, results, rows


class Session(orm.Session):
    def __init__(self, **options: Any) -> None:
        as_airflow: dict[str, Any] = {"autoflush": False, "expire_on_commit": False}
        super().__init__(**{"bind": engines.current(), **as_airflow, **options})

    def execute(self, statement: Any, *args: Any, **kwargs: Any) -> Any:
        return results.of(statement, super().execute(_executable(statement), *args, **kwargs))

    def scalar(self, statement: Any, *args: Any, **kwargs: Any) -> Any:
        return super().scalar(_executable(statement), *args, **kwargs)

    def scalars(self, statement: Any, *args: Any, **kwargs: Any) -> Any:
        return super().scalars(_executable(statement), *args, **kwargs)

    def add(self, instance: object, *args: Any, **kwargs: Any) -> None:
        super().add(_own(instance), *args, **kwargs)

    def add_all(self, instances: Any) -> None:
        super().add_all(map(_own, instances))

    def merge(self, instance: Any, **options: Any) -> Any:
        return super().merge(_own(instance), **options)

    def delete(self, instance: object) -> None:
        super().delete(_own(instance))

    def refresh(self, instance: Any, *args: Any, **kwargs: Any) -> None:
        if hasattr(instance, "refresh_from_db"):  # it may be the context's, and in no session
            instance.refresh_from_db()
        else:
            super().refresh(instance, *args, **kwargs)

    def has_half_done_work(self) -> bool:
        if not self.in_transaction():
            return False
        self.flush()
        line = getattr(self.connection().connection.dbapi_connection, "line", None)
        return not line or line.has_half_done_work()  # it may be bound to another database


def _executable(statement: Any) -> Any:
    return sa.text(statement) if isinstance(statement, str) else statement


def _own(instance: object) -> object:
    """Refuses all but the instances of DAG code's own models."""
    rows.refuse_change(instance)
    return instance
