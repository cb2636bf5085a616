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
from tradewind.logs.format import LINE

_IN_A_RUN = re.compile(r"callback\.log|task_id=[^/]+/(map_index=\d+/)?attempt=\d+\.log")
_BYTES_TO_JUDGE_BY = 2**16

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

    def delete_run(self, folder: Path, stray_since: float | None = None) -> None:
        """With `stray_since`, no run vouches for them: only those that we wrote since then go."""
        for parent, _, names in os.walk(folder):
            for path in (Path(parent, name) for name in names):
                if _IN_A_RUN.fullmatch(path.relative_to(folder).as_posix()):
                    self.delete(path, stray_since)

    def delete(self, path: Path, stray_since: float | None = None) -> None:
        self._tick()
        folders = list(takewhile(lambda each: each != self._root, path.parents))
        try:
            found = path.lstat()
            if not (stat.S_ISREG(found.st_mode) and found.st_mtime < self._before):
                return
            if not path.is_relative_to(self._root) or any(each.is_symlink() for each in folders):
                return
            if stray_since is not None and (found.st_mtime < stray_since or not _is_ours(path)):
                return
            if not self._is_dry_run:
                path.unlink()
                remove_empty_folders(path)
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError as error:
            if not self.failures:
                log.warning("Cannot delete %s: %s.", path, error.strerror)
            self.failures += 1
        else:
            self.files, self.bytes = self.files + 1, self.bytes + found.st_size


def remove_empty_folders(deleted_log: Path) -> None:
    """Or the disk would run out of inodes: each run has a folder, and so has each of its tasks."""
    root = settings.LOG_FOLDER.get()
    with suppress(OSError):
        for folder in takewhile(lambda each: each != root, deleted_log.parents):
            folder.rmdir()


def _is_ours(path: Path) -> bool:
    """An Airflow that shares the folder gives its logs the same names, but not the same lines."""
    with path.open(encoding="utf-8", errors="replace") as file:
        return any(map(LINE.match, file.read(_BYTES_TO_JUDGE_BY).split("\n")))
