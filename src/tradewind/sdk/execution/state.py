"""The values that a task keeps from one try to the next, and those that go with an asset."""

import hashlib
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from tradewind.config import settings
from tradewind.protocol.requests import GetState, SetState, StateOwner
from tradewind.protocol.runtime import ask
from tradewind.sdk import values
from tradewind.sdk.assets import Asset, AssetRef

NEVER_EXPIRE = timedelta.max


class StateStore:
    def __init__(self, owner: StateOwner) -> None:
        self._state_owner = owner

    def get(self, key: str, default: Any = None) -> Any:
        data = ask(GetState(owner=self._owner(), key=key))
        return default if data is None else values.decode(data)

    def set(self, key: str, value: Any, *, retention: timedelta | None = None) -> None:
        if value is None:
            raise ValueError(f"State {key!r} cannot be None. Call delete({key!r}) to remove it.")
        data = values.encode(value)
        if 0 < (limit := settings.MAX_STATE_BYTES.get()) < len(data):
            raise ValueError(
                f"State {key!r} takes {len(data):,} bytes, and the limit is {limit:,}. Save the "
                f"data elsewhere and keep its address, or raise {settings.MAX_STATE_BYTES}."
            )
        retention = self._default_retention() if retention is None else retention
        expires = None if retention == NEVER_EXPIRE else datetime.now(UTC) + retention
        ask(SetState(owner=self._owner(), key=key, value=data, expires=expires))

    def delete(self, key: str) -> None:
        ask(SetState(owner=self._owner(), key=key))

    def clear(self) -> None:
        ask(SetState(owner=self._owner()))

    async def aget(self, key: str, default: Any = None) -> Any:
        return await _aside(self.get, key, default)

    async def aset(self, key: str, value: Any, *, retention: timedelta | None = None) -> None:
        await _aside(self.set, key, value, retention=retention)

    async def adelete(self, key: str) -> None:
        await _aside(self.delete, key)

    async def aclear(self) -> None:
        await _aside(self.clear)

    def _owner(self) -> StateOwner:
        return self._state_owner

    def _default_retention(self) -> timedelta:
        return NEVER_EXPIRE


class TaskStateStore(StateStore):
    def _default_retention(self) -> timedelta:
        return timedelta(days=settings.STATE_RETENTION_DAYS.get()) or NEVER_EXPIRE


class AssetStateStores(StateStore):
    """Index it with an asset. For a task that has only one, it is that asset's store itself."""

    def __init__(self, inlets_and_outlets: Iterable[object]) -> None:
        self._assets = [each for each in inlets_and_outlets if isinstance(each, Asset | AssetRef)]

    def __getitem__(self, asset: Asset | AssetRef) -> StateStore:
        if (uri := _uri_of(asset)) not in map(_uri_of, self._assets):
            raise KeyError(f"{asset!r} is not among the task's inlets or outlets. Add it to them.")
        # A URI may be longer than a name is allowed to be.
        return StateStore(StateOwner(hashlib.sha256(uri.encode()).hexdigest()))

    def _owner(self) -> StateOwner:
        if (count := len(set(map(_uri_of, self._assets)))) != 1:
            raise ValueError(
                f"The task has {count} assets among its inlets and outlets. "
                "Name one, as in asset_state_store[asset]."
            )
        return self[self._assets[0]]._owner()


def _uri_of(asset: Asset | AssetRef) -> str:
    return (asset._resolve() if isinstance(asset, AssetRef) else asset).uri


async def _aside(function: Any, *args: Any, **kwargs: Any) -> Any:
    import asyncio  # which would otherwise weigh on every task's process

    return await asyncio.to_thread(function, *args, **kwargs)
