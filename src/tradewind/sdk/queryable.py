"""Classes that also stand for a table of Airflow's, as in `query(DagRun).filter(DagRun.state…)`.

They are plain classes until a query names them, so importing one does not import SQLAlchemy.
"""

from abc import ABCMeta
from collections.abc import Callable
from pkgutil import resolve_name
from types import ModuleType
from typing import Any, TypeVar

Model = TypeVar("Model", bound="Queryable")


class Queryable(ABCMeta):
    """A column, read from the class itself, is SQLAlchemy's. Instances are not affected."""

    _table: str | None = None
    _columns: frozenset[str] = frozenset()

    def __getattribute__(cls, name: str) -> Any:
        if name in super().__getattribute__("_columns") and not _is_overridden(cls, name):
            return getattr(_mapped(cls), name)
        try:
            found = super().__getattribute__(name)
        except AttributeError as error:
            if name in ("__table__", "__tablename__") and cls._table:
                return _mapped_table(cls._table) if name == "__table__" else cls._table
            raise absent(cls, name, error) from None
        if type(found) is property and super().__getattribute__("_table"):
            return _NoColumn(found.fget, found.fset, found.fdel)
        return found


class _NoColumn(property):
    """A plain property compares as False, so a filter by it would quietly match nothing."""

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str | int | float):
            name = getattr(self.fget, "__qualname__", "This")
            raise AttributeError(
                f"{name} is no column, so a query cannot use it. Filter in Python."
            )
        return self is other

    __hash__ = property.__hash__


def absent(model: Queryable, name: str, error: AttributeError) -> AttributeError:
    """Most likely it is one of Airflow's columns."""
    if name.startswith("_") or not model._columns:
        return error
    known = ", ".join(sorted(each for each in model._columns if not each.startswith("_")))
    return AttributeError(f"Tradewind's {model._table} has no {name}. Its columns are {known}.")


def stands_for(table: str | None, columns: str = "") -> Callable[[Model], Model]:
    def declare(model: Model) -> Model:
        model._table, model._columns = table, frozenset(columns.split())
        return model

    return declare


def introduce(inspection: ModuleType) -> None:
    """To `sqlalchemy.inspection`, which `select`, `query`, `join` and `aliased` all ask."""

    def mapper_of(model: Queryable) -> Any:
        mapped = _mapped(model) if model._table else None
        return mapped and inspection.inspect(mapped)

    inspection._inspects(Queryable)(mapper_of)


def _mapped_table(name: str) -> Any:
    return resolve_name("tradewind.store.metadata.tables:metadata").tables[name]


def _is_overridden(model: Queryable, name: str) -> bool:
    """A user's subclass, such as an XCom backend, may have a constant of that name."""
    first = next(base for base in model.__mro__ if {name, "_columns"} & vars(base).keys())
    return "_columns" not in vars(first)


def _mapped(model: Queryable) -> type | None:
    """None while it is being mapped, when SQLAlchemy looks whether its bases are."""
    classes: dict[str | None, type] = resolve_name("tradewind.compat.orm.rows:BY_TABLE")
    return classes.get(model._table)
