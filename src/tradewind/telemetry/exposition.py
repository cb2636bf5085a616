"""Series, in Prometheus's text format."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby
from typing import cast

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client import metrics_core as families
from prometheus_client.utils import floatToGoString

from tradewind.telemetry.metrics import DECLARED, PREFIX, Counter, Histogram, Metric
from tradewind.telemetry.series import Series, summed

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def text_of(series: Iterable[Series]) -> bytes:
    """A series that comes twice, as from two processes of one service, is summed."""
    return generate_latest(cast(CollectorRegistry, _Collector(series)))


class _Collector:
    def __init__(self, series: Iterable[Series]) -> None:
        self._series = sorted(summed(series).items())

    def collect(self) -> Iterator[families.Metric]:
        for name, its in groupby(self._series, key=lambda series: series[0][0]):
            yield _family(DECLARED[name], its)


def _family(metric: Metric, series: Iterable[Series]) -> families.Metric:
    name, labels = PREFIX + metric.name, [label.name for label in metric.labels]
    if isinstance(metric, Histogram):
        histogram = families.HistogramMetricFamily(name, metric.help, labels=labels)
        bounds = [*map(floatToGoString, metric.buckets), "+Inf"]
        for key, (total, *counts) in series:
            histogram.add_metric(key[1:], [*zip(bounds, accumulate(counts), strict=True)], total)
        return histogram
    is_counter = isinstance(metric, Counter)
    kind = families.CounterMetricFamily if is_counter else families.GaugeMetricFamily
    family = kind(name, metric.help, labels=labels)
    for key, (value,) in series:
        family.add_metric(key[1:], value)
    return family
