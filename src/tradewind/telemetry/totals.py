"""In the watchdog: what one service has recorded, over all its lives."""

from collections.abc import Iterable

from tradewind.telemetry.series import Bounds, Key, Numbers, Series, Update, add_to

# With the two ticks that they may take to get here, gauges last less long than a lease. So those
# of a leader that hangs have lapsed when its successor's appear, and no sum counts both.
_TICKS_OF_A_GAUGE = 4


class Totals:
    def __init__(self) -> None:
        self.bounds = Bounds()
        self._sums: dict[Key, Numbers] = {}
        self._gauges: list[Series] = []
        self._age = 0

    @property
    def has_gauges(self) -> bool:
        return bool(self._gauges)

    def series(self) -> list[Series]:
        return [*self._sums.items(), *self._gauges]

    def tick(self, updates: Iterable[Update]) -> None:
        """Once for each of the watchdog's ticks, with all that has come since the last."""
        self._age += 1
        for update in updates:
            add_to(self._sums, self.bounds.apply(update.increments))
            if update.gauges is not None:
                self._gauges, self._age = update.gauges, 0
        if self._age >= _TICKS_OF_A_GAUGE:
            self.drop_gauges()

    def drop_gauges(self) -> None:
        self._gauges = []
