"""Between objects and the paths under which they are imported."""

import pkgutil
from collections.abc import Iterator
from types import ModuleType
from typing import Any


def import_string(dotted_path: str) -> Any:
    module, _, name = dotted_path.rpartition(".")
    try:
        return pkgutil.resolve_name(f"{module}:{name}")
    except (AttributeError, ValueError) as error:
        raise ImportError(f"{dotted_path!r} cannot be imported: {error}") from None


def qualname(o: Any) -> str:
    """The path of a function or a class, and for anything else that of its class."""
    named = o if callable(o) and hasattr(o, "__qualname__") else type(o)
    return f"{named.__module__}.{named.__qualname__}"


def is_valid_dotpath(path: object) -> bool:
    return isinstance(path, str) and all(part.isidentifier() for part in path.split("."))


def iter_namespace(ns: ModuleType) -> Iterator[pkgutil.ModuleInfo]:
    return pkgutil.iter_modules(ns.__path__, f"{ns.__name__}.")
