"""Imports one DAG file, with the plugins and policies, and turns its DAGs into `DagSpec`s.

These names are imported on first use: a process that only looks for files needs none of `sdk`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tradewind.loader.files import LoadedFile as LoadedFile
    from tradewind.loader.files import load_file as load_file
    from tradewind.loader.process import prepare_process as prepare_process
    from tradewind.loader.specs import describe as describe
else:
    _HOMES = {
        "LoadedFile": "files",
        "load_file": "files",
        "prepare_process": "process",
        "describe": "specs",
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
