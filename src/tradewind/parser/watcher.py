"""Hearing of changes in the DAG folder. Some file systems say nothing, so this is only a hint."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path

import watchfiles

from tradewind.processes.stamps import stamp

log = logging.getLogger(__name__)


class Watcher:
    def __init__(self, folders: list[Path], on_change: Callable[[], object]) -> None:
        self._folders, self._on_change = folders, on_change
        self._watched: dict[Path, int] = {}
        self._thread: threading.Thread | None = None
        self._stop = threading.Event()

    def follow(self) -> None:
        """Start, or start again if a folder has been created or replaced."""
        inodes = {folder: found[0] for folder in self._folders if (found := stamp(folder))}
        if inodes != self._watched:
            self.close()
            self._watched, self._stop = inodes, threading.Event()
            if inodes:
                self._thread = threading.Thread(target=self._watch, name="watcher")
                self._thread.start()

    def close(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join()

    def _watch(self) -> None:
        try:
            for _ in watchfiles.watch(
                *self._watched,
                stop_event=self._stop,
                debounce=300,
                step=100,
                raise_interrupt=False,
                ignore_permission_denied=True,
            ):
                self._on_change()
        except (OSError, RuntimeError) as error:
            log.warning("Changes to DAG files will take a few seconds to be noticed: %s", error)
