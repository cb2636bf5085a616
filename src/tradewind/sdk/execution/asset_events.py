"""The asset events that a task can read: those of its inlets, and those that started its run."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, Self, TypeVar

from msgspec.structs import replace

from tradewind.model.assets import AssetEventRecord, AssetKey, AssetSpec, keys_of
from tradewind.protocol.requests import FindAssetEvents, FindRuns
from tradewind.protocol.runtime import ask
from tradewind.sdk import timezone
from tradewind.sdk.assets import Asset, AssetAlias, AssetRef, asset_of
from tradewind.sdk.execution.dag_run import DagRun
from tradewind.sdk.execution.task_instance import TaskInstance

T = TypeVar("T")


class AssetEvent:
    partition_key = None

    def __init__(self, record: AssetEventRecord) -> None:
        self._record = record
        self.id, self.timestamp = record.id, timezone.convert_to_utc(record.at)
        self.uri, self.extra = record.uri, json.loads(record.extra)
        spec = AssetSpec(record.name, record.uri, record.asset_group, record.asset_extra)
        self.asset = self.dataset = asset_of(spec)
        self.source_aliases = [AssetAlias(record.alias)] if record.alias else []
        self.source_dag_id, self.source_run_id = record.dag_id, record.run_id
        self.source_task_id, self.source_map_index = record.task_id, record.map_index

    def __repr__(self) -> str:
        source = f" from {self.source_dag_id}.{self.source_task_id}" if self.source_dag_id else ""
        return f"<AssetEvent of {self.uri} at {self.timestamp}{source}: {self.extra}>"

    @cached_property
    def source_dag_run(self) -> DagRun | None:
        if not (self.source_dag_id and self.source_run_id):
            return None
        found = ask(FindRuns(dag_id=self.source_dag_id, run_ids=(self.source_run_id,)))
        return DagRun(found[0]) if found else None

    @cached_property
    def source_task_instance(self) -> TaskInstance | None:
        run, task_id = self.source_dag_run, self.source_task_id
        index = self.source_map_index
        return run.get_task_instance(task_id, map_index=index) if run and task_id else None


class ByAsset(Mapping[Any, T]):
    """Takes an asset, a reference, an alias or a URI. Templates have these methods for that."""

    def for_asset(self, *, name: str = "", uri: str = "") -> T:
        return self[Asset(name, uri) if name and uri else Asset.ref(name=name, uri=uri)]

    def for_asset_alias(self, *, name: str) -> T:
        return self[AssetAlias(name)]


class EventHistory(Sequence[AssetEvent]):
    """The events of one asset or alias, oldest first. They are fetched when they are read."""

    def __init__(self, request: FindAssetEvents) -> None:
        self._request = request

    def after(self, after: datetime | str) -> Self:
        return type(self)(replace(self._request, after=_moment(after)))

    def before(self, before: datetime | str) -> Self:
        return type(self)(replace(self._request, before=_moment(before)))

    def ascending(self, ascending: bool = True) -> Self:
        return type(self)(replace(self._request, ascending=ascending))

    def limit(self, limit: int) -> Self:
        return type(self)(replace(self._request, limit=limit))

    def __len__(self) -> int:
        return len(self._events)

    def __iter__(self) -> Iterator[AssetEvent]:
        return iter(self._events)

    def __getitem__(self, index: Any) -> Any:
        request = self._request
        # `events[-1]` is the usual use, and must not cost years of history.
        if index == -1 and request.limit is None and "_events" not in vars(self):
            return self.ascending(not request.ascending).limit(1)[0]
        return self._events[index]

    def __repr__(self) -> str:
        return repr(self._events)

    @cached_property
    def _events(self) -> list[AssetEvent]:
        return [AssetEvent(record) for record in ask(self._request)]


class InletEvents(ByAsset[EventHistory]):
    """Also takes a position among the task's inlets."""

    def __init__(self, inlets: Sequence[object], run: DagRun) -> None:
        self._inlets, self._run = inlets, run

    def __getitem__(self, key: Any) -> EventHistory:
        key = self._inlets[key] if isinstance(key, int) else key
        if isinstance(key, str):
            key = next((each for each in self if getattr(each, "name", None) == key), key)
        return EventHistory(FindAssetEvents(key=_key_of(key), asker=self._run.id))

    def __iter__(self) -> Iterator[object]:
        return iter(self._inlets)

    def __len__(self) -> int:
        return len(self._inlets)


class TriggeringEvents(ByAsset[list[AssetEvent]]):
    """Its keys are assets or, on rule set 2, their URIs. Any other asset gives an empty list."""

    def __init__(self, run: DagRun, *, by_uri: bool) -> None:
        self._run, self._by_uri = run, by_uri

    def __getitem__(self, key: Any) -> list[AssetEvent]:
        wanted = _key_of(key)
        return [
            event
            for event in self._run.consumed_asset_events
            if wanted in keys_of(event.asset.name, event.uri, event._record.alias)
        ]

    def __contains__(self, key: object) -> bool:
        return bool(self[key])

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] or default

    def __iter__(self) -> Iterator[Asset | str]:
        events = self._run.consumed_asset_events
        return iter(dict.fromkeys(each.uri if self._by_uri else each.asset for each in events))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))


def _key_of(key: object) -> AssetKey:
    key = Asset(key) if isinstance(key, str) else key
    if not isinstance(key, Asset | AssetAlias | AssetRef):
        raise KeyError(f"{key!r} is not an asset, an alias or a URI.")
    return key._condition()


def _moment(value: datetime | str) -> datetime:
    return timezone.plain_utc(timezone.parse(value) if isinstance(value, str) else value)
