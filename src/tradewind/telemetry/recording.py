"""Recording metrics in a service. They wait here for a second, until its lifeline takes them."""

import threading
from bisect import bisect_left
from collections.abc import Iterable

from tradewind.telemetry.metrics import Counter, Gauge, Histogram
from tradewind.telemetry.series import Bounds, Key, Numbers, Series, Update, summed

Level = tuple[Gauge, float, *tuple[str, ...]]  # with the values of its labels

_lock = threading.Lock()
_increments: dict[Key, Numbers] = {}
_gauges: list[Series] | None = None


def count(counter: Counter, *labels: str, by: float = 1) -> None:
    with _lock:
        _increments.setdefault((counter.name, *labels), [0])[0] += by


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


def _numbers_of(histogram: Histogram, labels: tuple[str, ...]) -> Numbers:
    if (key := (histogram.name, *labels)) not in _increments:
        _increments[key] = [0] * (len(histogram.buckets) + 2)
    return _increments[key]
