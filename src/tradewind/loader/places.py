"""Where plugins and cluster policies are. Nothing here imports them."""

import os
import sys
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import TYPE_CHECKING

from tradewind.bundles.checkouts import hold_for_life
from tradewind.config import dag_folder, settings
from tradewind.config.sources import home
from tradewind.loader import finding

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

PLUGIN_GROUP = "airflow.plugins"
POLICY_GROUP = "airflow.policy"
LOCAL_SETTINGS = "airflow_local_settings"
# These only add pages, choose a queue, or report usage to their makers. To import them would cost
# every parse and every task of the installation a second or more.
_OF_NO_USE = (
    "airflow.providers.common.ai.plugins.",
    "airflow.providers.databricks.plugins.",
    "cosmos.plugin",
    "dagfactory.plugin",
)

_appended: set[str] = set()  # to `sys.path`


def enter(folder: str | None) -> None:
    """Give this process over to one bundle's folder, before it imports any code of the user's."""
    if folder is None:
        return
    assert dag_folder.of_bundle in (None, Path(folder)), "two bundles' modules would mix"
    hold_for_life(Path(folder))
    usual, dag_folder.of_bundle = str(settings.DAGS_FOLDER.get()), Path(folder)
    # The others go too, and come back behind the bundle's folder, as they were behind the usual.
    unwanted = _appended | ({usual} - set(_folders()))
    sys.path[:] = [entry for entry in sys.path if entry not in unwanted]
    extend_path()


def extend_path() -> None:
    # At the end, so that a DAG file called `email.py` cannot hide the standard library's module.
    for folder in _folders():
        if folder not in sys.path:
            sys.path.append(folder)
            _appended.add(folder)
        # Python remembers that a folder was missing, and it may have been created since.
        if sys.path_importer_cache.get(folder, True) is None and Path(folder).is_dir():
            del sys.path_importer_cache[folder]


def plugin_files(warnings: list[str]) -> list[Path]:
    """Most modules in the folder are helpers, and every parse would pay for importing those."""
    folder = settings.PLUGINS_FOLDER.get()
    if not _is_there(folder):
        return []
    return [path for path in finding.walk(folder, warnings) if _may_declare_plugin(path)]


def has_local_settings() -> bool:
    _is_there(home() / "config")
    # Asking the import system would list the DAG folder anew for every file in it.
    return any(map(os.path.exists, local_settings())) or are_local_settings_installed()


def local_settings() -> list[str]:
    """The files that could hold them."""
    ends = ".py", "/__init__.py"
    return [f"{folder}/{LOCAL_SETTINGS}{end}" for folder in _folders() for end in ends]


@cache
def are_local_settings_installed() -> bool:
    others = [entry for entry in sys.path if entry not in _folders()]
    return PathFinder.find_spec(LOCAL_SETTINGS, others) is not None


def has_extensions() -> bool:
    return bool(
        has_local_settings()
        or plugin_files([])
        or entry_points()
        or settings.XCOM_BACKEND.get().rpartition(".")[2] not in ("", "BaseXCom")
    )


@cache
def entry_points() -> tuple["EntryPoint", ...]:
    # Few installations have any, and `importlib.metadata` would make every fork dearer.
    lists = (file for entry in sys.path for file in Path(entry).glob("*-info/entry_points.txt"))
    if not any(_mentions(file, b"[airflow.p") for file in lists):
        return ()
    from importlib import metadata

    every = metadata.entry_points()
    found = (*every.select(group=PLUGIN_GROUP), *every.select(group=POLICY_GROUP))
    return tuple(each for each in found if not each.module.startswith(_OF_NO_USE))


def folders() -> dict[str, Path]:
    """Those that hold the user's modules, in the order in which they are searched."""
    dags, plugins = dag_folder.get(), settings.PLUGINS_FOLDER.get()
    return {"dags": dags, "config": home() / "config", "plugins": plugins}


def _folders() -> list[str]:
    return list(map(str, folders().values()))


def _is_there(folder: Path) -> bool:
    """Opens the folder, so that it counts among an import's inputs even before it exists."""
    with suppress(OSError), os.scandir(folder):
        return True
    return False


def _may_declare_plugin(path: Path) -> bool:
    is_module = not finding.is_archive(path) and path.stem != LOCAL_SETTINGS
    return is_module and _mentions(path, b"Plugin")


def _mentions(path: Path, word: bytes) -> bool:
    try:
        return word in path.read_bytes().replace(b"\0", b"")  # UTF-16 must get its error
    except OSError:
        return True
