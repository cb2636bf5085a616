"""The parser's metrics."""

from collections.abc import Collection
from pathlib import Path

from tradewind.config import settings
from tradewind.telemetry import metrics, recording
from tradewind.telemetry.statsd import StatsD


class Meter:
    def __init__(self) -> None:
        self._records = settings.METRICS_ON.get()
        self._statsd = StatsD() if settings.STATSD_ON.get() else None

    def parsed(self, path: str, seconds: float) -> None:
        if self._records:
            recording.observe(metrics.PARSE_DURATION, seconds)
        if self._statsd:
            self._statsd.time("dag_processing.last_duration", seconds)
            self._statsd.time(f"dag_processing.last_duration.{Path(path).stem}", seconds)

    def leading(self, parse_times: Collection[float], broken: int) -> None:
        """At each turn of the parser that leads, with the time that each file last took."""
        if self._records:
            levels = (metrics.DAG_FILES, len(parse_times)), (metrics.BROKEN_FILES, broken)
            recording.set_gauges(levels)
        if self._statsd:
            self._statsd.count("dag_processor_heartbeat")
            self._statsd.gauge("dag_processing.import_errors", broken)
            self._statsd.gauge("dag_processing.total_parse_time", round(sum(parse_times), 3))

    def close(self) -> None:
        if self._statsd:
            self._statsd.close()
