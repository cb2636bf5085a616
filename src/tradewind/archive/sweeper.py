"""`delete_local_logs`: removing a local log once the remote store is seen to have all of it."""

import fcntl
import os
import time
from contextlib import suppress
from itertools import islice, takewhile
from typing import NamedTuple

from tradewind.archive.stores import Source
from tradewind.logs.paths import Subject
from tradewind.logs.removal import remove_empty_folders

QUIET_FOR = 60.0  # so that a log which is still growing is not cut into many objects


class Sent(NamedTuple):
    subject: Subject
    size: int  # of the file, as far as this shipper has sent it
    at: float


class Sweeper:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._sent: dict[Subject, Sent] = {}  # the oldest first

    def note(self, subject: Subject, size: int) -> None:
        before = self._sent.pop(subject, None)
        self._sent[subject] = Sent(subject, max(size, before.size if before else 0), time.time())

    def take_due(self, quiet_for: float, most: int) -> list[Sent]:
        latest = time.time() - quiet_for
        due = list(islice(takewhile(lambda each: each.at <= latest, self._sent.values()), most))
        return [self._sent.pop(each.subject) for each in due]

    def sweep(self, sent: Sent) -> bool:
        """False if the file is in use. In a shared folder, its last writer's shipper removes it."""
        path = sent.subject.path
        # Asked before the lock is taken, as a writer would wait for that.
        if self._source.size_of(sent.subject) < sent.size:
            return True
        with suppress(FileNotFoundError), path.open("r+b") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            if os.fstat(file.fileno()).st_size == sent.size:
                path.unlink()
                remove_empty_folders(path)
        return True
