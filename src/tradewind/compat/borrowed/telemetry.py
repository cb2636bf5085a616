"""Metrics and lineage, as Airflow has them when nothing is set up to receive either."""

import logging
import time
from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar, Self

from tradewind.sdk.configuration import conf

log = logging.getLogger(__name__)

_RECEIVERS = (
    ("metrics", "statsd_on"),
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


class Timer:
    duration: float | None = None  # in milliseconds

    def __init__(self, *stat: object, **options: object) -> None:
        _warn_if_expected()

    def start(self) -> Self:
        self._began = time.perf_counter()
        return self

    def stop(self, send: bool = True) -> None:
        self.duration = 1000 * (time.perf_counter() - self._began)

    __enter__ = start

    def __exit__(self, *error: object) -> None:
        self.stop()


class Stats:
    incr = decr = gauge = timing = staticmethod(_drop)
    timer = Timer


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
