"""What the triggerer keeps of each trigger that it is to run."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import partial

import msgspec

from tradewind.logs import paths
from tradewind.logs.journal import Pen
from tradewind.logs.writer import LogWriter
from tradewind.protocol.handoff import Handoff
from tradewind.protocol.launch import Launch
from tradewind.triggerer.messages import Begin
from tradewind.worker.service import log_of, pen_of

Echo = Callable[[Launch, bytes], None]


class Isolation(IntEnum):
    NONE = 0
    WITH_ITS_CLASS = 1
    ALONE = 2


@dataclass(slots=True, eq=False)
class Wait:
    name: int
    trigger_class: str
    order: msgspec.Raw  # its `Begin`, which takes a fifth of the memory encoded
    folder: str | None = None  # of the bundle that its trigger's class is in
    isolation: Isolation = Isolation.NONE
    is_cancelled: bool = False
    pen: Pen | None = None

    @classmethod
    def of(cls, order: Begin) -> "Wait":
        encoded = msgspec.Raw(msgspec.msgpack.encode(order))
        return cls(order.name, sys.intern(order.trigger_class), encoded)

    def __str__(self) -> str:
        order = self._order()
        if not (launch := order.work):
            return f"{self.trigger_class}, which watches {order.watch and order.watch.asset.name}"
        index = f"[{launch.map_index}]" if launch.map_index >= 0 else ""
        task = f"{launch.run.dag_id}.{launch.task_id}{index}"
        return f"{self.trigger_class} of {task} in run {launch.run.run_id}"

    def log(self, echo: Echo | None) -> LogWriter:
        order = self._order()
        if not (launch := order.work):
            assert order.watch
            return LogWriter(paths.of_watcher(order.watch.watcher.name))
        self.pen = self.pen or pen_of(launch)
        return LogWriter(log_of(launch), echo=echo and partial(echo, launch), pen=self.pen)

    def handoff(self) -> Handoff | None:
        """A watcher has none."""
        launch = self._order().work
        return Handoff.decode(launch.handoff) if launch and launch.handoff else None

    def _order(self) -> Begin:
        return msgspec.msgpack.decode(self.order, type=Begin)
