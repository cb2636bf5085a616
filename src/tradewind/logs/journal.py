"""Where writers say what they have added to a log, for the log shipper to send on.

An entry refers to bytes in the local log, and holds none of them. Writers take no lock on it, so a
shipper that is frozen or gone holds up nobody. An entry may be given twice.
"""

import logging
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Self

import msgspec

from tradewind.config import settings
from tradewind.config.sources import home
from tradewind.logs.paths import Subject

MOST_BYTES = 2**28  # which only a journal that no shipper empties will reach
_SAMPLED = 64

log = logging.getLogger(__name__)


class Stream(msgspec.Struct, frozen=True, array_like=True):
    """One voice in a log: an attempt's output, or a note about it."""

    subject: Subject
    attempt: int
    began: int  # in ns. An attempt may be begun again, and may have several notes.


class Sample(msgspec.Struct, frozen=True, array_like=True):
    """By which to tell a file from another that has taken its place. Inodes are used again."""

    position: int
    length: int
    checksum: int

    @classmethod
    def of(cls, data: bytes, position: int) -> Self:
        return cls(position, min(len(data), _SAMPLED), zlib.crc32(data[:_SAMPLED]))


class Entry(msgspec.Struct, frozen=True, array_like=True):
    stream: Stream
    offset: int  # in the stream
    length: int
    sample: Sample  # which has the position in the file
    at: float


class Pen:
    """Enters the writes of one stream."""

    def __init__(self, stream: Stream, offset: int) -> None:
        self._stream, self._offset, self._has_failed = stream, offset, False

    def enter(self, data: bytes, position: int) -> None:
        entry = Entry(self._stream, self._offset, len(data), Sample.of(data, position), time.time())
        self._offset += len(data)
        try:
            # The break comes first, so that an entry which a full disk cut short spoils no other.
            _append(b"\n" + msgspec.json.encode(entry))
        except OSError as error:
            if not self._has_failed:
                self._has_failed = True
                log.error("A part of %s will not be shipped: %s", self._stream.subject.path, error)

    def skip(self, length: int) -> None:
        """For output that was not written, so that readers are told of a gap."""
        self._offset += length


def pen_for(
    subject: Subject, attempt: int, began: int | None = None, offset: int = 0
) -> Pen | None:
    """None unless remote logging is on."""
    return Pen(Stream(subject, attempt, began or time.time_ns()), offset) if _is_kept() else None


@cache
def folder() -> Path:
    return home() / "log-shipper"


@contextmanager
def taken() -> Iterator[Iterator[Entry]]:
    """The entries so far. They are given again unless the block ends well. For one process."""
    batch = folder() / "journal.taken"
    if not batch.exists():
        with suppress(FileNotFoundError):
            (folder() / "journal").rename(batch)
    yield _entries_in(batch)
    batch.unlink(missing_ok=True)


@cache
def is_swept() -> bool:
    """Whether the shipper deletes the logs that it has sent."""
    return settings.DELETE_LOCAL_LOGS.get()


@cache
def _is_kept() -> bool:
    return settings.REMOTE_LOGGING.get()


def _append(line: bytes) -> None:
    path = folder() / "journal"
    while True:
        try:
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
        except FileNotFoundError:
            folder().mkdir(parents=True, exist_ok=True)
            continue
        try:
            if (opened := os.fstat(descriptor)).st_size > MOST_BYTES:
                raise OSError(f"{path} is full, as no log-shipper empties it")
            os.write(descriptor, line)
            # If the shipper has taken the file meanwhile, it may have read it before this write.
            with suppress(FileNotFoundError):
                if os.path.samestat(opened, path.stat()):
                    return
        finally:
            os.close(descriptor)


def _entries_in(batch: Path) -> Iterator[Entry]:
    decode = msgspec.json.Decoder(Entry).decode
    with suppress(FileNotFoundError), batch.open("rb") as file:
        for line in file:
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                yield decode(line)
