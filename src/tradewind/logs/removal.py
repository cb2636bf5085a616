"""Deleting old logs: only files that are named as ours, and never through a link."""

import logging
import os
import re
import stat
from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from tradewind.config import settings

_IN_A_RUN = re.compile(r"callback\.log|task_id=[^/]+/(map_index=\d+/)?attempt=\d+\.log")

log = logging.getLogger(__name__)


class Shredder:
    """Counts what it deletes or, in a dry run, what it would."""

    def __init__(self, before: float, tick: Callable[[], None], *, is_dry_run: bool) -> None:
        """It leaves any file that has been written since `before`."""
        self._before, self._tick, self._is_dry_run = before, tick, is_dry_run
        self._root = settings.LOG_FOLDER.get()
        self.files = self.bytes = self.failures = 0

    def run_folders(self, of_dag: Path) -> set[str]:
        with suppress(OSError), os.scandir(of_dag) as entries:
            return {each.name for each in entries if each.name.startswith("run_id=")}
        return set()

    def delete_run(self, folder: Path, since: float = 0) -> None:
        for parent, _, names in os.walk(folder):
            for path in (Path(parent, name) for name in names):
                if _IN_A_RUN.fullmatch(path.relative_to(folder).as_posix()):
                    self.delete(path, since)

    def delete(self, path: Path, since: float = 0) -> None:
        self._tick()
        folders = list(takewhile(lambda each: each != self._root, path.parents))
        try:
            found = path.lstat()
            if not (stat.S_ISREG(found.st_mode) and since <= found.st_mtime < self._before):
                return
            if not path.is_relative_to(self._root) or any(each.is_symlink() for each in folders):
                return
            if not self._is_dry_run:
                path.unlink()
                _remove_if_empty(folders)
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError as error:
            if not self.failures:
                log.warning("Cannot delete %s: %s.", path, error.strerror)
            self.failures += 1
        else:
            self.files, self.bytes = self.files + 1, self.bytes + found.st_size


def _remove_if_empty(folders: list[Path]) -> None:
    with suppress(OSError):
        for folder in folders:
            folder.rmdir()
