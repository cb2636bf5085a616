"""Assets and their events."""

from typing import Any, NamedTuple

from tradewind.model.assets import AssetEventRecord, AssetKey, AssetSpec, Emission, keys_of
from tradewind.model.errors import TradewindError, did_you_mean
from tradewind.model.events import AddAssetEvent
from tradewind.operations import dags, folder
from tradewind.protocol.requests import FindAssetEvents
from tradewind.scheduler import orders
from tradewind.sdk.assets import extra_as_json
from tradewind.store import assets
from tradewind.store.database import Database


class Listed(NamedTuple):
    asset: AssetSpec
    awaited_by: list[str]  # DAG ids


def listed(database: Database) -> list[Listed]:
    folder.catch_up(database)
    listeners: dict[AssetKey, set[str]] = {}
    for dag in dags.listed(database):
        for key in dag.spec.awaits.keys() if dag.spec.awaits else ():
            listeners.setdefault(key, set()).add(dag.spec.dag_id)
    with database.read() as connection:
        declared = assets.declared(connection)
    found = []
    for asset in declared:
        keys = keys_of(asset.name, asset.uri, None)
        found.append(Listed(asset, sorted({d for key in keys for d in listeners.get(key, ())})))
    return found


def events(database: Database, name_or_uri: str | None, limit: int) -> list[AssetEventRecord]:
    """Newest first, with those of test runs."""
    key = AssetKey("uri", _find(database, name_or_uri).uri) if name_or_uri else None
    with database.read() as connection:
        return assets.events(connection, FindAssetEvents(key=key, ascending=False, limit=limit))


def emit(database: Database, name_or_uri: str, extra: dict[str, Any]) -> AssetSpec:
    """Record that something outside has updated an asset."""
    asset = _find(database, name_or_uri)
    try:
        emission = Emission(asset, extra_as_json(extra, "the event"))
    except ValueError as error:
        raise TradewindError(str(error)) from None
    orders.send(database, AddAssetEvent(emission))
    return asset


def _find(database: Database, name_or_uri: str) -> AssetSpec:
    folder.catch_up(database)
    with database.read() as connection:
        known = {key: each for each in assets.declared(connection) for key in (each.name, each.uri)}
    if (wanted := name_or_uri.strip()) not in known:
        raise TradewindError(
            f"No DAG names an asset {wanted!r}.{did_you_mean(wanted, known)} "
            "See `tradewind assets list`."
        )
    return known[wanted]
