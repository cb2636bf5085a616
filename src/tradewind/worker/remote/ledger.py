"""A remote worker's dealings with the API server: one call claims, renews and reports for all."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NoReturn, Protocol

from msgspec.structs import replace

from tradewind.config import settings
from tradewind.model.health import Incident
from tradewind.model.report import Report
from tradewind.model.states import AttemptKind
from tradewind.processes import progress
from tradewind.processes.bell import Bell
from tradewind.protocol import passes, wire
from tradewind.protocol.exchange import EXCHANGE, REQUESTS, Call, Claim, News, Reply
from tradewind.protocol.launch import Result
from tradewind.protocol.requests import Request
from tradewind.store.database import Unavailable
from tradewind.store.outage import Outage
from tradewind.worker import lease, remains
from tradewind.worker.ledger import LOOP, LOST, Deliver, Errands, Ledger
from tradewind.worker.remote.holdings import Holding
from tradewind.worker.remote.link import Link, Spent, TooLarge
from tradewind.worker.remote.remarks import Remarks
from tradewind.worker.service import log_of
from tradewind.worker.spool import Spool

_CLAIMS_AT_ONCE = 64
_LOOK = 1.0  # for output to send
_IDLE_CALL = 5.0
_FENCE_TICK = 0.25
_BODY, _SMALLEST_BODY = 2**19, 2**12  # proxies often refuse a megabyte
_GIVEN_UP = "It was stopped, as it has been given up for lost, or its run has been deleted."

log = logging.getLogger(__name__)


class IncidentBox(Protocol):
    def pending(self) -> list[Incident]: ...

    def forget(self, incident: Incident) -> None: ...


class RemoteLedger(Ledger):
    def __init__(
        self, spool: Spool, slots: int, *, renewal: float, incidents: IncidentBox | None = None
    ) -> None:
        """`renewal` is the seconds between calls with no news, and so how late a stop is heard."""
        super().__init__(Bell())
        # Called in the ledger's thread, when `trouble`, `running` or `settled` may have changed.
        self.on_change: Callable[[], object] = lambda: None
        self._link_trouble: str | None = "It has yet to reach the API server."
        self._disk_trouble: str | None = None
        self.running = 0
        self.settled = 0  # the tickets that take no slot any more
        self._spool, self._slots, self._incidents = spool, slots, incidents
        self._link, self._worker = Link(), spool.worker_id()
        self.remarks = Remarks(self._link.address)
        self._lease, self._patience = settings.WORKER_LEASE.get(), lease.patience()
        self._renewal = min(renewal, self._lease / 5)
        self.time_to_finish = self._lease
        self._tickets: deque[str] = deque()
        self._held: dict[int, Holding] = {}
        self._heard_at = float("-inf")  # the start of the last call that was answered
        self._budget = _BODY
        self._has_backlog = False

    @property
    def trouble(self) -> str | None:
        """Why it should be handed no tickets."""
        return self._link_trouble or self._disk_trouble

    def take_over(self, left: Spool) -> None:
        """Before it is run: end what a dead worker had, and report that in its place."""
        for holding in self._remains_in(left):
            with suppress(OSError):  # it is then reported from where it lies
                holding.move_to(self._spool)
            self._held[holding.attempt] = holding

    def offer(self, ticket: str) -> None:
        """It is claimed when there is a free slot."""
        self._tickets.append(ticket)
        self._bell.ring()

    def ask(self, request: Request[Any], attempt: int | None) -> wire.Answer:
        """The transport of `Lookups`. An import serves many attempts, and takes any one's token."""
        if attempt is not None:
            if not (own := self._held.get(attempt)):
                raise Spent
            return self._link.post(REQUESTS, own.claim.token, request, wire.Answer)
        for holding in self._live():
            if holding.kind is not AttemptKind.CANARY:
                try:
                    return self._link.post(REQUESTS, holding.claim.token, request, wire.Answer)
                except Spent:
                    continue
        raise Unavailable("No attempt is running in whose name the API server could be asked")

    async def serve(self, deliver: Deliver) -> None:
        fence = asyncio.create_task(self._fence(deliver))
        try:
            await super().serve(deliver)
        finally:
            fence.cancel()

    async def finish(self, serving: "asyncio.Task[None]") -> None:
        """A result follows its log, which may take long to send."""
        while not serving.done() and not self._link_trouble:
            await asyncio.wait([serving], timeout=_LOOK)
        await super().finish(serving)

    def run(self, deliver: Deliver) -> None:
        outage = Outage(log, "The API server")
        self._recover()
        while self._is_claiming or self._held or self._tickets:
            progress.note(LOOP)
            self._gather()
            try:
                self._call(deliver)
            except Unavailable as error:
                self._link_trouble = f"{error}."
                self.on_change()
                time.sleep(outage.note(error))
                continue
            outage.end()
            if not self._has_backlog and (self._is_claiming or self._held):
                self._bell.wait(_LOOK)
        progress.end(LOOP)

    async def _fence(self, deliver: Deliver) -> NoReturn:
        """Not in the ledger's thread, which may be waiting for the network."""
        while True:
            await asyncio.sleep(_FENCE_TICK)
            if time.monotonic() - self._heard_at >= self._lease:
                why = lease.why_stopped("the database through an API server")
                deliver(Errands(disowned=list(self._held), why=f"{why} {self._link_trouble or ''}"))

    def _recover(self) -> None:
        for holding in self._remains_in(self._spool):
            progress.note(LOOP)
            # Now, since the spool is about to forget whether the machine has restarted.
            self._save(holding)
            self._held[holding.attempt] = holding
        if self._held:
            log.warning("Recovered %d attempts that the last worker left.", len(self._held))
        self._spool.reset(keeping=self._held)

    def _remains_in(self, spool: Spool) -> Iterator[Holding]:
        for holding in Holding.left_in(spool):
            lost = spool, holding.attempt, holding.kind, LOST
            holding.end(holding.result or remains.of_lost_attempt(*lost))
            yield holding

    def _save(self, holding: Holding) -> bool:
        try:
            holding.save()
        except OSError as error:
            trouble = f"Cannot write in {self._spool.scope}: {error.strerror}. Make room there."
            if not self._disk_trouble:
                log.error("%s", trouble)
            self._disk_trouble = trouble
            return False
        return True

    def _live(self) -> list[Holding]:
        return [each for each in list(self._held.values()) if each.is_claimed and not each.is_gone]

    def _gather(self) -> None:
        while not self._accounts.empty():
            attempt, account = self._accounts.get()
            if (holding := self._held.get(attempt)) and not holding.result:
                holding.account = account
        while not self._results.empty():
            attempt, result, at = self._results.get()
            self.running, self.settled = self.running - 1, self.settled + 1
            (holding := self._held[attempt]).end(result, (datetime.now(UTC) - at).total_seconds())
            if holding.is_gone:
                self._held.pop(attempt).discard()
        if self._disk_trouble and self._spool.takes_writes():
            log.info("There is room on the disk again.")
            self._disk_trouble = None
        # While it drains, what it has been handed is claimed only to be given back at once.
        while self._tickets and (self.running < self._slots or not self._is_claiming):
            self._hold(self._tickets.popleft())
        self.on_change()

    def _hold(self, ticket: str) -> None:
        if (attempt := passes.attempt_of(ticket)) in self._held:  # delivered twice
            self.settled += 1
            return
        holding = Holding(self._spool, Claim(ticket, passes.new(attempt)))
        if self._save(holding):
            self._held[attempt] = holding
            self.running += 1
        else:  # and the scheduler offers it again
            holding.discard()
            self.settled += 1

    def _call(self, deliver: Deliver) -> None:
        began, live = time.monotonic(), self._live()
        claims = [each.claim for each in self._held.values() if not each.is_claimed]
        call = Call(
            worker=self._worker,
            patience=self._patience,
            claims=claims[:_CLAIMS_AT_ONCE],
            news=self._news_of(live),
            incidents=self._incidents.pending()[:1] if self._incidents and live else [],
        )
        self._has_backlog = False
        is_urgent = call.claims or any(n.log or n.account or n.result for n in call.news)
        if not is_urgent and began - self._heard_at < (self._renewal if live else _IDLE_CALL):
            return
        if not (reply := self._send(call, deliver)):
            self._has_backlog = True
            return
        if reply.launches and time.monotonic() - began >= self._lease:  # too late to start them
            raise Unavailable(f"The API server at {self._link.address} is too slow to answer")
        self._heard_at, self._link_trouble = began, None
        self._has_backlog = len(claims) > _CLAIMS_AT_ONCE
        self._obey(call, reply, deliver)
        self.on_change()

    def _news_of(self, live: Sequence[Holding]) -> list[News]:
        """Those with output share the room for it. A large result goes in a call with no other."""
        room, found = self._budget // 2, []
        share = max(room // (sum(each.backlog() > 0 for each in live) or 1), 1)
        for holding in live:
            news = holding.news(share)
            if size := _size_of(news.result):
                if size > room and room < self._budget // 2:
                    news = replace(news, result=None)
                else:
                    room -= size
            found.append(news)
        return found

    def _send(self, call: Call, deliver: Deliver) -> Reply | None:
        """None if the call has to be made in another form."""
        token = call.news[0].token if call.news else passes.new(0)
        progress.end(LOOP)  # the call has deadlines of its own
        try:
            return self._link.post(EXCHANGE, token, call, Reply)
        except Spent:  # a large body is read only on the strength of a token
            if not call.news:
                raise Unavailable(f"{self._link.address} is not the execution API") from None
            self._let_go([passes.attempt_of(token)], deliver)
        except TooLarge as error:
            self._shrink(call, error)
        finally:
            progress.note(LOOP)
        return None

    def _shrink(self, call: Call, error: TooLarge) -> None:
        largest = max(call.news, key=lambda news: _size_of(news.result), default=None)
        if largest and _size_of(largest.result) > self._budget // 2:
            failure = Result(Report.failure(f"Its result cannot be stored. {error}"))
            self._held[passes.attempt_of(largest.token)].end(failure)
        elif self._budget > _SMALLEST_BODY:
            self._budget //= 2
        else:
            raise Unavailable(str(error).rstrip("."))

    def _obey(self, call: Call, reply: Reply, deliver: Deliver) -> None:
        for news in call.news:
            holding = self._held[passes.attempt_of(news.token)]
            holding.note_logged(reply.logged.get(holding.attempt, holding.logged))
            holding.account = None
            if holding.attempt in reply.unwritten:
                holding.keep(news.log)
                self.remarks.note_unwritten_log(settings.LOG_FOLDER.get())
            self._has_backlog |= holding.attempt not in reply.gone and (
                bool(holding.result) or holding.backlog() >= _SMALLEST_BODY
            )
        self.remarks.note_claims(len(reply.launches), len(call.claims) - len(reply.launches))
        for launch in reply.launches:
            holding = self._held[launch.attempt]
            holding.is_claimed, holding.kind = True, launch.kind
            holding.own_log = None if launch.kind is AttemptKind.CANARY else log_of(launch)
            if launch.kind is not AttemptKind.TASK:
                self._save(holding)
        if reply.launches or reply.stops:
            deliver(Errands(reply.launches, reply.stops))
        self._let_go(reply.gone, deliver)
        for incident in call.incidents:
            if self._incidents and incident.id in reply.incidents:
                self._incidents.forget(incident)

    def _let_go(self, gone: Sequence[int], deliver: Deliver) -> None:
        for holding in (self._held[attempt] for attempt in gone):
            if holding.is_claimed and not holding.result:
                holding.is_gone = True
                deliver(Errands(disowned=[holding.attempt], why=_GIVEN_UP))
                continue
            if not holding.is_claimed:
                self.running, self.settled = self.running - 1, self.settled + 1
                self._has_backlog |= bool(self._tickets)
            self._held.pop(holding.attempt).discard()


def _size_of(result: Result | None) -> int:
    if not result:
        return 0
    fields = result.account.fields if result.account else {}
    parts = *result.xcoms.values(), *result.items, result.handoff or b"", str(fields)
    return sum(map(len, parts))
