"""A template's processes that wait for an attempt."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from tradewind.model.secrets import Secrets
from tradewind.processes.forker import Child, Forker

_REST = 2.0  # seconds, for which a used process is kept if there is room
MOST_USED = 32  # a file may have a thousand DAGs, each of which would leave one


class _Used(NamedTuple):
    dag_id: str
    child: Child
    secrets: Secrets  # it may print any that it has ever read
    since: float


class Spares:
    """One that is forked ahead of need, and those of DAGs with `task_isolation = reuse`."""

    def __init__(self, forker: Forker, names: Iterator[int]) -> None:
        self.forker, self._names = forker, names
        self._loop = asyncio.get_running_loop()
        self._fresh: Child | None = None
        self._used: list[_Used] = []  # the longest idle first
        self._taken = 0
        self._is_retired = self._will_thin_out = False

    def take(self, dag_id: str, secrets: Secrets) -> tuple[Child, Secrets]:
        """A process, and the secrets that it knows. A fresh one is born with `secrets`."""
        self._taken += 1
        while used := next((each for each in reversed(self._used) if each.dag_id == dag_id), None):
            self._used.remove(used)
            if not used.child.exit_code.done():
                return used.child, used.secrets
            used.child.close()
        if self._fresh and self._fresh.exit_code.done():
            self._dismiss_fresh()
        child, self._fresh = self._fresh or self._fork(), None
        return child, secrets.copy()

    def replenish(self) -> None:
        """Not after the first attempt, as many a template has only one."""
        if self._taken > 1 and not self._fresh and not self._is_retired:
            with suppress(OSError):  # or the attempt that has just begun would seem not to have
                self._fresh = self._fork()

    def put_back(self, dag_id: str, child: Child, secrets: Secrets) -> None:
        child.send_output_to(lambda _: None)
        if self._is_retired:
            child.close()
            return
        self._used.append(_Used(dag_id, child, secrets, self._loop.time()))
        if len(self._used) > MOST_USED:
            self._used.pop(0).child.close()
        self._thin_out_later()

    def retire(self) -> None:
        """The template ends with the last of its attempts."""
        self._is_retired = True
        self._dismiss_fresh()
        while self._used:
            self._used.pop().child.close()
        self.forker.retire()

    def _fork(self) -> Child:
        return self.forker.fork(next(self._names))

    def _dismiss_fresh(self) -> None:
        if self._fresh:
            self._fresh.close()
            self._fresh = None

    def _thin_out_later(self) -> None:
        if self._used and not self._will_thin_out:
            self._will_thin_out = True
            self._loop.call_later(_REST, self._thin_out)

    def _thin_out(self) -> None:
        self._will_thin_out = False
        while self._used and self._used[0].since + _REST <= self._loop.time():
            self._used.pop(0).child.close()
        self._thin_out_later()
