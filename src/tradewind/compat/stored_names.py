"""The public path by which a stored value names a class of ours, as its module may move."""

from functools import cache
from pkgutil import resolve_name
from types import ModuleType

import tradewind
from tradewind.compat.table import table


def offer_to(values: ModuleType) -> None:
    values.PUBLIC_HOMES.append(_home_of)


@cache
def _home_of(kind: type) -> str | None:
    name = kind.__qualname__
    if getattr(tradewind, name, None) is kind:
        return "tradewind"
    homes = [
        path
        for path, contents in table().paths.items()
        if (
            resolve_name(contents.names[name]) is kind
            if name in contents.names
            else contents.mirrors == kind.__module__ and not name.startswith("_")
        )
    ]
    return min(homes, key=_rank, default=None)


def _rank(path: str) -> tuple[bool, bool, bool, int, str]:
    """Airflow 3's before older ones, and the SDK's, then a whole module, before the shortest."""
    is_old, is_whole = path in table().before_3, bool(table().paths[path].mirrors)
    return is_old, not path.startswith("airflow.sdk"), not is_whole, len(path), path
