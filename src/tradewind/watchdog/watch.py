"""The watchdog's loop."""

import logging
import select
import signal
import socket
import time
from collections.abc import Sequence
from typing import Protocol

from tradewind.config import settings
from tradewind.processes.bell import Bell
from tradewind.watchdog.couriers import Couriers
from tradewind.watchdog.keeper import Keeper
from tradewind.watchdog.lifeline import TICK

_TIME_TO_STOP = 10.0

log = logging.getLogger(__name__)


class Door(Protocol):
    """Where requests come in, each to be answered in a fork."""

    listener: socket.socket

    def tend(self) -> None: ...

    def close(self) -> None: ...


def watch(keepers: Sequence[Keeper], doors: Sequence[Door], couriers: Couriers) -> None:
    """Until a signal says to stop. The first service outlasts all but those that stop last."""
    bell, requests = Bell(), []

    def on_request(number: int, _: object) -> None:
        requests.append(number)
        bell.ring()
        if requests.count(signal.SIGINT) > 1:
            for keeper in keepers:
                keeper.kill()
            couriers.kill()

    signal.signal(signal.SIGCHLD, lambda *_: bell.ring())
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # under nohup
            signal.signal(number, on_request)
    next_tick = 0.0
    try:
        while not requests:
            if time.monotonic() >= next_tick:
                next_tick = time.monotonic() + TICK
                for keeper in keepers:
                    keeper.inspect()
                couriers.tend(keepers)
            waits = [wait for keeper in keepers if (wait := keeper.tend()) is not None]
            for door in doors:
                door.tend()
            timeout = min([max(next_tick - time.monotonic(), 0), *waits])
            select.select(
                [bell.fileno(), *(door.listener.fileno() for door in doors)], [], [], timeout
            )
            bell.wait(0)
    finally:
        for door in doors:
            door.close()
        log.info("Stopping. Ctrl-C again kills everything at once.")
        couriers.ask_to_stop()
        _stop(keepers)
        couriers.await_stop()
        log.info("Stopped.")


def _stop(keepers: Sequence[Keeper]) -> None:
    waits = settings.DRAIN_TIME, settings.STOP_GRACE, settings.CLEANUP_TIME
    most = [keeper for keeper in keepers if not keeper.stops_last]
    for group in (most[1:], most[:1], [keeper for keeper in keepers if keeper.stops_last]):
        for keeper in group:
            keeper.ask_to_stop()
        for keeper in group:
            keeper.await_stop(sum(wait.get() for wait in waits) + _TIME_TO_STOP)
