"""The wait for an application, in the triggerer."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from tradewind.operators.deferrable import DataTrigger
from tradewind.operators.spark.application import Memory
from tradewind.operators.spark.clusters import cluster_at
from tradewind.operators.spark.follower import Follower
from tradewind.operators.spark.site import Site
from tradewind.sdk.connections import Connection
from tradewind.sdk.triggers import TriggerEvent


@dataclass
class SparkApplicationTrigger(DataTrigger):
    """Its arguments are stored, so they only say where the Connection and the record are."""

    conn_id: str
    place: dict[str, Any]
    poll_interval: float

    def __post_init__(self) -> None:
        self._follower: Follower | None = None

    async def run(self) -> AsyncIterator[TriggerEvent]:
        follower = self._follower = await asyncio.to_thread(self._new_follower)
        while follower and not await asyncio.to_thread(follower.look):
            await asyncio.sleep(self.poll_interval)
        yield TriggerEvent(None)

    async def on_kill(self) -> None:
        self._follower = self._follower or await asyncio.to_thread(self._new_follower)
        if self._follower:
            await asyncio.to_thread(self._follower.kill)

    async def cleanup(self) -> None:
        if self._follower:
            await asyncio.to_thread(self._follower.close)

    def _new_follower(self) -> Follower | None:
        memory = Memory(**self.place)
        if not (application := memory.load()):
            return None
        cluster = cluster_at(Site.of(Connection.get(self.conn_id)), application.options)
        return Follower(cluster, memory, application)
