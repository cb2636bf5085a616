"""Keeping a trigger running for each asset watcher. Under a lease, so that each runs only once."""

import asyncio
import itertools
import logging
from contextlib import suppress

from tradewind.model.assets import Watch
from tradewind.store import assets, leases
from tradewind.store.database import Database, Unavailable
from tradewind.triggerer.hosts import Hosts
from tradewind.triggerer.messages import Begin
from tradewind.triggerer.waits import Wait

LEASE = "asset watchers"
_INTERVAL = 2.0

log = logging.getLogger(__name__)


class Watchers:
    def __init__(self, database: Database, hosts: Hosts) -> None:
        self._database, self._hosts = database, hosts
        self._names = itertools.count(-1, -1)  # attempts have the positive ones
        self._running: dict[Watch, int] = {}
        self._lease: leases.Lease | None = None

    async def serve(self) -> None:
        """Runs until it is cancelled."""
        while True:
            with suppress(Unavailable):  # the ledger says so
                self._follow(await asyncio.to_thread(self._wanted))
            await asyncio.sleep(_INTERVAL)

    def _follow(self, wanted: set[Watch]) -> None:
        for watch in self._running.keys() - wanted:
            self._hosts.cancel(self._running.pop(watch))
        for watch in wanted - self._running.keys():
            name = self._running[watch] = next(self._names)
            log.info("%s is watching asset %s.", watch.watcher.name, watch.asset.name)
            self._hosts.begin(Wait.of(Begin(name, watch.watcher.trigger_class, watch=watch)))

    def _wanted(self) -> set[Watch]:
        with self._database.read() as connection:
            watches = assets.watches(connection)
        if watches:
            self._lease = leases.keep(self._database, LEASE, self._lease)
        return watches if self._lease else set()
