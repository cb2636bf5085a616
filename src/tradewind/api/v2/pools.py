"""Pools."""

from collections.abc import Sequence
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import Depends
from msgspec.structs import replace

from tradewind.api.fields import Body, Mask, Team, Text, Whole
from tradewind.api.filters import Sieve, fields, search
from tradewind.api.replies import Reply
from tradewind.api.routing import Routes, Seen
from tradewind.api.v2 import bulk
from tradewind.api.v2.common import V2
from tradewind.model import records
from tradewind.model.access import Right
from tradewind.model.errors import TradewindError
from tradewind.model.query import Query
from tradewind.model.spec import DEFAULT_POOL
from tradewind.operations import pools
from tradewind.operations.browsing import resources
from tradewind.operations.browsing.view import View

_ONE = "/pools/{pool_name:path}"

routes = Routes(V2, "Pools")

_POOLS = Sieve(
    search("pool_name", "name"), orders=fields("name", id="name", pool="name"), usual_order=["name"]
)


class PoolBody(Body):
    name: Text
    slots: Whole
    description: Text | None = None
    include_deferred: bool = False
    team_name: Team = None

    def record(self) -> records.Pool:
        return records.Pool(self.name, self.slots, self.description or "", self.include_deferred)


class PoolPatchBody(Body):
    pool: Text | None = None
    slots: Whole | None = None
    description: Text | None = None
    include_deferred: bool | None = None
    team_name: Team = None


class Pool(Reply, kw_only=True):
    name: str
    slots: int
    description: str | None
    include_deferred: bool
    occupied_slots: int
    running_slots: int
    queued_slots: int
    scheduled_slots: int
    deferred_slots: int
    open_slots: int  # -1, as `slots` is, for no limit
    team_name: None = None


class Pools(Reply):
    pools: list[Pool]
    total_entries: int


@routes.get("/pools", Right.OBSERVE)
def get_pools(view: Seen, query: Annotated[Query, Depends(_POOLS)]) -> Pools:
    found = resources.pools(view, query)
    return Pools(pools=list(map(_pool_of, found.items)), total_entries=found.total)


@routes.get(_ONE, Right.OBSERVE)
def get_pool(view: Seen, pool_name: str) -> Pool:
    return _pool_of(resources.pool(view, pool_name))


@routes.post("/pools", Right.CONFIGURE, status=HTTPStatus.CREATED)
def post_pool(view: Seen, body: PoolBody) -> Pool:
    pools.add(view.database, body.record())
    return get_pool(view, body.name)


@routes.patch(_ONE, Right.CONFIGURE)
def patch_pool(view: Seen, pool_name: str, body: PoolPatchBody, update_mask: Mask = None) -> Pool:
    changes = body.changes(update_mask)
    if changes.get("pool") not in (None, pool_name):
        raise TradewindError("A pool's name cannot change, as tasks go by it. Create another.")
    _change(view, pool_name, changes)
    return get_pool(view, pool_name)


@routes.delete(_ONE, Right.CONFIGURE)
def delete_pool(view: Seen, pool_name: str) -> None:
    _Pools(view).delete(pool_name)


@routes.patch("/pools", Right.CONFIGURE)
def bulk_pools(view: Seen, body: bulk.Bulk[PoolBody]) -> bulk.Outcomes:
    return bulk.carry_out(body, _Pools(view))


class _Pools:
    def __init__(self, view: View) -> None:
        self._view = view

    def name_of(self, entity: PoolBody | str) -> str:
        return entity if isinstance(entity, str) else entity.name

    def exists(self, entity: PoolBody | str) -> bool:
        return pools.exists(self._view.database, self.name_of(entity))

    def put(self, entity: PoolBody) -> None:
        pools.put(self._view.database, entity.record())

    def update(self, entity: PoolBody, mask: Sequence[str] | None) -> None:
        _change(self._view, entity.name, entity.changes(mask))

    def delete(self, entity: PoolBody | str) -> None:
        if self.name_of(entity) == DEFAULT_POOL:
            raise TradewindError(f"{DEFAULT_POOL} cannot be deleted. Change its slots instead.")
        pools.delete(self._view.database, self.name_of(entity))


def _change(view: View, name: str, changes: dict[str, Any]) -> None:
    new = {
        key: changes[key] for key in ("slots", "include_deferred") if changes.get(key) is not None
    }
    new |= {"description": changes["description"] or ""} if "description" in changes else {}
    pools.put(view.database, replace(pools.find(view.database, name), **new))


def _pool_of(use: resources.PoolUse) -> Pool:
    pool = use.pool
    return Pool(
        name=pool.name,
        slots=pool.slots,
        description=pool.description or None,
        include_deferred=pool.include_deferred,
        occupied_slots=use.occupied,
        running_slots=use.running,
        queued_slots=use.queued,
        scheduled_slots=use.scheduled,
        deferred_slots=use.deferred,
        open_slots=-1 if pool.slots < 0 else max(pool.slots - use.occupied, 0),
    )
