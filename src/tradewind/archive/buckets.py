"""A log as objects in a bucket, under Airflow's key for it.

Each is a piece of a stream, named `KEY.ATTEMPT.BEGAN.OFFSET`. Attempts' ids give the order, so the
clocks of two machines matter only between an attempt's output and a note about it.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from typing import NamedTuple, Protocol

from tradewind.archive.stores import Piece, Receipt, StoreError
from tradewind.config import settings
from tradewind.logs.paths import Subject
from tradewind.logs.reader import Log

_FULL = 2**18  # a piece is written again as it grows, until it is this long
_LONGEST_KEY = 1024
_READERS = 8  # a rescheduled sensor leaves an object for each poke
_SUFFIX = re.compile(r"\.(\d{20}\.\d{20})\.(\d{15})")


class Bucket(Protocol):
    """Each raises `StoreError`."""

    def put(self, key: str, data: bytes) -> None: ...

    def sizes(self, prefix: str) -> Iterable[tuple[str, int]]: ...

    def get(self, key: str, start: int, end: int) -> bytes: ...


class _Span(NamedTuple):
    key: str
    start: int
    length: int


class BucketStore:
    piece_size = 2**22

    def __init__(self, bucket: Bucket, folder: str) -> None:
        self._bucket, self._folder = bucket, folder

    def put(self, piece: Piece) -> Receipt:
        stream, length = piece.stream, len(piece.data)
        suffix = f".{stream.attempt:020}.{stream.began:020}.{piece.offset:015}"
        key = self._key_of(stream.subject) + suffix
        if len(key.encode()) > _LONGEST_KEY:
            return Receipt(length, f"its key would be longer than {_LONGEST_KEY:,} bytes")
        self._bucket.put(key, piece.data)
        return Receipt(length if length >= _FULL else 0)

    def find(self, subject: Subject) -> Log | None:
        log = self._assembled(subject)
        return log if log.size else None

    def size_of(self, subject: Subject) -> int:
        return self._assembled(subject).stored

    def _assembled(self, subject: Subject) -> "_Assembled":
        key = self._key_of(subject)
        return _Assembled(self._bucket, list(_parts(key, self._bucket.sizes(key))))

    def _key_of(self, subject: Subject) -> str:
        within = subject.path.relative_to(settings.LOG_FOLDER.get())
        return f"{self._folder}/{within}".lstrip("/")


def _parts(key: str, objects: Iterable[tuple[str, int]]) -> Iterator[_Span | bytes]:
    """In order, with no byte twice, and with a line in the place of each gap."""
    pieces = []
    for name, size in sorted(objects):
        if match := _SUFFIX.fullmatch(name, len(key)):
            pieces.append((match[1], int(match[2]), name, size))
        elif size:  # Airflow's own, from before the move
            yield _Span(name, 0, size)
    current, reached = None, 0
    for stream, offset, name, size in pieces:
        if stream != current:
            current, reached = stream, 0
        if offset > reached:
            yield f"\n({offset - reached:,} bytes have not reached the remote store.)\n".encode()
        if (known := max(reached - offset, 0)) < size:
            yield _Span(name, known, size - known)
            reached = offset + size


class _Assembled:
    """Fetches only the bytes that are asked for."""

    def __init__(self, bucket: Bucket, parts: list[_Span | bytes]) -> None:
        self._bucket, self._parts = bucket, parts
        lengths = (part.length if isinstance(part, _Span) else len(part) for part in parts)
        self._edges = list(accumulate(lengths, initial=0))
        self.size = self._edges[-1]
        self.stored = sum(part.length for part in parts if isinstance(part, _Span))

    def read(self, start: int, end: int) -> bytes:
        wanted, end = [], min(end, self.size)
        while start < end:
            number = bisect_right(self._edges, start) - 1
            edge, stop = self._edges[number], min(self._edges[number + 1], end)
            wanted.append((self._parts[number], start - edge, stop - edge))
            start = stop
        if len(wanted) < _READERS:
            return b"".join(self._slice(*each) for each in wanted)
        with ThreadPoolExecutor(_READERS) as readers:
            return b"".join(readers.map(lambda each: self._slice(*each), wanted))

    def _slice(self, part: _Span | bytes, start: int, end: int) -> bytes:
        if isinstance(part, bytes):
            return part[start:end]
        data = self._bucket.get(part.key, part.start + start, part.start + end)
        if len(data) != end - start:
            raise StoreError(f"The object {part.key} changed while it was read. Ask again.")
        return data
