"""How a provider keeps a module's old name after it has renamed the module."""

import sys
from collections.abc import Mapping
from functools import partial
from types import ModuleType
from typing import Any

from tradewind.compat.borrowed.importing import import_string


def add_deprecated_classes(module_imports: Mapping[str, Mapping[str, str]], package: str) -> None:
    """By old module, the present path of each name. That of `*` is a module with all the rest."""
    for name, homes in module_imports.items():
        path = package if name == package else f"{package}.{name}"
        module = sys.modules.setdefault(path, ModuleType(path))
        vars(module)["__getattr__"] = partial(_follow, path, homes)


def _follow(path: str, homes: Mapping[str, str], name: str) -> Any:
    if name in homes:
        return import_string(homes[name])
    if "*" in homes and not name.startswith("__"):
        return import_string(f"{homes['*']}.{name}")
    raise AttributeError(f"module {path!r} has no attribute {name!r}")
