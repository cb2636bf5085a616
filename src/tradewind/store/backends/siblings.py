"""The open connections to one address. What has cut off one has most likely cut off all.

The pool drops those that lie idle. Those in use would each wait out a deadline of their own.
"""

import threading
from typing import Protocol
from weakref import WeakSet

from tradewind.config import settings


class Abandonable(Protocol):
    def abandon(self, why: str) -> None:
        """Have it fail, and not wait for the server any longer. Safe in any thread."""


class Siblings:
    def __init__(self) -> None:
        self._links: WeakSet[Abandonable] = WeakSet()
        self._lock = threading.Lock()

    def add(self, link: Abandonable) -> None:
        with self._lock:
            self._links.add(link)

    def give_up(self, silent: Abandonable, deadline: int | None) -> None:
        silence = f"no answer in {deadline} s ({settings.STATEMENT_TIMEOUT})"
        with self._lock:
            links, self._links = list(self._links), WeakSet()
        for link in links:
            if link is not silent:
                link.abandon(f"another connection got {silence}")
        silent.abandon(f"it gave {silence}")
