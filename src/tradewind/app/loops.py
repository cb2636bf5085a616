"""A service's loop, which SIGTERM ends."""

import asyncio
import signal
import threading
from collections.abc import Callable, Coroutine
from typing import Any

from tradewind.processes import progress
from tradewind.watchdog import lifeline


def run_loop(
    serve: Callable[[asyncio.Event], Coroutine[Any, Any, None]],
    each_tick: Callable[[], None] = lambda: None,
) -> None:
    """`serve` gets an event that is set when it is to stop."""

    async def main() -> None:
        stop = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
        serving = asyncio.create_task(serve(stop))
        while not serving.done():
            progress.note("its event loop")
            await asyncio.wait([serving], timeout=lifeline.TICK)
            each_tick()
        serving.result()

    # Not `asyncio.run`, which after an error would wait for tasks that may never end.
    asyncio.new_event_loop().run_until_complete(main())


def stop_event() -> threading.Event:
    """For a service that has no event loop."""
    stop = threading.Event()
    # From a thread, as the handler may have interrupted one that holds the event's lock.
    signal.signal(signal.SIGTERM, lambda *_: threading.Thread(target=stop.set).start())
    return stop
