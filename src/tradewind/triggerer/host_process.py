"""The base process, and the hosts that are forked from it. Run with `python -m`."""

import asyncio
import faulthandler
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

import msgspec

from tradewind import loader
from tradewind.config import settings
from tradewind.loader import places
from tradewind.logs.format import log_to_stderr
from tradewind.processes import nursery, stamps
from tradewind.processes.framing import Channel
from tradewind.protocol.handoff import Handoff
from tradewind.protocol.launch import Result
from tradewind.protocol.runtime import RequestFailed, use_runtime
from tradewind.sdk import ambient_secrets, xcom_backends
from tradewind.sdk.execution import triggers
from tradewind.triggerer.link import Link, RoutedOutput
from tradewind.triggerer.messages import Begin, Cancel, Crowded, Ended, Hello, Imported
from tradewind.triggerer.pulse import Pulse, PulsingLoop, current_wait
from tradewind.worker import discretion
from tradewind.worker.messages import TIMEOUT_SIGNAL

_MOST_THREADS = 1000


class _Runner:
    """A host, from within: it runs each wait as a task of its event loop."""

    def __init__(self, link: Link, loop: asyncio.AbstractEventLoop) -> None:
        self._link, self._loop = link, loop
        self.output = RoutedOutput(link)
        self._waits: dict[int, asyncio.Task[Result]] = {}
        self._imports: dict[str, asyncio.Task[None]] = {}
        self._modules = set(sys.modules)

    def take(self, order: Begin | Cancel) -> None:
        """Safe in any thread."""
        self._loop.call_soon_threadsafe(self._obey, order)

    def _obey(self, order: Begin | Cancel) -> None:
        if isinstance(order, Begin):
            context = Context()
            context.run(current_wait.set, order.name)
            wait = self._waits[order.name] = self._loop.create_task(
                self._run(order), context=context
            )
            # Not in `_run`, which a wait that is cancelled before its first step never enters.
            wait.add_done_callback(partial(self._report, order.name))
        elif order.name in self._waits:
            self._waits[order.name].cancel(triggers.TASK_STOPPED if order.task_is_stopped else None)

    async def _run(self, order: Begin) -> Result:
        await self._import(order.trigger_class)
        if order.watch:
            await triggers.run_watcher(order.watch)
        assert order.work
        try:
            return discretion.concealed(await triggers.run_trigger(discretion.revealed(order.work)))
        except RequestFailed as error:  # as when this machine lacks the key
            assert order.work.handoff
            return triggers.triggered(Handoff.decode(order.work.handoff).failed(str(error)))

    async def _import(self, path: str) -> None:
        """In a thread: a provider takes seconds to import, and is not to be blamed for that."""
        if path not in self._imports:
            self._imports[path] = asyncio.create_task(asyncio.to_thread(self._import_here, path))
        if not self._imports[path].done():
            await asyncio.wait([self._imports[path]], timeout=settings.IMPORT_TIMEOUT.get() or None)

    def _import_here(self, path: str) -> None:
        with suppress(Exception, SystemExit):  # each wait meets the error for itself
            resolve_name(path)
        self._link.send(Imported(stamps.of_own_modules(set(sys.modules) - self._modules)))

    def _report(self, name: int, wait: "asyncio.Task[Result]") -> None:
        del self._waits[name]
        self.output.flush_for(name)
        if threading.active_count() > _MOST_THREADS:
            self._link.send(Crowded())
        self._link.send(Ended(name, None if wait.cancelled() else wait.result()))


def main() -> None:
    orders, scope = nursery.inherited()
    nursery.prepare_output()
    ambient_secrets.learn()
    loader.prepare_process()
    nursery.serve(orders, scope)
    channel = Channel(orders)

    # From here on, this is a host.
    faulthandler.register(TIMEOUT_SIGNAL, all_threads=False)
    hello = channel.receive(msgspec.msgpack.Decoder(Hello))
    places.enter(hello.folder)
    loop, link = PulsingLoop(Pulse(Path(hello.pulse)), hello.beat), Link(channel)
    # No limit, so that no trigger's `to_thread` is queued behind another's that hangs.
    loop.set_default_executor(ThreadPoolExecutor(sys.maxsize))
    runner = _Runner(link, loop)
    sys.stdout = sys.stderr = runner.output
    log_to_stderr()
    threading.Thread(target=link.listen, args=(runner.take,), daemon=True).start()
    try:
        with use_runtime(link):
            xcom_backends.load()
            loop.run_forever()
    finally:
        os._exit(1)


if __name__ == "__main__":
    main()
