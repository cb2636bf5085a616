"""Imports one DAG file, with the plugins and policies, and turns its DAGs into `DagSpec`s.

These names are imported on first use: a process that only looks for files needs none of `sdk`.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tradewind.loader.files import LoadedFile as LoadedFile
    from tradewind.loader.files import load_file as load_file
    from tradewind.loader.process import prepare_process as prepare_process
    from tradewind.loader.specs import describe as describe
else:
    from tradewind.model.lazy import exports

    __all__, __getattr__, __dir__ = exports(
        __name__,
        {"files": "LoadedFile load_file", "process": "prepare_process", "specs": "describe"},
    )
