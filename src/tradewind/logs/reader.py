"""Reading a log, whole or as it grows."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

FOLLOW_INTERVAL = 0.1
_PIECE = 2**16


def read(path: Path, is_complete: Callable[[], bool] = lambda: True) -> Iterator[bytes]:
    """Pieces of the log, up to the end that it has once `is_complete` says so."""
    offset = 0
    while True:
        last_look = is_complete()
        with suppress(FileNotFoundError), path.open("rb") as file:
            file.seek(offset)
            while piece := file.read(_PIECE):
                offset += len(piece)
                yield piece
        if last_look:
            return
        time.sleep(FOLLOW_INTERVAL)


def tail(path: Path, lines: int, most_bytes: int) -> str:
    """The last lines, however long the log is. Raises `OSError`."""
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - most_bytes, 0))
        text = file.read(most_bytes).decode(errors="replace")
    return "\n".join(text.splitlines()[-lines:])
