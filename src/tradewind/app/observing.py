"""Giving services the observers that the settings call for."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from tradewind.config import settings
from tradewind.scheduler.observers import prometheus
from tradewind.scheduler.observers.effort import Timesheet
from tradewind.scheduler.observers.observation import Observer
from tradewind.scheduler.observers.statsd import AirflowNames
from tradewind.telemetry import exporters
from tradewind.telemetry.statsd import StatsD
from tradewind.watchdog.herald import Herald

log = logging.getLogger(__name__)


@contextmanager
def observers(herald: Herald) -> Iterator[list[Observer]]:
    timesheet = Timesheet()
    herald.effort = lambda: timesheet.latest
    chosen: list[Observer] = [timesheet]
    with ExitStack() as opened:
        if settings.METRICS_ON.get():
            chosen.append(prometheus.record)
        if settings.STATSD_ON.get():
            chosen.append(AirflowNames(opened.enter_context(closing(StatsD()))))
        if settings.TRACES_ON.get():
            try:
                from tradewind.scheduler.observers.traces import Traces  # which needs the extra

                chosen.append(opened.enter_context(closing(Traces())))
            except Exception as error:
                log.error("No traces are sent. %s", exporters.why_not_set_up(error))
        yield chosen


@contextmanager
def heartbeat(name: str) -> Iterator[Callable[[], None]]:
    """Gives what sends a beat to StatsD, if that is on."""
    if not settings.STATSD_ON.get():
        yield lambda: None
        return
    with closing(StatsD()) as statsd:
        yield lambda: statsd.count(f"{name}_heartbeat")
