"""A file for each attempt, which says who ran it and what came of it.

The attempt's process writes its identity before any user code runs, and then each version of its
result. A new supervisor learns from this what became of its predecessor's attempts.
"""

import os
import uuid
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from tradewind.processes.framing import frame, take_frame
from tradewind.processes.identity import Identity, machine
from tradewind.protocol.launch import Result

_ROOM = 2**16
_APPENDING = os.O_WRONLY | os.O_CREAT | os.O_APPEND


class Entry(NamedTuple):
    process: Identity | None = None
    mark: str = ""  # of that process's descendants
    result: Result | None = None


def append(path: str, record: tuple[Identity, str] | Result) -> None:
    descriptor, data = os.open(path, _APPENDING, 0o600), frame(record)
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    finally:
        os.close(descriptor)


class Spool:
    def __init__(self, folder: Path, worker_id: str | None = None) -> None:
        self._folder, self._given_id = folder, worker_id
        self._attempts = folder / "attempts"
        self._attempts.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.scope = str(self._attempts)

    def path_of(self, attempt: int) -> str:
        return f"{self.scope}/{attempt}"

    def worker_id(self) -> str:
        """Kept with the spool, so that a worker is the same one for as long as it has that."""
        if self._given_id:
            return self._given_id
        path = self._folder / "id"
        if not path.exists() or not path.stat().st_size:
            with path.open("w") as file:
                file.write(uuid.uuid4().hex)
                file.flush()
                os.fsync(file.fileno())
        return path.read_text()

    def read(self, attempt: int) -> Entry:
        try:
            data = bytearray(Path(self.path_of(attempt)).read_bytes())
            records = list(iter(partial(take_frame, data), None))
            process, mark = msgspec.msgpack.decode(records[0], type=tuple[Identity, str])
        except (OSError, IndexError, msgspec.DecodeError):
            return Entry()
        with suppress(IndexError, msgspec.DecodeError):
            return Entry(process, mark, msgspec.msgpack.decode(records[1:][-1], type=Result))
        return Entry(process, mark)

    def remove(self, attempt: int) -> None:
        with suppress(OSError):
            os.unlink(self.path_of(attempt))  # noqa: PTH108

    def takes_writes(self) -> bool:
        probe = self._attempts / "room"
        try:
            return probe.write_bytes(bytes(_ROOM)) > 0
        except OSError:
            return False
        finally:
            probe.unlink(missing_ok=True)

    def is_complete(self) -> bool:
        """Entries are not synced, so after a reboot the lack of one proves nothing."""
        stamp = self._attempts / "machine"
        return stamp.exists() and stamp.read_text(errors="replace") == machine()

    def reset(self, keeping: Collection[int] = ()) -> None:
        kept = {Path(self.path_of(attempt)).name for attempt in keeping}
        for path in self._attempts.iterdir():
            if path.stem not in kept:
                path.unlink(missing_ok=True)
        (self._attempts / "machine").write_text(machine())
