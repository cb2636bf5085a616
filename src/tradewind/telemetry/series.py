"""The numbers of each series, and the bound on how many series there are."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import zip_longest

from msgspec import Struct

from tradewind.config import settings
from tradewind.telemetry.metrics import DAG, DECLARED, Label

OTHER = "(other)"  # which is no DAG's id
MOST_VALUES = 100  # of a label other than `dag_id`

Key = tuple[str, ...]  # a metric's name, and then the value of each of its labels
# Of a counter or a gauge, its value. Of a histogram, its sum and then the count in each bucket.
Numbers = list[float]
Series = tuple[Key, Numbers]


class Update(Struct, frozen=True, omit_defaults=True):
    """What a service has recorded since its last."""

    increments: list[Series] = []
    gauges: list[Series] | None = None  # all of them, if they have been set


class Bounds:
    """The first values of a label keep their names. Later ones share one, so sums stay right."""

    def __init__(self) -> None:
        self._most = {DAG.name: settings.MOST_DAG_LABELS.get()}
        self._admitted: defaultdict[str, set[str]] = defaultdict(set)

    def apply(self, series: Iterable[Series]) -> Iterable[Series]:
        for (name, *values), numbers in series:
            yield (name, *map(self.admit, DECLARED[name].labels, values)), numbers

    def admit(self, label: Label, value: str) -> str:
        if label.values:
            return value if value in label.values else OTHER
        admitted = self._admitted[label.name]
        if len(admitted) < self._most.get(label.name, MOST_VALUES):
            admitted.add(value)
        return value if value in admitted else OTHER


def add_to(totals: dict[Key, Numbers], series: Iterable[Series]) -> None:
    for key, numbers in series:
        totals[key] = [a + b for a, b in zip_longest(totals.get(key, ()), numbers, fillvalue=0)]


def summed(series: Iterable[Series]) -> Mapping[Key, Numbers]:
    add_to(totals := dict[Key, Numbers](), series)
    return totals
