"""Assets, which Airflow 2 calls datasets: data that tasks update and DAGs are scheduled on."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, Literal
from urllib.parse import parse_qsl, urlencode, urlsplit, urlunsplit

from tradewind.model.assets import (
    MAX_ASSET_NAME_BYTES,
    MAX_EXTRA_BYTES,
    AssetKey,
    AssetSpec,
    Combination,
    Condition,
)
from tradewind.model.text import storable
from tradewind.protocol.requests import FindAsset
from tradewind.protocol.runtime import ask
from tradewind.sdk.exceptions import AirflowNotFoundException
from tradewind.sdk.triggers import BaseTrigger


class BaseAsset:
    """What a DAG can be scheduled on. `a & b` waits for both, and `a | b` for either."""

    def __and__(self, other: "BaseAsset") -> "AssetAll":
        return AssetAll(*self._parts_of(AssetAll), other)

    def __or__(self, other: "BaseAsset") -> "AssetAny":
        return AssetAny(*self._parts_of(AssetAny), other)

    def _parts_of(self, kind: type["_Combined"]) -> tuple["BaseAsset", ...]:
        return self.objects if type(self) is kind and isinstance(self, _Combined) else (self,)

    def _condition(self) -> Condition:
        raise NotImplementedError

    def _assets(self) -> Iterator["Asset"]:
        return iter(())


@dataclass(frozen=True)
class AssetWatcher:
    """A trigger whose every event counts as an update of the asset that has it."""

    name: str
    trigger: BaseTrigger


@dataclass(frozen=True, kw_only=True)
class AssetAccessControl:
    """Airflow's rules between teams. Tradewind has no teams, and the loader says so."""

    producer_teams: Iterable[str] = ()
    consumer_teams: Iterable[str] | None = None
    allow_global: bool = True


class Asset(BaseAsset):
    """Give a name, a URI or both. Two assets are the same if their URIs are."""

    asset_type: ClassVar[str] = "asset"

    def __init__(
        self,
        name: str | None = None,
        uri: str | os.PathLike[str] | None = None,
        *,
        group: str | None = None,
        extra: Mapping[str, Any] | None = None,
        watchers: Iterable[AssetWatcher] | None = None,
        access_control: AssetAccessControl | None = None,
    ) -> None:
        if name is None and uri is None:
            raise TypeError(f"{type(self).__name__}() needs a name or a URI.")
        self.uri = _normal_uri(_identifier("URI", name if uri is None else uri))
        # A name that is a URI must not give away the password that the URI has lost.
        self.name = _without_password(_identifier("name", uri if name is None else name))
        self.group = _identifier("group", group or self.asset_type)
        self.extra = dict(extra or {})
        self.watchers = list(watchers or ())
        self.access_control = access_control

    @staticmethod
    def ref(*, name: str = "", uri: str = "") -> "AssetRef":
        """The asset that some DAG file defines with this name, or with this URI."""
        if bool(name) == bool(uri):
            raise TypeError("Asset.ref() takes either name= or uri=.")
        return AssetNameRef(name) if name else AssetUriRef(uri)

    @property
    def normalized_uri(self) -> str:
        return self.uri

    def __fspath__(self) -> str:
        return self.uri

    def __eq__(self, other: object) -> bool:
        return self.uri == other.uri if isinstance(other, Asset) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.uri)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(name={self.name!r}, uri={self.uri!r}, extra={self.extra!r})"

    def _condition(self) -> AssetKey:
        return AssetKey("uri", self.uri)

    def _assets(self) -> Iterator["Asset"]:
        yield self

    def _spec(self) -> AssetSpec:
        extra = extra_as_json(self.extra, f"asset {self.name!r}")
        return AssetSpec(self.name, self.uri, self.group, extra)


class Dataset(Asset):
    """Also takes Airflow 2's arguments, `Dataset(uri, extra)`."""

    asset_type = "dataset"

    def __init__(self, name: Any = None, uri: Any = None, **options: Any) -> None:
        if isinstance(uri, Mapping):
            uri, options["extra"] = None, uri
        super().__init__(name, uri, **options)


class Model(Asset):
    asset_type = "model"


class AssetRef(BaseAsset):
    def _condition(self) -> AssetKey:
        raise NotImplementedError

    def _resolve(self) -> Asset:
        key = self._condition()
        if not (found := ask(FindAsset(key=key))):
            raise AirflowNotFoundException(
                f"No DAG has an asset whose {key.by} is {key.value!r}. See `tradewind assets list`."
            )
        return asset_of(found)


@dataclass(frozen=True)
class AssetNameRef(AssetRef):
    name: str

    def _condition(self) -> AssetKey:
        return AssetKey("name", _identifier("name", self.name))


@dataclass(frozen=True)
class AssetUriRef(AssetRef):
    uri: str

    def _condition(self) -> AssetKey:
        return AssetKey("uri", _normal_uri(_identifier("URI", self.uri)))


@dataclass(frozen=True)
class AssetAlias(BaseAsset):
    """Stands for the assets that a task only names once it runs."""

    name: str
    _: KW_ONLY
    group: str = field(default="asset", compare=False)

    def _condition(self) -> AssetKey:
        return AssetKey("alias", _identifier("alias", self.name))


class _Combined(BaseAsset):
    _needs: ClassVar[Literal["all", "any"]]

    def __init__(self, *objects: BaseAsset) -> None:
        for part in objects:
            if not isinstance(part, BaseAsset):
                raise TypeError(f"{part!r} is not an asset. Write it as Asset({part!r}).")
        self.objects = objects

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(self.objects)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.objects))})"

    def _condition(self) -> Condition:
        parts = tuple(part._condition() for part in self.objects)
        return parts[0] if len(parts) == 1 else Combination(self._needs, parts)

    def _assets(self) -> Iterator[Asset]:
        for part in self.objects:
            yield from part._assets()


class AssetAll(_Combined):
    _needs = "all"


class AssetAny(_Combined):
    _needs = "any"


def asset_of(spec: AssetSpec) -> Asset:
    return Asset(spec.name, spec.uri, group=spec.group, extra=json.loads(spec.extra))


def extra_as_json(extra: object, owner: str) -> str:
    try:
        text = json.dumps(extra)
    except (TypeError, ValueError) as error:
        raise TypeError(f"The extra of {owner} must hold only JSON's types: {error}.") from None
    if len(text) > MAX_EXTRA_BYTES:
        raise ValueError(
            f"The extra of {owner} takes {len(text):,} bytes, and the limit is "
            f"{MAX_EXTRA_BYTES:,}. Save the data elsewhere, and give its address."
        )
    return text


def _identifier(what: str, value: object) -> str:
    text = str(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or not text.strip() or storable(text) != text:
        raise ValueError(f"An asset's {what} must be some text, not {value!r}.")
    if len(text.encode()) > MAX_ASSET_NAME_BYTES:
        raise ValueError(
            f"An asset's {what} may take {MAX_ASSET_NAME_BYTES} bytes. Shorten {text[:60]!r}..."
        )
    return str(text)


def _normal_uri(text: str) -> str:
    """One spelling of those that Airflow takes for the same."""
    parts = urlsplit(_without_password(text))
    if not parts.scheme or parts.scheme.startswith("x-"):
        return text
    query = urlencode(sorted(parse_qsl(parts.query)))
    return urlunsplit(parts._replace(path=parts.path.rstrip("/") or "/", query=query, fragment=""))


def _without_password(text: str) -> str:
    parts = urlsplit(text)
    return text.replace(f"{parts.netloc.rpartition('@')[0]}@", "", 1) if parts.password else text
