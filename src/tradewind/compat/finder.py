"""The import hook that makes `airflow.*` exist."""

import sys
from collections.abc import Iterator, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from tradewind.compat import stored_names
from tradewind.compat.former import modules as former
from tradewind.compat.table import table
from tradewind.processes.imports import after_import
from tradewind.sdk import plugins, queryable
from tradewind.sdk.providers import FAMILIES

PROVIDERS = "airflow.providers"
# The packages that plugins add modules to, with the list of a plugin that fills each.
EXTENSIBLE = {
    "airflow.hooks": "hooks",
    "airflow.macros": "macros",
    "airflow.operators": "operators",
    "airflow.sdk.execution_time.macros": "macros",
    "airflow.sensors": "sensors",
}


def install() -> None:
    """Serve `airflow.*` in this process, even if Airflow itself is installed."""
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        table()  # read once, before any fork
        sys.meta_path.insert(0, _Finder())
        sys.meta_path.append(_FormerFinder())
        after_import(
            {
                **former.restorations(),
                "sqlalchemy.inspection": queryable.introduce,
                "tradewind.sdk.values": stored_names.offer_to,
            }
        )


def stand_in() -> ModuleSpec | None:
    """Called by `tradewind.pth` when any program imports `airflow`. Gives way to the real one."""
    others = (finder for finder in sys.meta_path if not hasattr(finder, "is_tradewinds"))
    # A bare folder of that name, such as providers and projects have, is not Airflow.
    if any((spec := finder.find_spec("airflow", None)) and spec.origin for finder in others):
        return None
    install()
    return ModuleSpec("airflow", _OutsideFinder(), origin="tradewind", is_package=True)  # type: ignore[arg-type]


class _Finder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        # Our packages have no folders to search, so a path that is not in the table is not found.
        if name not in table().paths and not _of_plugin(name):
            return None
        return ModuleSpec(name, self, origin="tradewind", is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Served(spec.name) if spec.name in table().paths else ModuleType(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ == PROVIDERS:
            module.__path__ = _ProviderFolders()  # type: ignore[assignment]
        elif module.__name__ not in table().paths and (declared := _of_plugin(module.__name__)):
            vars(module).update((n, v) for n, v in vars(declared).items() if not n.startswith("__"))


class _FormerFinder:
    """Asked last, so that a release of a provider that still has a module keeps its own."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        parent, _, last = name.rpartition(".")
        if parent == PROVIDERS and last in FAMILIES:
            # Empty, so that the import goes on, and its error names the provider in full.
            family = ModuleSpec(name, None)
            family.submodule_search_locations = _ProviderFolders(last)  # type: ignore[assignment]
            return family
        if not former.left_the_core(name) and not former.was_dropped(name):
            return None
        return ModuleSpec(name, self, origin="tradewind", is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        former.fill(module)


class _OutsideFinder(_Finder):
    """Loads `airflow` in a process that Tradewind did not start."""

    def exec_module(self, module: ModuleType) -> None:
        resolve_name("tradewind.loader.outside:settle_in")()


class _Served(ModuleType):
    """Imports each name on first use."""

    def __getattr__(self, name: str) -> Any:
        contents = table().paths[self.__name__]
        if name == "__all__":
            return [name for name in self.__dir__() if not name.startswith("_")]
        if name in contents.names:
            return vars(self).setdefault(name, resolve_name(contents.names[name]))
        if (submodule := f"{self.__name__}.{name}") in table().paths:
            return import_module(submodule)
        if contents.mirrors and not name.startswith("_"):
            mirrored = import_module(contents.mirrors)
            if hasattr(mirrored, name):
                return getattr(mirrored, name)
        if self.__name__ in EXTENSIBLE and not name.startswith("_"):
            if _of_plugin(submodule):
                return import_module(submodule)
            # Airflow 1.10 also had each class of a plugin in the package itself.
            if member := plugins.member_of(EXTENSIBLE[self.__name__], name):
                return member
        if moved := former.class_in_package(self.__name__, name):
            return moved
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}", name=name)

    def __dir__(self) -> Sequence[str]:
        contents = table().paths[self.__name__]
        return [
            *contents.names,
            *(dir(import_module(contents.mirrors)) if contents.mirrors else ()),
        ]


def _of_plugin(path: str) -> ModuleType | None:
    parent, _, name = path.rpartition(".")
    return plugins.module_of(EXTENSIBLE[parent], name) if parent in EXTENSIBLE else None


class _ProviderFolders:
    """Every `airflow/providers` folder on `sys.path`, as that is at the time of each import."""

    def __init__(self, family: str = "") -> None:
        self._family = family

    def __iter__(self) -> Iterator[str]:
        folders = (Path(entry, "airflow", "providers", self._family) for entry in sys.path)
        return (str(folder) for folder in folders if folder.is_dir())
