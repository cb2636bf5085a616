"""Holding a shard's lease from one term to the next, through failures."""

import logging
from datetime import datetime

from tradewind.config.sources import ConfigError
from tradewind.core.census import Census
from tradewind.model.events import FORMAT
from tradewind.scheduler import quarantine
from tradewind.scheduler.storage import Storage
from tradewind.scheduler.term import Batch, Conduct, Confused, Term
from tradewind.store import inbox, leases
from tradewind.store.database import Unavailable

log = logging.getLogger(__name__)


class Leadership:
    def __init__(self, storage: Storage, conduct: Conduct | None = None) -> None:
        self._storage = storage
        self._conduct = conduct or Conduct()
        self._lease: leases.Lease | None = None
        self._term: Term | None = None
        self.outdated: str | None = None  # why this release must leave the lead to a later one

    def take(self) -> bool:
        """Whether this process leads, now that it has tried to."""
        if self._term is None and not self._is_still_outdated():
            # A new epoch for each term, as the last may have used ids that it cannot recall.
            self._lease = self._storage.acquire(self._lease)
            if self._lease:
                self._term = Term(self._storage, self._lease, self._conduct)
        return self._term is not None

    def next_timer(self) -> datetime | None:
        return self._term.next_timer() if self._term else None

    def take_census(self) -> Census:
        """Of what the last batch has committed."""
        assert self._term
        return self._term.take_census()

    def step(self) -> Batch | None:
        """Run one batch. If that gives None, or raises, the term is over."""
        term, self._term = self._term, None
        assert term
        try:
            batch = term.step()
        except leases.Deposed:
            log.warning("Another process has taken the lead.")
            return None
        except Confused as error:
            log.error("%s Loading everything again.", error)
            return None
        except inbox.LaterFormat as error:
            log.error("Giving up the lead, and leaving all messages in place. %s", error)
            self.outdated = str(error)
            self.give_up()
            return None
        except (Unavailable, ConfigError):
            raise
        except Exception as error:
            self._deal_with(term, error)
            return None
        self._term = term
        self._conduct.is_careful &= batch.is_full
        return batch

    def give_up(self) -> None:
        if self._lease:
            self._storage.release(self._lease)
        self._lease = self._term = None

    def _is_still_outdated(self) -> bool:
        """Looks without the lease, which an upgraded standby must find free."""
        if self.outdated:
            with self._storage.transaction() as transaction:
                letters = transaction.letters(self._conduct.letters_at_once)
            if all(letter.format <= FORMAT for letter in letters):
                self.outdated = None
        return self.outdated is not None

    def _deal_with(self, term: Term, error: Exception) -> None:
        if not self._conduct.is_careful:
            log.error("A batch failed, and will be tried once more.", exc_info=error)
            self._conduct.is_careful = True
            return
        try:
            if not quarantine.set_aside(term, self._conduct, error, self._storage.now()):
                raise error
        except leases.Deposed:
            log.warning("Another process has taken the lead.")
