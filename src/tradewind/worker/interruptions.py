"""How a timeout or a stop reaches user code: as an exception in its main thread."""

import _signal  # type: ignore[import-not-found]  # `signal` makes an enum of every number
import faulthandler
import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import FrameType

from tradewind.config import settings
from tradewind.processes.framing import Channel
from tradewind.protocol.notices import Notice
from tradewind.protocol.requests import CleaningUp, Reply, Request, SetDeadline
from tradewind.protocol.wire import ChannelRuntime
from tradewind.sdk.exceptions import AirflowTaskTerminated, AirflowTaskTimeout
from tradewind.worker.messages import STOP_SIGNAL, TIMEOUT_SIGNAL


class InterruptibleRuntime(ChannelRuntime):
    def __init__(self, channel: Channel) -> None:
        super().__init__(channel)
        os.register_at_fork(after_in_child=self._renew_lock)  # a link's thread may be holding it
        self._is_exposed = False
        self._pending: BaseException | None = None

    def handle_signals(self) -> None:
        _signal.signal(TIMEOUT_SIGNAL, self._interrupt)
        _signal.signal(STOP_SIGNAL, self._interrupt)

    @contextmanager
    def exposed(self, exposed: bool = True) -> Iterator[None]:
        """An interruption that comes while not exposed is raised as soon as that changes."""
        before, self._is_exposed = self._is_exposed, exposed
        try:
            self._raise_pending()
            yield
        finally:
            self._is_exposed = before
        self._raise_pending()

    def forget_pending(self) -> None:
        self._pending = None
        _dump_stacks_after(None)

    def ask(self, request: Request[Reply]) -> Reply:
        if isinstance(request, SetDeadline):
            _dump_stacks_after(request.seconds)
        elif isinstance(request, CleaningUp):
            _dump_stacks_after(None)
        with self._uninterrupted():
            return super().ask(request)

    def tell(self, notice: Notice) -> None:
        with self._uninterrupted():
            self.post(notice)

    def _uninterrupted(self) -> AbstractContextManager[None]:
        """Half a message would spoil the channel."""
        is_main = threading.current_thread() is threading.main_thread()
        return self.exposed(False) if is_main else nullcontext()

    def _interrupt(self, number: int, _: FrameType | None) -> None:
        if number == TIMEOUT_SIGNAL:
            self._pending = AirflowTaskTimeout("The time allowed has run out.")
        else:
            self._pending = AirflowTaskTerminated("The task was told to stop.")
        self._raise_pending()

    def _raise_pending(self) -> None:
        if self._is_exposed and (pending := self._pending):
            self._pending = None
            raise pending


def _dump_stacks_after(deadline: float | None) -> None:
    """Have the log show where code that ignores its deadline is stuck, even if that is in C."""
    if deadline is None:
        faulthandler.cancel_dump_traceback_later()
    else:
        wait = max(deadline, 0) + settings.STOP_GRACE.get() / 2
        faulthandler.dump_traceback_later(min(max(wait, 0.01), threading.TIMEOUT_MAX / 2), file=2)
