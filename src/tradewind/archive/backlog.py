"""What the shipper has yet to send. It grows with the attempts that wait, not with their output."""

import logging
import os
import time
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import msgspec

from tradewind.logs.journal import Entry, Sample, Stream
from tradewind.logs.paths import Subject

MOST_WAITING = 50_000
_MOST_AT_REST = 5_000

log = logging.getLogger(__name__)


class Stretch(msgspec.Struct, array_like=True):
    """Bytes that follow each other both in their stream and in the local file."""

    stream: Stream
    shift: int  # from an offset in the stream to its position in the file
    sample: Sample
    settled: int  # where the next piece begins
    sent: int
    end: int
    waiting_since: float
    written_at: float

    @property
    def unsent(self) -> int:
        return self.end - self.sent


class Backlog:
    def __init__(self, path: Path) -> None:
        self._path, self._has_changed = path, False
        self._waiting = {id(each): each for each in self._load()}  # in the order of their turns
        # Kept after they are sent, so that a stream's last piece can grow in place.
        in_order = sorted(self._waiting.values(), key=lambda each: each.end)
        self._latest = {each.stream: each for each in in_order}

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, entries: Iterable[Entry]) -> list[Stretch]:
        """Returns those that had to make room."""
        for entry in entries:
            self._add(entry)
        dropped = self.next(max(len(self) - MOST_WAITING, 0))
        for stretch in dropped:
            self.drop(stretch)
        if len(self._latest) > len(self) + 2 * _MOST_AT_REST:
            at_rest = [each for each in self._latest.values() if not each.unsent]
            for stretch in sorted(at_rest, key=lambda each: -each.written_at)[_MOST_AT_REST:]:
                del self._latest[stretch.stream]
        return dropped

    def next(self, most: int) -> list[Stretch]:
        return list(islice(self._waiting.values(), most))

    def advance(self, stretch: Stretch, length: int, settled: int) -> None:
        stretch.sent = max(stretch.sent, stretch.settled + length)
        stretch.settled += settled
        self._has_changed = True
        if stretch.unsent:
            self.put_last(stretch)
        else:
            del self._waiting[id(stretch)]

    def put_last(self, stretch: Stretch) -> None:
        """So that neither a long log nor one that fails holds up the others."""
        self._waiting[id(stretch)] = self._waiting.pop(id(stretch))

    def drop(self, stretch: Stretch) -> None:
        del self._waiting[id(stretch)]
        if self._latest.get(stretch.stream) is stretch:
            del self._latest[stretch.stream]
        self._has_changed = True

    def subjects(self) -> set[Subject]:
        return {each.stream.subject for each in self._waiting.values()}

    def unsent_bytes(self) -> int:
        return sum(each.unsent for each in self._waiting.values())

    def longest_wait(self) -> float:
        now = time.time()
        return now - min((each.waiting_since for each in self._waiting.values()), default=now)

    def save(self) -> None:
        if not self._has_changed:
            return
        draft = self._path.with_suffix(".draft")
        with draft.open("wb") as file:
            file.write(msgspec.msgpack.encode(list(self._waiting.values())))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._path)
        self._has_changed = False

    def _add(self, entry: Entry) -> None:
        start, end = entry.offset, entry.offset + entry.length
        shift, stretch = entry.sample.position - start, self._latest.get(entry.stream)
        if stretch and end <= stretch.end:
            return  # a repeat, whose piece could overwrite a longer one
        if not (stretch and stretch.shift == shift and start <= stretch.end):
            start = max(start, stretch.end) if stretch else start
            stretch = Stretch(entry.stream, shift, entry.sample, start, start, start, 0, 0)
            self._latest[entry.stream] = stretch
        if not stretch.unsent:
            stretch.waiting_since = entry.at
        stretch.end, stretch.written_at = end, entry.at
        self._waiting[id(stretch)], self._has_changed = stretch, True

    def _load(self) -> list[Stretch]:
        try:
            return msgspec.msgpack.decode(self._path.read_bytes(), type=list[Stretch])
        except FileNotFoundError:
            return []
        except msgspec.DecodeError:
            log.error("%s is damaged, so the logs that it listed are only local.", self._path)
            return []
