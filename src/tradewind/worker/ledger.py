"""How a supervisor gets its attempts, and hands in what became of them.

One thread does it. Whatever has piled up during one exchange goes into the next.
"""

import asyncio
import logging
import queue
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from datetime import UTC, datetime
from typing import NamedTuple

from tradewind.model.report import Account
from tradewind.processes.bell import Bell
from tradewind.protocol.launch import Launch, Result

LOOP = "claiming"
LOST = "The worker was killed, or its machine stopped, while this attempt was running."

log = logging.getLogger(__name__)


class Errands(NamedTuple):
    launches: Sequence[Launch] = ()
    stops: Collection[int] = ()
    disowned: Collection[int] = ()  # given up for lost, so their tasks go on elsewhere
    why: str = "It was told to stop."


Deliver = Callable[[Errands], None]  # called in any thread


class Ledger(ABC):
    time_to_finish = 5.0

    def __init__(self, bell: Bell) -> None:
        self._bell = bell
        self._results: queue.SimpleQueue[tuple[int, Result, datetime]] = queue.SimpleQueue()
        self._accounts: queue.SimpleQueue[tuple[int, Account]] = queue.SimpleQueue()
        self._is_claiming = True

    def add(self, attempt: int, result: Result) -> None:
        self._results.put((attempt, result, datetime.now(UTC)))
        self._on_result(attempt)

    def _on_result(self, attempt: int) -> None:
        self._bell.ring()

    def add_account(self, attempt: int, account: Account) -> None:
        """Of one that is still running."""
        self._accounts.put((attempt, account))
        self._bell.ring()

    def stop_claiming(self) -> None:
        self._is_claiming = False
        self._bell.ring()

    @abstractmethod
    def run(self, deliver: Deliver) -> None:
        """Returns after `stop_claiming`, once every claimed attempt's end is stored."""

    async def serve(self, deliver: Deliver) -> None:
        """`run`, in a thread that, unlike an executor's, does not keep the process alive."""
        outcome: Future[None] = Future()

        def run() -> None:
            outcome.set_running_or_notify_cancel()
            try:
                self.run(deliver)
                outcome.set_result(None)
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=run, name="ledger", daemon=True).start()
        await asyncio.wrap_future(outcome)

    async def finish(self, serving: "asyncio.Task[None]") -> None:
        """Give `serve` a while to store the last results. The other end may be away."""
        await asyncio.wait([serving], timeout=self.time_to_finish)
        if serving.cancel():
            log.warning("Some results are not stored yet. The next start will see to them.")
