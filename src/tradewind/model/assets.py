"""Assets: the data that tasks say they have updated, and that DAGs wait for."""

from collections.abc import Container, Iterator
from datetime import datetime
from typing import Literal

from msgspec import Struct

MAX_ASSET_NAME_BYTES = 1500  # of a name, a URI or an alias
MAX_EXTRA_BYTES = 2**18


class AssetKey(Struct, frozen=True, tag=True):
    """One way to pick out events."""

    by: Literal["uri", "name", "alias"]
    value: str

    def is_met(self, heard: Container["AssetKey"]) -> bool:
        return self in heard

    def keys(self) -> Iterator["AssetKey"]:
        yield self

    def __str__(self) -> str:
        return self.value


class Combination(Struct, frozen=True, tag=True):
    needs: Literal["all", "any"]
    parts: tuple["Condition", ...]

    def is_met(self, heard: Container[AssetKey]) -> bool:
        verdicts = [part.is_met(heard) for part in self.parts]
        return any(verdicts) and (self.needs == "any" or all(verdicts))

    def keys(self) -> Iterator[AssetKey]:
        for part in self.parts:
            yield from part.keys()

    def __str__(self) -> str:
        texts = (f"({part})" if isinstance(part, Combination) else str(part) for part in self.parts)
        return (" & " if self.needs == "all" else " | ").join(texts)


Condition = AssetKey | Combination


class WatcherSpec(Struct, frozen=True):
    """A trigger whose every event is an event of the asset."""

    name: str
    trigger_class: str
    trigger_kwargs: bytes


class AssetSpec(Struct, frozen=True, omit_defaults=True):
    name: str
    uri: str
    group: str = "asset"
    extra: str = "{}"  # JSON, in ASCII
    watchers: tuple[WatcherSpec, ...] = ()  # only in the DAGs that are scheduled on it


class Watch(Struct, frozen=True):
    asset: AssetSpec
    watcher: WatcherSpec


class Emission(Struct, frozen=True, omit_defaults=True):
    asset: AssetSpec
    extra: str = "{}"  # JSON, in ASCII
    alias: str | None = None


class AssetEventRecord(Struct, kw_only=True):
    id: int
    at: datetime
    name: str
    uri: str
    asset_group: str
    asset_extra: str
    alias: str | None
    extra: str
    # Where it came from, if from a task:
    dag_id: str | None = None
    run_id: str | None = None
    task_id: str | None = None
    map_index: int = -1
    data_interval_start: datetime | None = None
    data_interval_end: datetime | None = None


class Heard(Struct):
    """What a DAG knows of the events that no run of it has taken yet."""

    keys: set[AssetKey] = set()
    start: datetime | None = None  # of the data intervals that they came from
    end: datetime | None = None

    def add(self, keys: list[AssetKey], start: datetime | None, end: datetime | None) -> None:
        self.keys.update(keys)
        self.start = min(filter(None, (self.start, start)), default=None)
        self.end = max(filter(None, (self.end, end)), default=None)


def keys_of(name: str, uri: str, alias: str | None) -> list[AssetKey]:
    keys = [AssetKey("name", name), AssetKey("uri", uri)]
    return [*keys, AssetKey("alias", alias)] if alias else keys
