"""Assets and their events."""

import logging
from typing import Any, NamedTuple

from tradewind.model.assets import AssetEventRecord, AssetKey, AssetSpec, Emission, keys_of
from tradewind.model.errors import TradewindError, did_you_mean
from tradewind.model.events import AddAssetEvent
from tradewind.operations import audit, dags, folder
from tradewind.protocol.requests import FindAssetEvents
from tradewind.sdk.assets import extra_as_json
from tradewind.store import assets
from tradewind.store.database import Database

log = logging.getLogger(__name__)


class Listed(NamedTuple):
    asset: AssetSpec
    awaited_by: list[str]  # DAG ids


def listed(database: Database) -> list[Listed]:
    known = _known(database)
    listeners: dict[AssetKey, set[str]] = {}
    for dag in dags.listed(database):
        for key in dag.spec.awaits.keys() if dag.spec.awaits else ():
            listeners.setdefault(key, set()).add(dag.spec.dag_id)
    found = []
    for asset in known:
        keys = keys_of(asset.name, asset.uri, None)
        found.append(Listed(asset, sorted({d for key in keys for d in listeners.get(key, ())})))
    named = {key for asset in known for key in keys_of(asset.name, asset.uri, None)}
    for key, dag_ids in listeners.items():
        if key.by != "alias" and key not in named:
            waiting = ", ".join(sorted(dag_ids))
            log.warning("%s waits for %r, but no DAG defines such an asset.", waiting, key.value)
    return found


def events(
    database: Database, name_or_uri: str | None, limit: int | None
) -> list[AssetEventRecord]:
    """Newest first, with those of test runs."""

    def of(key: AssetKey | None) -> list[AssetEventRecord]:
        request = FindAssetEvents(key=key, ascending=False, limit=limit)
        return database.listing(lambda connection: assets.events(connection, request))

    if not name_or_uri:
        return of(None)
    through_alias = of(AssetKey("alias", name_or_uri.strip()))
    return through_alias or of(AssetKey("uri", _find(database, name_or_uri).uri))


def emit(database: Database, name_or_uri: str, extra: dict[str, Any]) -> AssetSpec:
    """Record that something outside has updated an asset."""
    asset = _find(database, name_or_uri)
    emit_of(database, asset, extra)
    return asset


def emit_of(database: Database, asset: AssetSpec, extra: dict[str, Any]) -> Emission:
    try:
        emission = Emission(asset, extra_as_json(extra, "the event"))
    except ValueError as error:
        raise TradewindError(str(error)) from None
    audit.order(database, AddAssetEvent(emission))
    return emission


def _known(database: Database) -> list[AssetSpec]:
    folder.catch_up(database)
    with database.read() as connection:
        born = [each.asset for each in assets.born_of_aliases(connection)]
        found = *born, *assets.declared(connection)
    return sorted({each.uri: each for each in found}.values(), key=lambda each: each.name)


def _find(database: Database, name_or_uri: str) -> AssetSpec:
    known, wanted = _known(database), name_or_uri.strip()
    found = [each for each in known if wanted in (each.name, each.uri)]
    if len(found) > 1:
        uris = " and ".join(each.uri for each in found)
        raise TradewindError(
            f"{wanted!r} stands for several assets, with the URIs {uris}. Give a URI that is no "
            "other's name, or have the DAG files agree on one asset."
        )
    if not found:
        names = {key for each in known for key in (each.name, each.uri)}
        raise TradewindError(
            f"There is no asset {wanted!r}.{did_you_mean(wanted, names)} "
            "See `tradewind assets list`."
        )
    return found[0]
