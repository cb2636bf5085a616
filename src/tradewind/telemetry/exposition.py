"""Series, in Prometheus's text format.

Not by its client library, whose thirty modules every service and every probe would inherit.
"""

from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby

from tradewind.telemetry.metrics import DECLARED, PREFIX, Histogram, Metric
from tradewind.telemetry.series import Series, summed

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def text_of(series: Iterable[Series]) -> bytes:
    """A series that comes twice, as from two processes of one service, is summed."""
    by_name = groupby(sorted(summed(series).items()), key=lambda each: each[0][0])
    return "".join(line for name, its in by_name for line in _lines(DECLARED[name], its)).encode()


def _lines(metric: Metric, series: Iterable[Series]) -> Iterator[str]:
    name = PREFIX + metric.name
    yield f"# HELP {name} {metric.help}\n# TYPE {name} {type(metric).__name__.lower()}\n"
    for (_, *values), (value, *counts) in series:
        pairs = zip(metric.labels, values, strict=True)
        labels = [f'{label.name}="{text.translate(_ESCAPES)}"' for label, text in pairs]
        if isinstance(metric, Histogram):
            bounds = *map(float, metric.buckets), "+Inf"
            for bound, count in zip(bounds, accumulate(counts), strict=True):
                yield _sample(f"{name}_bucket", [*labels, f'le="{bound}"'], count)
            yield _sample(f"{name}_count", labels, sum(counts))
            yield _sample(f"{name}_sum", labels, value)
        else:
            yield _sample(name, labels, value)


def _sample(name: str, labels: list[str], value: float) -> str:
    braced = "{" + ",".join(labels) + "}" if labels else ""
    return f"{name}{braced} {float(value)}\n"
