"""The asset events that a task gives rise to if it succeeds."""

import logging
from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from tradewind.model.assets import AssetKey, Emission
from tradewind.sdk.assets import Asset, AssetAlias, AssetRef, extra_as_json
from tradewind.sdk.execution.asset_events import ByAsset

log = logging.getLogger("airflow.task")


@dataclass
class Metadata:
    """What a task yields to give an event its `extra`, or to name an asset for an alias."""

    asset: Asset | AssetRef | str
    extra: Mapping[str, Any] = field(default_factory=dict)
    alias: AssetAlias | str | None = None

    def __init__(
        self,
        asset: Any = None,
        extra: Mapping[str, Any] | None = None,
        alias: AssetAlias | str | None = None,
        *,
        target: Any = None,  # the older spelling of `asset`
    ) -> None:
        self.asset, self.extra, self.alias = asset or target, extra or {}, alias


@dataclass
class OutletEvent:
    key: Asset | AssetAlias
    extra: dict[str, Any] = field(default_factory=dict)
    added: list[tuple[Asset, Mapping[str, Any]]] = field(default_factory=list)

    def add(self, asset: Asset | AssetRef | str, extra: Mapping[str, Any] | None = None) -> None:
        """Record an event of `asset`, through this alias."""
        if not isinstance(self.key, AssetAlias):
            raise TypeError(f"Only an alias has add(). For {self.key.name!r}, set `extra`.")
        self.added.append((_as_asset(asset), extra or {}))

    def emissions(self) -> Iterator[Emission]:
        owner = f"the event of {self.key.name!r}"
        if isinstance(self.key, Asset):
            yield Emission(self.key._spec(), extra_as_json(self.extra, owner))
        for asset, extra in self.added:
            yield Emission(asset._spec(), extra_as_json(extra, owner), self.key.name)


class OutletEvents(ByAsset[OutletEvent]):
    def __init__(self, outlets: Iterable[object]) -> None:
        self._outlets = outlets
        self._events: dict[Asset | AssetAlias, OutletEvent] = {}

    def __getitem__(self, key: Any) -> OutletEvent:
        found = self._declared(key) or (key if isinstance(key, AssetAlias) else _as_asset(key))
        return self._events.setdefault(found, OutletEvent(found))

    def __iter__(self) -> Iterator[Asset | AssetAlias]:
        return iter(self._events)

    def __len__(self) -> int:
        return len(self._events)

    def take_from(self, generator: Generator[Any, None, Any]) -> Any:
        """Run a function that yields `Metadata`, and give what it returns."""
        while True:
            try:
                item = next(generator)
            except StopIteration as end:
                return end.value
            if not isinstance(item, Metadata):
                log.warning("A task may yield only Metadata, so %.80r is dropped.", item)
            elif alias := item.alias:
                alias = alias if isinstance(alias, AssetAlias) else AssetAlias(alias)
                self[alias].add(item.asset, item.extra)
            else:
                self[item.asset].extra.update(item.extra)

    def emissions(self, outlets: Iterable[object]) -> tuple[Emission, ...]:
        """`outlets` are the task's as they are at its end."""
        assets = (each for each in outlets if isinstance(each, Asset | AssetAlias | AssetRef))
        declared = {self[each].key for each in assets}
        for stray in self._events.keys() - declared:
            if self._events[stray].extra or self._events[stray].added:
                log.warning("%r is not among the task's outlets, so it gets no event.", stray)
        events = (event for key, event in self._events.items() if key in declared)
        return tuple(dict.fromkeys(each for event in events for each in event.emissions()))

    def _declared(self, key: object) -> Asset | AssetAlias | None:
        """The outlet itself, whose name, group and extra a key may lack."""
        for outlet in self._outlets:
            if isinstance(outlet, Asset | AssetAlias) and _names(key, outlet):
                return outlet
        return None


def _names(key: object, outlet: Asset | AssetAlias) -> bool:
    if isinstance(key, AssetRef) and isinstance(outlet, Asset):
        return key._condition() in (outlet._condition(), AssetKey("name", outlet.name))
    return key in (outlet, outlet.name)


def _as_asset(key: Asset | AssetRef | str) -> Asset:
    if isinstance(key, AssetRef):
        return key._resolve()
    return key if isinstance(key, Asset) else Asset(key)
