"""What the requests to one server share."""

import asyncio
from typing import Annotated

import anyio
from fastapi import Depends, Request

from tradewind.api.gate import Gate
from tradewind.api.watchdog_client import WatchdogClient
from tradewind.operations.browsing.feed import Feed
from tradewind.store.database import Database


class Site:
    def __init__(self, database: Database, probes_url: str, stopping: asyncio.Event) -> None:
        self.database, self.stopping = database, stopping
        # Apart, as probes that wait for the database would take every turn from scrapes.
        self.probes, self.scrapes = WatchdogClient(probes_url), WatchdogClient(probes_url)
        self.gate, self.feed = Gate(database), Feed(database)

    async def stops_within(self, seconds: float) -> bool:
        """For a stream to wait by, so that it does not hold the server up."""
        with anyio.move_on_after(seconds):
            await self.stopping.wait()
        return self.stopping.is_set()


async def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


Here = Annotated[Site, Depends(site_of)]
