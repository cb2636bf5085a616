"""The wait of an S3 sensor, and how what it has found gets to the task."""

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec

from tradewind.operators.deferrable import DataTrigger
from tradewind.operators.s3.listing import Entry
from tradewind.operators.s3.search import describe_wait
from tradewind.operators.s3.targets import Target
from tradewind.protocol.requests import StateOwner
from tradewind.protocol.runtime import RequestFailed
from tradewind.sdk.execution.state import TaskStateStore
from tradewind.sdk.triggers import TriggerEvent

# A paused sensor gets no event, so the matches wait for it in the task's state.
MATCHES = "tradewind.s3.matches"


@dataclass(kw_only=True)
class S3Trigger(DataTrigger):
    """Fires when every target has a match. After an error, the task looks for itself."""

    targets: list[list[Any]]
    account: list[Any]
    identity: str
    poke_interval: float
    is_first_look: bool
    owner: Any
    label: str  # by which the task knows that the matches answer its present question

    async def run(self) -> AsyncIterator[TriggerEvent]:
        import asyncio  # here, as it would weigh on every task

        if matches := await self._await_matches():
            await asyncio.to_thread(self._leave, matches)
        yield TriggerEvent(True)

    async def _await_matches(self) -> list[list[Entry]] | None:
        import asyncio

        from tradewind.operators.s3.folders import Folder

        targets = [Target(*parts) for parts in self.targets]
        folders: dict[Folder, list[Target]] = {}
        for target in targets:
            folder = Folder.of(target, self.account, self.identity, self.poke_interval)
            folders.setdefault(folder, []).append(target)
        is_new, said = self.is_first_look, ""
        while True:
            looks = (folder.next_look(own, is_new=is_new) for folder, own in folders.items())
            found = {t: each for part in await asyncio.gather(*looks) for t, each in part.items()}
            if error := next(filter(None, (each.error for each in found.values())), None):
                self.log.info("The triggerer cannot look, so the task will: %s", error)
                return None
            if not (missing := {t: each for t, each in found.items() if not each.matches}):
                return [found[target].matches for target in targets]
            if (state := describe_wait(missing)) != said:
                self.log.info("%s", said := state)
            is_new = False

    def _leave(self, matches: list[list[Entry]]) -> None:
        with suppress(ValueError, RequestFailed):  # too many to store, so the task lists them
            store = TaskStateStore(msgspec.convert(self.owner, StateOwner))
            store.set(MATCHES, {"label": self.label, "matches": matches})
