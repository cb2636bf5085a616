"""Recording metrics in a service. They wait here for a second, until its lifeline takes them."""

import threading
from bisect import bisect_left
from collections.abc import Iterable

from tradewind.telemetry.metrics import DAG, Counter, Gauge, Histogram, Metric
from tradewind.telemetry.series import Bounds, Key, Numbers, Series, Update, summed

Level = tuple[Gauge, float, *tuple[str, ...]]  # with the values of its labels

_lock = threading.Lock()
_increments: dict[Key, Numbers] = {}
_gauges: list[Series] | None = None
_bounds: Bounds | None = None


def keep_to(bounds: Bounds | None) -> None:
    """The watchdog's, which applies them too. But a series for each of thousands of DAGs would
    take many ticks to reach it, and hold up the signs of life behind them."""
    global _bounds
    _bounds = bounds


def count(counter: Counter, *labels: str, by: float = 1) -> None:
    with _lock:
        _increments.setdefault(_key(counter, labels), [0])[0] += by


def observe(histogram: Histogram, seconds: float, *labels: str) -> None:
    with _lock:
        numbers = _numbers_of(histogram, labels)
        numbers[0] += seconds
        numbers[1 + bisect_left(histogram.buckets, seconds)] += 1


def expect(metric: Counter | Histogram, *labels: str) -> None:
    """Begin a series at zero. Prometheus sees no increase in one that first appears at one."""
    if isinstance(metric, Counter):
        count(metric, *labels, by=0)
    else:
        with _lock:
            _numbers_of(metric, labels)


def set_gauges(levels: Iterable[Level]) -> None:
    """All of this service's at once. They lapse unless this is called every few seconds."""
    global _gauges
    series = (((gauge.name, *labels), [value]) for gauge, value, *labels in levels)
    bounded = list(summed(Bounds().apply(series)).items())
    with _lock:
        _gauges = bounded


def take() -> Update:
    global _increments, _gauges
    with _lock:
        increments, gauges, _increments, _gauges = _increments, _gauges, {}, None
    return Update(list(increments.items()), gauges)


def _key(metric: Metric, labels: tuple[str, ...]) -> Key:
    if _bounds and labels and metric.labels[0] is DAG:
        return metric.name, _bounds.admit(DAG, labels[0]), *labels[1:]
    return metric.name, *labels


def _numbers_of(histogram: Histogram, labels: tuple[str, ...]) -> Numbers:
    if (key := _key(histogram, labels)) not in _increments:
        _increments[key] = [0] * (len(histogram.buckets) + 2)
    return _increments[key]
