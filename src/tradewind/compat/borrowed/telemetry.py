"""`Stats`, which goes to StatsD if that is on, and lineage, which goes nowhere."""

import atexit
import logging
import os
import time
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Self

from tradewind.config import settings
from tradewind.sdk.configuration import conf

if TYPE_CHECKING:
    from tradewind.telemetry.statsd import StatsD

log = logging.getLogger(__name__)

_RECEIVERS = (
    ("metrics", "statsd_datadog_enabled"),
    ("metrics", "otel_on"),
    ("lineage", "backend"),
)


@cache
def _warn_if_expected() -> None:
    for section, key in _RECEIVERS:
        if conf.get(section, key, "").lower() not in ("", "false", "f", "0"):
            log.warning(
                "[%s] %s is set, but Tradewind sends nothing there. Use that system's own client.",
                section,
                key,
            )


def _drop(*args: object, **kwargs: object) -> None:
    _warn_if_expected()


@cache
def _statsd_of(pid: int) -> "StatsD | None":
    """One for each process, as a fork does not inherit its thread."""
    _warn_if_expected()
    if not settings.STATSD_ON.get():
        return None
    from tradewind.telemetry.statsd import StatsD

    atexit.register((statsd := StatsD()).close)
    return statsd


class Timer:
    duration: float | None = None  # in milliseconds

    def __init__(self, stat: str | None = None, *args: object, **options: object) -> None:
        self._stat = stat

    def start(self) -> Self:
        self._began = time.perf_counter()
        return self

    def stop(self, send: bool = True) -> None:
        self.duration = 1000 * (time.perf_counter() - self._began)
        if send and self._stat:
            Stats.timing(self._stat, self.duration)

    __enter__ = start

    def __exit__(self, *error: object) -> None:
        self.stop()


class Stats:
    """Every value is sent, so a `rate` changes no sum. Plain StatsD has no place for `tags`."""

    timer = Timer

    @staticmethod
    def incr(stat: str, count: float = 1, rate: float = 1, **options: object) -> None:
        if statsd := _statsd_of(os.getpid()):
            statsd.count(stat, count)

    @staticmethod
    def decr(stat: str, count: float = 1, rate: float = 1, **options: object) -> None:
        Stats.incr(stat, -count)

    @staticmethod
    def gauge(
        stat: str, value: float, rate: float = 1, delta: bool = False, **options: object
    ) -> None:
        if statsd := _statsd_of(os.getpid()):
            (statsd.shift if delta else statsd.gauge)(stat, value)

    @staticmethod
    def timing(stat: str, dt: timedelta | float | None, **options: object) -> None:
        """A number is of milliseconds."""
        if (statsd := _statsd_of(os.getpid())) and dt is not None:
            statsd.time(stat, dt.total_seconds() if isinstance(dt, timedelta) else dt / 1000)


incr, decr, gauge, timing, timer = Stats.incr, Stats.decr, Stats.gauge, Stats.timing, Stats.timer


@dataclass
class HookLineage:
    inputs: list[Any] = field(default_factory=list)
    outputs: list[Any] = field(default_factory=list)
    extra: list[Any] = field(default_factory=list)


class NoOpCollector:
    """Hooks tell it what they read and write."""

    add_input_asset = add_output_asset = add_extra = staticmethod(_drop)
    add_input_dataset = add_output_dataset = staticmethod(_drop)
    create_asset = staticmethod(_drop)
    has_collected = False
    _extra: ClassVar[dict[str, Any]] = {}  # without it, providers patch the class

    @property
    def collected_assets(self) -> HookLineage:
        return HookLineage()

    collected_datasets = collected_assets


get_hook_lineage_collector = cache(NoOpCollector)
